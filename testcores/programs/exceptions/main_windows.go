// Command exceptions ends in the ways that are particular to Windows. Its argument chooses one.
package main

import (
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
	_ "unsafe"
)

var (
	kernel32      = syscall.NewLazyDLL("kernel32.dll")
	first, second sync.Mutex
	greeting      = []string{"hello", "Windows"}
	missing       *struct{ a, b int }
)

func transfer(from, to *sync.Mutex, ready *sync.WaitGroup) {
	from.Lock()
	ready.Done()
	ready.Wait()
	to.Lock()
}

//go:noinline
func store() {
	missing.b = len(greeting) // NIL
}

//go:linkname entersyscall runtime.entersyscall
func entersyscall()

// The runtime cannot turn this fault into a panic, so it dies inside its exception handler.
//
//go:nosplit
//go:noinline
func storeInSystemCall() {
	entersyscall()
	missing.a = 1 // HANDLER
}

func bothWait(stacks string) bool {
	return strings.Count(stacks, "SemacquireMutex(") == 2 && strings.Count(stacks, " [runn") == 1
}

func main() {
	var ready sync.WaitGroup
	ready.Add(2)
	go transfer(&first, &second, &ready)
	go transfer(&second, &first, &ready)
	ready.Wait()
	for stacks := make([]byte, 1<<16); !bothWait(string(stacks[:runtime.Stack(stacks, true)])); {
		time.Sleep(10 * time.Millisecond)
	}
	switch os.Args[1] {
	case "nil":
		store()
	case "handler":
		storeInSystemCall()
	case "dll":
		kernel32.NewProc("GetSystemInfo").Call(0x10) // DLL
	case "break":
		kernel32.NewProc("DebugBreak").Call()
	}
}
