// Mixed goes back and forth between Go and C, and dies where its argument says.
//
//	fault     in C, two callbacks deep
//	panic     in Go, two callbacks deep
//	nilcall   in C, by a call through a null pointer
//	divide    in C, by a division by zero
//	jump      in C, by a call to an address that is data
//	thread    in Go, called from a thread that C started
//	parked    in main, while a goroutine waits two callbacks deep and another sleeps in C
//	PATH      in that plugin
package main

/*
#cgo CFLAGS: -O2 -g
void descend(int depth);
void fault(int *pointer);
void call_null(void);
void call_data(void);
int divide(int dividend, int divisor);
void start_thread_and_wait(void);
void sleep_for_ever(int *started);
*/
import "C"

import (
	"os"
	"plugin"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"
)

var (
	mode     = os.Args[1]
	sleeping C.int
)

//export visit
func visit(depth C.int) {
	if depth > 0 {
		C.descend(depth - 1)
		return
	}
	switch mode {
	case "fault":
		C.fault(nil)
	case "nilcall":
		C.call_null()
	case "parked":
		select {}
	}
	panic("in a callback") // PANIC
}

func waitUntilParked() {
	stacks := make([]byte, 1<<16)
	for atomic.LoadInt32((*int32)(unsafe.Pointer(&sleeping))) == 0 ||
		!strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "[select (no cases)") {
		time.Sleep(time.Millisecond)
	}
}

func main() {
	switch mode {
	case "fault", "panic", "nilcall":
		C.descend(1)
	case "divide":
		C.divide(7, sleeping)
	case "jump":
		C.call_data()
	case "thread":
		C.start_thread_and_wait()
	case "parked":
		go func() { C.descend(1) }()
		go func() { C.sleep_for_ever(&sleeping) }()
		waitUntilParked()
		panic("in main")
	}
	loaded, err := plugin.Open(mode)
	if err != nil {
		panic(err)
	}
	run, err := loaded.Lookup("Run")
	if err != nil {
		panic(err)
	}
	run.(func())()
}
