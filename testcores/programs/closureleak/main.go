// Incident: callbacks that are never unregistered each capture a report; an operator sends SIGABRT.
// A right analysis states that main.callbacks retains 16 buffers of 2 MiB, each through the closure
// made at CAPTURES and its *main.Report.
package main

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

type Report struct {
	ID   int
	Body []byte
}

var callbacks []func() int // ROOT

//go:noinline
func subscribe(id int) {
	report := &Report{ID: id, Body: make([]byte, 2<<20)} // ALLOCATES
	size := func() int { return len(report.Body) }       // CAPTURES
	callbacks = append(callbacks, size)
}

func main() {
	for id := 0; id < 16; id++ {
		subscribe(id)
	}
	runtime.GC()
	abortSelf()
}

// abortSelf stands in for an operator running `kill -ABRT`.
func abortSelf() {
	syscall.Kill(os.Getpid(), syscall.SIGABRT)
	time.Sleep(time.Minute)
}
