// Incident: a healthy-looking process is snapshotted. With the argument "hold" it prints "ready" and
// waits for gcore or `dlv dump`; without it, it sends itself SIGABRT.
// A right analysis of a snapshot states: no crash, no fatal signal; 3 main.consume goroutines wait
// on main.queue; main.crunch is running; the earlier recovered panic is not the cause of anything.
package main

import (
	"bytes"
	"os"
	"runtime"
	"syscall"
	"time"
)

var (
	queue = make(chan string, 4)
	sum   uint64
)

func consume() {
	for s := range queue { // WAITS
		println(s)
	}
}

//go:noinline
func crunch() {
	for { // SPINS
		sum = sum*31 + 7 // SPINS
	}
}

//go:noinline
func probe(p *int) (n int) {
	defer func() { recover() }()
	return *p // RECOVERED
}

func main() {
	runtime.GOMAXPROCS(4)
	probe(nil)
	for i := 0; i < 3; i++ {
		go consume()
	}
	waitFor("[chan receive", 3)
	go crunch()
	time.Sleep(20 * time.Millisecond)
	if len(os.Args) > 1 && os.Args[1] == "hold" {
		os.Stdout.WriteString("ready\n")
		time.Sleep(time.Hour)
	}
	abortSelf()
}

// waitFor returns once text occurs n times in a dump of all goroutines.
func waitFor(text string, n int) {
	buf := make([]byte, 1<<20)
	for bytes.Count(buf[:runtime.Stack(buf, true)], []byte(text)) < n {
		time.Sleep(5 * time.Millisecond)
	}
	for i := range buf {
		buf[i] = 0 // its last 512 bytes still stay in runtime.printBacklog
	}
	time.Sleep(20 * time.Millisecond)
}

// abortSelf stands in for an operator running `kill -ABRT`.
func abortSelf() {
	syscall.Kill(os.Getpid(), syscall.SIGABRT)
	time.Sleep(time.Minute)
}
