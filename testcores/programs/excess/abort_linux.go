package main

import (
	"syscall"
	"unsafe"
)

// SIGABRT gets its default action back, as the traceback of thousands of goroutines takes seconds.
func init() {
	var action [4]uint64
	syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(syscall.SIGABRT), uintptr(unsafe.Pointer(&action)), 0, 8, 0, 0)
}
