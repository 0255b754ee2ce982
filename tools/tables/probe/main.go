// The probe links in every part of the runtime that gocore reads. It is never run.
package main

import (
	"runtime"
	"sync"
)

var (
	locks struct {
		sync.RWMutex
		group sync.WaitGroup
		cond  sync.Cond
		once  sync.Once
		table sync.Map
		pool  sync.Pool
	}
	counts = map[string]int{}
	kept   = []any{
		&locks,
		counts,
		runtime.BlockProfile,
		runtime.GC,
		runtime.GOMAXPROCS,
		runtime.MemProfile,
		runtime.MutexProfile,
		runtime.NumCPU,
		runtime.NumCgoCall,
		runtime.NumGoroutine,
		runtime.ReadMemStats,
		runtime.ReadTrace,
		runtime.SetBlockProfileRate,
		runtime.SetFinalizer,
		runtime.SetMutexProfileFraction,
		runtime.Stack,
		runtime.StartTrace,
		runtime.StopTrace,
		runtime.Version,
	}
)

func main() {
	channel := make(chan int)
	go func() { channel <- len(counts) }()
	select {
	case counts["received"] = <-channel:
	case channel <- len(kept):
	}
	for key, count := range counts {
		delete(counts, key[count:])
	}
	locks.cond.Wait()
	panic(kept)
}
