// Command excess has more of something than gocore follows in search of a cause. Its argument names
// the scene. One that does not crash prints "ready" once its goroutines are blocked. The scenes that
// need hundreds of functions or variables are generated, by tests/e2e/test_limits_causes.py.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
)

var (
	scenes   = map[string]func(){}
	starting int32
	kept     []interface{}
)

func spawn(body func()) {
	atomic.AddInt32(&starting, 1)
	go func() {
		atomic.AddInt32(&starting, -1)
		body()
	}()
}

// settle lets the others run until they block. There is only one P.
func settle() {
	for calm := 0; calm < 5; calm++ {
		runtime.Gosched()
		time.Sleep(time.Millisecond)
		if atomic.LoadInt32(&starting) > 0 {
			calm = 0
		}
	}
}

//go:noinline
func work() { time.Sleep(time.Hour) }

func main() {
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(-1)
	for _, name := range os.Args[1:] {
		scenes[name]()
		settle()
	}
	fmt.Println("ready")
	work()
}
