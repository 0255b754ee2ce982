// Incident: one of three workers returns without calling Done, so Close waits for ever; an operator
// sends SIGABRT. A right analysis states that goroutine 1 is stuck in main.(*Pool).Close (WAITS) on
// Pool.wg, whose counter is 1 and which no other goroutine can reach.
package main

import (
	"bytes"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

type Pool struct {
	jobs chan int
	wg   sync.WaitGroup
}

func (p *Pool) work() {
	for job := range p.jobs {
		if job < 0 {
			return // FORGETS
		}
	}
	p.wg.Done()
}

//go:noinline
func (p *Pool) Close() {
	close(p.jobs)
	p.wg.Wait() // WAITS
}

func operator() {
	waitFor("sync.runtime_Semacquire", 1)
	for runtime.NumGoroutine() > 2 {
		time.Sleep(time.Millisecond)
	}
	abortSelf()
}

func main() {
	p := &Pool{jobs: make(chan int)}
	for i := 0; i < 3; i++ {
		p.wg.Add(1)
		go p.work()
	}
	for _, job := range []int{1, -1, 2} {
		p.jobs <- job
	}
	go operator()
	p.Close()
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
