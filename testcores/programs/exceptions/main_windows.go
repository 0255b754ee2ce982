// Command exceptions ends in the ways that are particular to Windows. Its argument chooses one.
package main

import (
	"os"
	"sync"
	"syscall"
	"time"
)

var (
	kernel32      = syscall.NewLazyDLL("kernel32.dll")
	first, second sync.Mutex
	greeting      = []string{"hello", "Windows"}
	missing       *struct{ a, b int }
	zero          int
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

func main() {
	var ready sync.WaitGroup
	ready.Add(2)
	go transfer(&first, &second, &ready)
	go transfer(&second, &first, &ready)
	ready.Wait()
	time.Sleep(200 * time.Millisecond)
	switch os.Args[1] {
	case "nil":
		store()
	case "divide":
		os.Exit(len(greeting) / zero) // DIVIDE
	case "dll":
		kernel32.NewProc("GetSystemInfo").Call(0x10) // DLL
	case "raise":
		kernel32.NewProc("RaiseException").Call(0xe0001234, 1, 0, 0) // RAISE
	case "fatal":
		new(sync.Mutex).Unlock() // FATAL
	case "break":
		kernel32.NewProc("DebugBreak").Call()
	}
}
