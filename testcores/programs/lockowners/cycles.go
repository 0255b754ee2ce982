package main

import (
	"errors"
	"sync"
)

type Door struct {
	visits int
	mu     sync.Mutex
	shut   bool
}

func newDoor() *Door {
	d := new(Door)
	kept = append(kept, d)
	return d
}

//go:noinline
func (d *Door) visit() { d.mu.Lock(); d.visits++; d.mu.Unlock() }

//go:noinline
func (d *Door) in1() { d.mu.Lock() }

//go:noinline
func (d *Door) in2() { d.in1(); d.visits++ }

//go:noinline
func (d *Door) in3() { d.in2(); d.visits++ }

//go:noinline
func (d *Door) in4() { d.in3(); d.visits++ }

//go:noinline
func (d *Door) in5() { d.in4(); d.visits++ }

//go:noinline
func (d *Door) out1() { d.mu.Unlock() }

//go:noinline
func (d *Door) out2() { d.visits++; d.out1() }

//go:noinline
func (d *Door) out3() { d.visits++; d.out2() }

//go:noinline
func (d *Door) inIfOpen() error {
	d.mu.Lock()
	if d.shut {
		d.mu.Unlock()
		return errors.New("shut")
	}
	return nil
}

//go:noinline
func descend(depth int, d *Door) {
	if depth == 0 {
		d.visit()
		return
	}
	d.visits += depth
	descend(depth-1, d)
	if depth < 0 {
		d.mu.Lock()
		d.mu.Unlock()
	}
}

type Embedder struct {
	name string
	sync.Mutex
}

//go:noinline
func within(l sync.Locker, body func()) { l.Lock(); body(); l.Unlock() }

//go:noinline
func deferring(l sync.Locker, body func()) { l.Lock(); defer l.Unlock(); body() }

type Wrapper struct{ l sync.Locker }

//go:noinline
func (w *Wrapper) enter() { w.l.Lock() }

//go:noinline
func (w *Wrapper) leave() { w.l.Unlock() }

type Keyed struct {
	mu    sync.Mutex
	locks map[string]*sync.Mutex
}

//go:noinline
func (k *Keyed) take(key string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.locks[key].Lock()
}

//go:noinline
func (k *Keyed) give(key string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.locks[key].Unlock()
}

//go:noinline
func (d *Door) lockTwice() {
	d.mu.Lock()
	if !d.shut {
		d.mu.Lock()
		return
	}
	d.mu.Unlock()
}

//go:noinline
func (d *Door) lockAndVisit() { d.mu.Lock(); d.visit() }

//go:noinline
func (d *Door) lockAndRun(next func()) { d.mu.Lock(); next() }

//go:noinline
func (d *Door) acquire() func() { d.mu.Lock(); return d.mu.Unlock }

//go:noinline
func lockEach(g *gate, doors ...*Door) {
	for _, d := range doors {
		d.mu.Lock()
		g.pass()
	}
	for _, d := range doors {
		d.mu.Unlock()
	}
}

// crossed has two goroutines hold one door each, in the manner of hold, and visit the other.
func crossed(name string, hold func(d *Door, body func())) {
	play(name, func() {
		a, b, g := newDoor(), newDoor(), new(gate)
		spawn("member", func() { hold(a, func() { g.pass(); b.visit() }) })
		spawn("member", func() { hold(b, func() { g.pass(); a.visit() }) })
	})
}

func playCycles() {
	crossed("helpers", func(d *Door, body func()) { d.in5(); body(); d.out3() })
	crossed("locker", func(d *Door, body func()) { within(&d.mu, body) })
	crossed("wrapped-locker", func(d *Door, body func()) { w := &Wrapper{&d.mu}; w.enter(); body(); w.leave() })
	crossed("returned-unlock", func(d *Door, body func()) { defer d.acquire()(); body() })
	crossed("try", func(d *Door, body func()) {
		if d.mu.TryLock() {
			body()
			d.mu.Unlock()
		}
	})
	crossed("fallible-helper", func(d *Door, body func()) {
		if d.inIfOpen() == nil {
			body()
			d.out2()
		}
	})
	crossed("conditional", func(d *Door, body func()) {
		open := !d.shut
		if open {
			d.mu.Lock()
		}
		body()
		if open {
			d.mu.Unlock()
		}
	})
	crossed("caller-has-address", func(d *Door, body func()) { d.lockAndRun(body); d.out1() })
	play("deep", func() {
		d := newDoor()
		spawn("member", func() { d.mu.Lock(); defer d.mu.Unlock(); descend(4200, d) })
	})
	play("try-reentry", func() {
		d := newDoor()
		spawn("member", func() {
			if d.mu.TryLock() {
				defer d.mu.Unlock()
				d.visit()
			}
		})
	})
	play("locker-reentry", func() {
		d := newDoor()
		spawn("member", func() { deferring(&d.mu, d.visit) })
	})
	play("embedded-locker", func() {
		e := new(Embedder)
		spawn("member", func() { within(e, func() { e.Lock(); e.Unlock() }) })
	})
	play("rlocker-reentry", func() {
		mu, writing := new(sync.RWMutex), make(chan int)
		park("member", func() { deferring(mu.RLocker(), func() { <-writing; mu.RLock(); mu.RUnlock() }) })
		park("member", func() { mu.Lock(); mu.Unlock() })
		close(writing)
	})
	play("keyed", func() {
		k, queued := &Keyed{locks: map[string]*sync.Mutex{"a": {}}}, make(chan int)
		park("member", func() { k.take("a"); <-queued; k.give("a") })
		park("member", func() { k.take("a"); k.give("a") })
		close(queued)
	})
	play("each-in-turn", func() {
		a, b, g := newDoor(), newDoor(), new(gate)
		spawn("member", func() { lockEach(g, a, b) })
		spawn("member", func() { lockEach(g, b, a) })
	})
	play("last-use", func() { spawn("member", newDoor().lockTwice) })
	play("callee-has-address", func() { spawn("member", newDoor().lockAndVisit) })
	play("next-round", func() {
		d := newDoor()
		spawn("member", func() {
			for i := 0; i < 3; i++ {
				d.mu.Lock()
				if i == d.visits {
					continue
				}
				d.mu.Unlock()
			}
		})
	})
}
