//go:build linux

// Command stopwatch measures how long a debugger keeps it stopped. It parks 1,000 goroutines, prints
// "ready", and answers each line on stdin with its longest stall since the last, in nanoseconds.
package main

import (
	"bufio"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	never   = make(chan int)
	longest int64
)

//go:noinline
func park(depth int) {
	if depth > 0 {
		park(depth - 1)
	}
	<-never
}

// watch naps in the kernel: Go's own sleeps are too coarse, and spinning would compete for a CPU.
func watch() {
	for last := time.Now(); ; {
		syscall.Nanosleep(&syscall.Timespec{Nsec: 20000}, nil)
		now := time.Now()
		if stall := int64(now.Sub(last)); stall > atomic.LoadInt64(&longest) {
			atomic.StoreInt64(&longest, stall)
		}
		last = now
	}
}

func main() {
	for i := 0; i < 1000; i++ {
		go park(i % 10)
	}
	go watch()
	time.Sleep(100 * time.Millisecond)
	fmt.Println("ready")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		time.Sleep(10 * time.Millisecond) // lets watch record a stall that has just ended
		fmt.Println(atomic.SwapInt64(&longest, 0))
	}
}
