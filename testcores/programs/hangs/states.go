package main

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"
)

type Order struct {
	ID   int
	Item string
}

type Shard struct {
	_      int32 // on 32-bit CPUs this moves the WaitGroup off its alignment
	wg     sync.WaitGroup
	orders chan Order
	ready  *sync.Cond
}

type contextKey struct{}

var (
	shards = map[string][]*Shard{"eu": {nil, {orders: make(chan Order, 3), ready: sync.NewCond(new(sync.Mutex))}}}
	line   sync.Mutex
)

//go:noinline
func await(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func playStates() {
	shard := shards["eu"][1]
	play("senders", func() {
		shard.orders <- Order{}
		<-shard.orders
		for id := 1; id <= 3; id++ {
			shard.orders <- Order{id, "tea"}
		}
		park("waiter", func() { shard.orders <- Order{4, "jam"} })
		park("waiter", func() {
			select {
			case shard.orders <- Order{5, "egg"}:
			case <-time.NewTicker(2 * time.Hour).C:
			}
		})
		park("waiter", func() { shard.orders <- Order{6, "oil"} })
	})
	play("queue", func() {
		line.TryLock()
		for i := 0; i < 4; i++ {
			park("waiter", line.Lock)
		}
	})
	play("counter", func() {
		shard.wg.Add(7)
		park("waiter", shard.wg.Wait)
	})
	play("cond", func() {
		for i := 0; i < 3; i++ {
			park("waiter", func() { shard.ready.L.Lock(); shard.ready.Wait() })
		}
	})
	play("sleep", func() { park("waiter", func() { time.Sleep(3 * time.Hour) }) })
	play("deadline", func() {
		parent, cancelParent := context.WithTimeout(context.Background(), 4*time.Hour)
		ctx, cancel := context.WithCancel(context.WithValue(parent, contextKey{}, 1))
		keep(cancelParent, cancel)
		park("waiter", func() { await(ctx) })
	})
	play("cancellable", func() {
		ctx, cancel := context.WithCancel(context.Background())
		keep(cancel)
		park("waiter", func() { await(ctx) })
	})
	play("pipe", func() {
		r, w, err := os.Pipe()
		if err != nil {
			panic(err)
		}
		keep(w)
		if raw, err := r.SyscallConn(); err == nil {
			raw.Control(func(fd uintptr) { fmt.Println("PipeFD", fd) })
		}
		r.SetReadDeadline(time.Now().Add(5 * time.Hour))
		park("waiter", func() { r.Read(make([]byte, 1)) })
		park("other", func() { r.Read(make([]byte, 1)) })
	})
}

//go:noinline
func abandoned(out chan []byte) { out <- make([]byte, 1<<20) }

func playLeaks() {
	play("abandoned", func() {
		for i := 0; i < 4; i++ {
			spawn("leak", func() { abandoned(make(chan []byte)) })
		}
	})
	play("nothing", func() {
		spawn("leak", func() { <-(chan int)(nil) })
		spawn("leak", func() { (chan int)(nil) <- 1 })
		spawn("leak", func() { select {} })
	})
	play("lost-lock", func() {
		cache := &struct {
			sync.Mutex
			name string
		}{}
		cache.TryLock()
		spawn("leak", cache.Lock)
	})
	play("lost-cond", func() {
		spawn("leak", func() { cond := sync.NewCond(new(sync.Mutex)); cond.L.Lock(); cond.Wait() })
	})
	play("lost-group", func() {
		spawn("leak", func() { shard := new(Shard); shard.wg.Add(1); shard.wg.Wait() })
	})
	play("stopped-timer", func() {
		spawn("leak", func() { timer := time.NewTimer(time.Hour); timer.Stop(); <-timer.C })
	})
	play("lost-context", func() {
		spawn("leak", func() {
			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			await(ctx)
		})
	})
	play("relay", func() {
		next := make(chan int)
		keep(next)
		for i := 0; i < 3; i++ {
			in, out := next, make(chan int)
			spawn("waiter", func() { <-in; runLater(out) })
			next = out
		}
	})
	play("callback", func() {
		done := make(chan bool)
		time.AfterFunc(time.Hour, func() { close(done) })
		spawn("waiter", func() { <-done })
	})
}

//go:noinline
func runLater(out chan int) { out <- 1 }
