// Incident: Describe holds a read lock and calls Lookup, which takes it again behind a waiting
// writer; an operator sends SIGABRT. A right analysis states a deadlock on main.routes.mu between
// the Describe and Set goroutines: 1 active reader, 1 waiting writer and 4 blocked readers, of
// which the 3 in main.serve are victims.
package main

import (
	"bytes"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

type Table struct {
	name  string
	mu    sync.RWMutex
	paths map[string]string
}

var routes = Table{name: "edge", paths: map[string]string{"/": "home"}}

//go:noinline
func (t *Table) Lookup(path string) string {
	t.mu.RLock() // WAITS
	defer t.mu.RUnlock()
	return t.paths[path]
}

//go:noinline
func (t *Table) Describe(path string, locked, resume chan bool) string {
	t.mu.RLock() // HOLDS
	defer t.mu.RUnlock()
	locked <- true
	<-resume
	return t.name + ": " + t.Lookup(path)
}

//go:noinline
func (t *Table) Set(path, backend string) {
	t.mu.Lock() // WRITER
	defer t.mu.Unlock()
	t.paths[path] = backend
}

func serve() {
	println(routes.Lookup("/")) // VICTIM
}

func main() {
	locked, resume := make(chan bool), make(chan bool)
	go routes.Describe("/", locked, resume)
	<-locked
	go routes.Set("/", "maintenance")
	waitFor("sync.runtime_Semacquire", 1)
	resume <- true
	for i := 0; i < 3; i++ {
		go serve()
	}
	waitFor("sync.runtime_Semacquire", 5)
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
