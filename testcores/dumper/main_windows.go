//go:build amd64

// Command dumper stands in for Windows Error Reporting, under Wine:
//
//	dumper TYPE FILE PROGRAM [ARGUMENT...]
//
// It debugs the program, and has dbghelp write a minidump of that MINIDUMP_TYPE when the program fails fast, exits,
// leaves an exception unhandled or breaks into the debugger.
package main

import (
	"log"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"
)

const (
	debugOnlyThisProcess = 2
	exceptionEvent       = 1
	exitProcessEvent     = 5
	breakpoint           = 0x80000003
	handled              = 0x00010002
	notHandled           = 0x80010001
	allAccess            = 0x1fffff
	fullContext          = 0x10000b
)

type record struct {
	code, flags   uint32
	next, address uintptr
	count         uint32
	parameters    [15]uintptr
}

type context struct {
	_             [48]byte
	flags         uint32
	_             [68]byte
	rax, rcx, rdx uintptr
	_             [1088]byte
}

type event struct {
	kind, process, thread uint32
	record                record
	firstChance           uint32
	_                     [64]byte
}

type pointers struct {
	record  *record
	context *context
}

// exception is MINIDUMP_EXCEPTION_INFORMATION, which is packed.
type exception struct {
	thread   uint32
	pointers [2]uint32
	_        uint32
}

var (
	kernel32 = syscall.NewLazyDLL("kernel32.dll")
	// System DLLs have the same addresses in all processes.
	failFast = kernel32.NewProc("RaiseFailFastException").Addr()
	exit     = kernel32.NewProc("ExitProcess").Addr()

	// Globals, since their addresses are passed as integers.
	last    event
	raised  = pointers{new(record), new(context)}
	details exception
	trap    = byte(0xcc)
)

func call(name string, arguments ...uintptr) uintptr {
	result, _, err := kernel32.NewProc(name).Call(arguments...)
	if result == 0 {
		log.Fatal(name, ": ", err)
	}
	return result
}

func address[T any](value *T) uintptr { return uintptr(unsafe.Pointer(value)) }

func read[T any](process, from uintptr, to *T) {
	call("ReadProcessMemory", process, from, address(to), unsafe.Sizeof(*to), 0)
}

// describe gives what Windows would report of the last exception, or 0 if that is a plain exit.
func describe(process uintptr) uintptr {
	if last.record.address == exit {
		return 0
	}
	*raised.record = last.record
	raised.context.flags = fullContext
	call("GetThreadContext", call("OpenThread", allAccess, 0, uintptr(last.thread)), address(raised.context))
	if last.record.address == failFast {
		read(process, raised.context.rcx, raised.record)
		raised.record.flags |= 1 // EXCEPTION_NONCONTINUABLE
		if given := raised.context.rdx; given != 0 {
			read(process, given, raised.context)
		}
	}
	at := address(&raised)
	details = exception{thread: last.thread, pointers: [2]uint32{uint32(at), uint32(at >> 32)}}
	return address(&details)
}

func write(process uintptr, kind uint64, path string) {
	file, err := os.Create(path)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	writeDump := syscall.NewLazyDLL("dbghelp.dll").NewProc("MiniDumpWriteDump")
	if ok, _, err := writeDump.Call(process, uintptr(last.process), file.Fd(), uintptr(kind), describe(process), 0, 0); ok == 0 {
		log.Fatal("MiniDumpWriteDump: ", err)
	}
}

func main() {
	runtime.LockOSThread() // only the thread that started the program gets its events
	kind, err := strconv.ParseUint(os.Args[1], 0, 32)
	if err != nil {
		log.Fatal(err)
	}
	program := exec.Command(os.Args[3], os.Args[4:]...)
	program.Stdout, program.Stderr = os.Stdout, os.Stderr
	program.SysProcAttr = &syscall.SysProcAttr{CreationFlags: debugOnlyThisProcess}
	if err := program.Start(); err != nil {
		log.Fatal(err)
	}
	process := call("OpenProcess", allAccess, 0, uintptr(program.Process.Pid))
	for loaded := false; ; {
		call("WaitForDebugEvent", address(&last), syscall.INFINITE)
		status := uintptr(handled)
		switch {
		case last.kind == exitProcessEvent:
			log.Fatal("the program ended without a dump")
		case last.kind != exceptionEvent:
		case last.record.code != breakpoint && last.firstChance != 0:
			status = notHandled
		case !loaded: // the loader's own breakpoint
			loaded = true
			call("WriteProcessMemory", process, failFast, address(&trap), 1, 0)
			call("WriteProcessMemory", process, exit, address(&trap), 1, 0)
		default:
			write(process, kind, os.Args[2])
			call("TerminateProcess", process, 2)
			return
		}
		call("ContinueDebugEvent", uintptr(last.process), uintptr(last.thread), status)
	}
}
