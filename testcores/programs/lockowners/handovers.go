package main

import (
	"sync"
	"sync/atomic"
	"time"
)

type Switch struct{ current *sync.Mutex }

//go:noinline
func (s *Switch) turn(next *sync.Mutex) { s.current = next }

//go:noinline
func post(doors chan *Door, d *Door) { doors <- d }

// taken gives a mutex that a goroutine holds.
func taken() *sync.Mutex {
	mu := new(sync.Mutex)
	park("holder", func() { mu.Lock(); work(); mu.Unlock() })
	return mu
}

func playHandovers() {
	play("earlier-worker", func() {
		d := newDoor()
		park("holder", func() { work(); d.mu.Unlock() })
		park("waiter", func() { d.mu.Lock(); d.mu.Lock(); d.mu.Unlock() })
	})
	play("deferring-worker", func() {
		d := newDoor()
		park("holder", func() { defer d.out3(); work() })
		park("waiter", func() { d.mu.Lock(); defer d.mu.Unlock(); d.visit() })
	})
	play("sent-to-worker", func() {
		d, doors := newDoor(), make(chan *Door)
		park("holder", func() {
			for d := range doors {
				work()
				d.out2()
			}
		})
		park("waiter", func() { d.mu.Lock(); doors <- d; d.visit() })
	})
	play("handed-across", func() {
		a, b := newDoor(), newDoor()
		locked := make(chan int)
		park("holder", func() { work(); a.mu.Unlock() })
		park("other", func() { a.mu.Lock(); <-locked; b.visit() })
		park("waiter", func() { b.mu.Lock(); defer b.mu.Unlock(); a.visit() })
		close(locked)
	})
	play("still-in-channel", func() {
		d, doors := newDoor(), make(chan *Door, 1)
		park("other", func() { work(); (<-doors).mu.Unlock() })
		park("suspect", func() { d.mu.Lock(); post(doors, d); d.visit() })
	})
	play("timer", func() {
		d := newDoor()
		time.AfterFunc(time.Hour, d.mu.Unlock)
		park("waiter", func() { d.mu.Lock(); d.visit() })
	})
	play("released-deep", func() {
		d, released := newDoor(), make(chan int)
		park("waiter", func() { d.mu.Lock(); d.out3(); <-released; d.visit() })
		park("holder", func() { d.mu.Lock(); work(); d.mu.Unlock() })
		close(released)
	})
	play("overwritten", func() {
		s, next := &Switch{new(sync.Mutex)}, taken()
		park("waiter", func() { s.current.Lock(); s.turn(next); s.current.Lock(); s.current.Unlock() })
	})
	play("swapped-for-ownerless", func() {
		s, next, turned := &Switch{new(sync.Mutex)}, new(sync.Mutex), make(chan int)
		kept = append(kept, next)
		finish(next.Lock)
		park("waiter", func() { s.current.Lock(); <-turned; s.current.Lock(); s.current.Unlock() })
		s.turn(next)
		close(turned)
	})
	play("overwritten-by-other", func() {
		s, next, turned := &Switch{new(sync.Mutex)}, taken(), make(chan int)
		park("waiter", func() { s.current.Lock(); <-turned; s.current.Lock(); s.current.Unlock() })
		s.turn(next)
		close(turned)
	})
}

// contend returns amid brief holds of all sorts.
func contend() {
	d, table := newDoor(), new(sync.RWMutex)
	k := &Keyed{locks: map[string]*sync.Mutex{"a": {}}}
	for _, body := range []func(){
		func() { d.in5(); time.Sleep(10 * time.Microsecond); d.out3() },
		func() { within(&d.mu, func() {}) },
		func() { table.Lock(); table.Unlock() },
		func() { deferring(table.RLocker(), d.visit) },
		func() { k.locks["a"].Lock(); d.visit(); k.locks["a"].Unlock() },
	} {
		for i := 0; i < 4; i++ {
			go func(body func()) {
				for {
					body()
				}
			}(body)
		}
	}
	time.Sleep(50 * time.Millisecond)
}

var spins int64

func spin() {
	d := newDoor()
	scene = "spin"
	spawn("holder", func() {
		d.mu.Lock()
		for atomic.AddInt64(&spins, 1) > 0 {
		}
		d.mu.Unlock()
	})
	for atomic.LoadInt64(&spins) == 0 {
		time.Sleep(time.Millisecond)
	}
	for i := 0; i < 3; i++ {
		spawn("waiter", d.visit)
	}
	for atomic.LoadInt32(&starting) > 0 {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(time.Second)
}
