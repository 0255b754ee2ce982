package main

import (
	"sync"
	"sync/atomic"
	"time"
)

//go:noinline
func (g *Guarded) visit() {
	g.mu.Lock()
	g.n++
	g.mu.Unlock()
}

// finish releases its caller's lock.
//
//go:noinline
func (g *Guarded) finish() { g.mu.Unlock() }

// occupy locks g in a way that leaves no evidence, so that nothing contradicts a false claim.
func occupy(g *Guarded) {
	keep(g)
	for !g.mu.TryLock() {
		time.Sleep(time.Millisecond)
	}
}

// relock lets body release g and take it again; in between, something unknown takes it.
func relock(body func(g *Guarded, pause func())) {
	g, released, taken := new(Guarded), party(2), party(2)
	spawn("waiter", func() { body(g, func() { meet(released); meet(taken) }) })
	meet(released)
	occupy(g)
	meet(taken)
}

//go:noinline
func (g *Guarded) withoutLock(pause func()) {
	g.mu.Unlock()
	pause()
	g.mu.Lock()
}

var backlog, submitted, finished = make(chan int), make(chan int), make(chan int)

//go:noinline
func processLater() { processOne() }

//go:noinline
func processOne() { <-backlog }

func playLookalikes() {
	play("contention", func() {
		g := new(Guarded)
		park("holder", func() { g.mu.Lock(); work(); g.mu.Unlock() })
		park("waiter", g.visit)
		park("waiter", g.visit)
	})
	play("slow-reader", func() {
		mu := new(sync.RWMutex)
		park("holder", func() { mu.RLock(); defer mu.RUnlock(); work() })
		park("holder", func() { mu.RLock(); work(); mu.RUnlock() })
		park("waiter", func() { mu.Lock(); mu.Unlock() })
		park("waiter", func() { mu.RLock(); mu.RUnlock() })
	})
	play("slow-consumer", func() {
		hub := &Hub{events: make(chan int)}
		park("other", func() { work(); <-hub.events })
		park("holder", func() { hub.Publish(1) })
		park("waiter", func() { hub.count(1); <-hub.events })
	})
	play("hidden-consumer", func() {
		mu, events := new(sync.Mutex), make(chan int)
		drain := []func(chan int){func(c chan int) { <-c }}
		keep(&drain)
		park("other", func() { c := events; work(); drain[0](c) })
		park("holder", func() { mu.Lock(); events <- 1; mu.Unlock() })
		park("waiter", func() { mu.Lock(); mu.Unlock(); <-events })
	})
	play("distant-consumer", func() {
		mu := new(sync.Mutex)
		park("other", func() { work(); processLater() })
		park("holder", func() { mu.Lock(); backlog <- 1; mu.Unlock() })
		park("waiter", func() { mu.Lock(); mu.Unlock(); <-backlog })
	})
	play("timeout", func() {
		mu, ready := new(sync.Mutex), make(chan int)
		park("holder", func() {
			mu.Lock()
			defer mu.Unlock()
			select {
			case <-ready:
			case <-time.After(time.Hour):
			}
		})
		park("waiter", func() { mu.Lock(); mu.Unlock(); ready <- 1 })
	})
	play("slow-worker", func() {
		wg := new(sync.WaitGroup)
		wg.Add(1)
		park("holder", func() { defer wg.Done(); work() })
		park("waiter", wg.Wait)
	})
	play("idle-pool", func() {
		jobs, results := make(chan int), make(chan int)
		keep(jobs)
		spawn("waiter", func() {
			for job := range jobs {
				results <- job
			}
		})
		spawn("waiter", func() {
			for result := range results {
				jobs <- result
			}
		})
	})
	play("idle-global-pool", func() {
		keep(func(job int) { submitted <- job })
		spawn("waiter", func() { finished <- <-submitted })
		spawn("waiter", func() { submitted <- <-finished })
	})
	play("serial-workers", func() {
		mu, jobs := new(sync.Mutex), make(chan int)
		keep(jobs)
		worker := func() {
			for {
				mu.Lock()
				job := <-jobs
				mu.Unlock()
				if job < 0 {
					jobs <- -job
				}
			}
		}
		park("holder", worker)
		park("waiter", worker)
	})
	play("cond-relock", func() {
		g := new(Guarded)
		cond := sync.NewCond(&g.mu)
		park("waiter", func() { g.mu.Lock(); defer g.mu.Unlock(); cond.Wait() })
		occupy(g)
		cond.Signal()
	})
	play("defer-first", func() {
		g := new(Guarded)
		occupy(g)
		park("waiter", func() { defer g.mu.Unlock(); g.mu.Lock() })
	})
	play("handed-over", func() {
		mu := new(sync.Mutex)
		atomic.AddInt32(&started, 1)
		park("waiter", func() {
			mu.Lock()
			go func() { announce("handed-over", "holder"); work(); mu.Unlock() }()
			mu.Lock()
		})
	})
	play("released-here", func() {
		relock(func(g *Guarded, pause func()) {
			g.mu.Lock()
			defer g.mu.Unlock()
			g.mu.Unlock()
			pause()
			g.mu.Lock()
		})
	})
	play("released-inside", func() {
		relock(func(g *Guarded, pause func()) { g.mu.Lock(); defer g.mu.Unlock(); g.withoutLock(pause) })
	})
	play("released-by-callee", func() {
		relock(func(g *Guarded, pause func()) { g.mu.Lock(); g.finish(); pause(); g.mu.Lock(); g.mu.Unlock() })
	})
	play("released-by-value", func() {
		relock(func(g *Guarded, pause func()) {
			unlock := []func(){g.mu.Unlock}
			keep(&unlock)
			g.mu.Lock()
			unlock[0]()
			pause()
			g.visit()
		})
	})
	play("released-by-panic", func() {
		relock(func(g *Guarded, pause func()) {
			defer func() { pause(); g.visit() }()
			func() { g.mu.Lock(); defer g.mu.Unlock(); panic("unwinding") }()
		})
	})
}
