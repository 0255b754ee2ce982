// Command hangs sets up deadlocks of many shapes, waits that only look like deadlocks, and leaks,
// and then aborts. Each goroutine prints "role SCENE ROLE ID", where ROLE is one of:
//
//	member  in its scene's deadlock cycle
//	victim  stuck behind that cycle
//	holder  holds what the scene's waiters wait for, and can go on
//	waiter  waits, but is in no deadlock
//	leak    can never wake, and is in no deadlock
//	other   takes part, but is none of these
//
// With the argument "profile" it also prints "leaked ID" for each goroutine that the runtime's
// goroutineleak profile names. With "alone" it only blocks, for the runtime to find it asleep.
package main

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	scene   string
	started int32
	kept    []interface{} // so that what a scene waits on stays reachable
	busy    = regexp.MustCompile(`\[(runnable|running|syscall|preempted|GC )|main\.meet\(`)
)

func keep(values ...interface{}) { kept = append(kept, values...) }

func announce(name, role string) {
	buf := make([]byte, 64)
	fmt.Printf("role %s %s %s\n", name, role, bytes.Fields(buf[:runtime.Stack(buf, false)])[1])
	atomic.AddInt32(&started, -1)
}

func spawn(role string, body func()) {
	name := scene
	atomic.AddInt32(&started, 1)
	go func() {
		announce(name, role)
		body()
	}()
}

// park starts a goroutine and returns once it, and every other, is blocked.
func park(role string, body func()) {
	spawn(role, body)
	settle()
}

var dump = make([]byte, 1<<20)

func settle() {
	for atomic.LoadInt32(&started) > 0 || len(busy.FindAll(dump[:runtime.Stack(dump, true)], 2)) > 1 {
		time.Sleep(200 * time.Microsecond)
	}
}

// meet returns once all the goroutines that *missing counts have called it.
//
//go:noinline
func meet(missing *int32) {
	atomic.AddInt32(missing, -1)
	for atomic.LoadInt32(missing) > 0 {
		time.Sleep(200 * time.Microsecond)
	}
}

func party(size int32) *int32 { return &size }

//go:noinline
func work() { time.Sleep(time.Hour) }

func printLeakProfile() {
	var text bytes.Buffer
	if err := pprof.Lookup("goroutineleak").WriteTo(&text, 2); err != nil {
		panic(err)
	}
	for _, match := range regexp.MustCompile(`goroutine (\d+) [^\n]*leaked`).FindAllSubmatch(text.Bytes(), -1) {
		fmt.Printf("leaked %s\n", match[1])
	}
}

func play(name string, setUp func()) {
	scene = name
	setUp()
	settle()
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == "alone" {
		<-make(chan int)
	}
	// A goroutine that waits to start a collection would look settled.
	debug.SetGCPercent(-1)
	playDeadlocks()
	playLookalikes()
	runtime.GC()
	playStates()
	playLeaks()
	if len(os.Args) > 1 && os.Args[1] == "profile" {
		printLeakProfile()
	}
	syscall.Kill(os.Getpid(), syscall.SIGABRT)
	time.Sleep(time.Minute)
}
