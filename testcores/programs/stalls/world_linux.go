package main

import (
	"os/exec"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

var holding int32

func holdP() {
	runtime.LockOSThread()
	mask := uint64(1) << (syscall.SIGURG - 1)
	syscall.RawSyscall6(syscall.SYS_RT_SIGPROCMASK, 0, uintptr(unsafe.Pointer(&mask)), 0, 8, 0, 0)
	atomic.StoreInt32(&holding, 1)
	for {
		syscall.RawSyscall(syscall.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&syscall.Timespec{Sec: 3600})), 0, 0)
	}
}

func init() {
	// No Go code can say "ready" once the world is stopping, so a child sends the signal a while after it is told.
	scenes["world"] = func() {
		runtime.GOMAXPROCS(2)
		child := exec.Command("/bin/sh", "-c", "read line; sleep 1; kill -ABRT $PPID")
		input, _ := child.StdinPipe()
		if err := child.Start(); err != nil {
			panic(err)
		}
		announce("victim")
		runtime.GC()
		spawn("cause", holdP)
		for atomic.LoadInt32(&holding) == 0 {
			runtime.Gosched()
		}
		input.Close()
		runtime.GC()
		time.Sleep(time.Hour)
	}
}
