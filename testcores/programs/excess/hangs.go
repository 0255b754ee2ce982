package main

import "sync"

type account struct {
	balance int
	mu      sync.Mutex
}

var accounts = map[int]*account{}

// The frame does not keep the address, which the Unlock looks up again.
//
//go:noinline
func holdByKey(key int) {
	accounts[key].mu.Lock()
	work()
	accounts[key].mu.Unlock()
}

//go:noinline
func visit(a *account) {
	a.mu.Lock()
	a.balance++
	a.mu.Unlock()
}

func holdMany(count int) {
	for key := 0; key < count; key++ {
		accounts[key] = new(account)
	}
	for key := range accounts {
		key := key
		spawn(func() { holdByKey(key) })
	}
	settle()
	for _, a := range accounts {
		a := a
		spawn(func() { visit(a) })
	}
}

var drawers [65]account

//go:noinline
func (a *account) open() { a.mu.Lock() }

var door sync.Mutex

// Each has the Unlock ahead, and none has taken the lock.
//
//go:noinline
func claim() {
	work()
	door.Unlock()
}

//go:noinline
func relay(in, out chan int) { out <- <-in }

// A cycle of two goroutines, which only the holder of `ping` can break.
func cycle(also chan int) (ping chan int) {
	ping, pong := make(chan int), make(chan int)
	spawn(func() { relay(ping, pong); keep(also) })
	spawn(func() { relay(pong, ping) })
	return ping
}

//go:noinline
func keep(c chan int) { kept = append(kept, c) }

// A link is out of sight of the stack that leads to it.
type link struct{ c chan int }

//go:noinline
func pass(own chan int, next *link) {
	<-own
	kept = append(kept, next)
}

// Each goroutine can be woken by the one before it, and their ids alternate between the ends of their range.
func zigzag(count int) {
	links := make([]*link, count+1)
	for i := range links {
		links[i] = &link{make(chan int)}
	}
	start := func(i int) {
		own, next := links[i].c, links[i+1]
		spawn(func() { pass(own, next) })
	}
	for i := 1; i < count; i += 2 {
		start(i)
	}
	for i := count - 2; i >= 0; i -= 2 {
		start(i)
	}
	kept = append(kept, links[0])
}

func init() {
	scenes["pairs"] = func() { holdMany(2100) }
	scenes["kinds"] = func() {
		for i := range drawers {
			a := &drawers[i]
			spawn(a.open)
			settle()
			spawn(a.open)
		}
	}
	scenes["claims"] = func() {
		door.Lock()
		spawnMany(6, claim)
		spawn(func() { door.Lock() })
	}
	scenes["abandoned"] = func() { spawn(func() { make(chan int) <- 1 }) }
	scenes["objects"] = func() {
		type node struct{ next *node }
		var list *node
		for i := 0; i < 2_100_000; i++ {
			list = &node{list}
		}
		kept = append(kept, list)
	}
	scenes["pointers"] = func() { kept = append(kept, make([]*int, 34<<20)) }
	scenes["bytes"] = func() { kept = append(kept, make([]byte, 33<<20)) }
	scenes["sleepers"] = func() { spawnMany(25_100, work) }
	scenes["zigzag"] = func() { zigzag(7000) }
	scenes["cycle"] = func() { cycle(nil) }
	scenes["cycles"] = func() {
		var ping chan int
		for i := 0; i < 540; i++ {
			ping = cycle(ping)
		}
		spawn(func() { work(); keep(ping) })
	}
}
