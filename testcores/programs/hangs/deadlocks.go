package main

import (
	"runtime"
	"sync"
)

type Store struct {
	name  string
	mu    sync.Mutex
	index *Index
}

type Index struct {
	size int
	sync.RWMutex
	store *Store
}

var store = &Store{name: "s"}

//go:noinline
func (s *Store) Put(both *int32) {
	s.mu.Lock()
	meet(both)
	s.index.grow()
	s.mu.Unlock()
}

//go:noinline
func (x *Index) grow() {
	x.Lock()
	x.size++
	x.Unlock()
}

//go:noinline
func (x *Index) Compact(both *int32) {
	x.Lock()
	meet(both)
	x.store.mu.Lock()
	x.size = len(x.store.name)
	x.store.mu.Unlock()
	x.Unlock()
}

var forks [3]sync.Mutex

//go:noinline
func dine(seat int, all *int32) {
	for meal := 0; meal < 3; meal++ {
		left, right := &forks[seat], &forks[(seat+1)%len(forks)]
		left.Lock()
		meet(all)
		right.Lock()
		right.Unlock()
		left.Unlock()
	}
}

type Stripe struct {
	mu    sync.RWMutex
	items int
}

type Table struct {
	shards []Stripe
	boxed  []*Stripe
	inline [4]Stripe
}

// Like the next two, it keeps the index of its first lock but not the lock's address.
//
//go:noinline
func (t *Table) MoveShard(from, to int, all *int32) {
	t.shards[from].mu.RLock()
	meet(all)
	t.boxed[to].mu.Lock()
	t.boxed[to].mu.Unlock()
	t.shards[from].mu.RUnlock()
}

//go:noinline
func (t *Table) MoveBoxed(from, to int, all *int32) {
	t.boxed[from].mu.Lock()
	meet(all)
	t.inline[to].mu.Lock()
	t.inline[to].mu.Unlock()
	t.boxed[from].mu.Unlock()
}

//go:noinline
func (t *Table) MoveInline(from, to int, all *int32) {
	t.inline[from].mu.RLock()
	meet(all)
	t.shards[to].mu.Lock()
	t.shards[to].mu.Unlock()
	t.inline[from].mu.RUnlock()
}

func playShards() {
	table, all := &Table{shards: make([]Stripe, 4), boxed: []*Stripe{{}, {}, {}}}, party(3)
	spawn("member", func() { table.MoveShard(1, 2, all) })
	spawn("member", func() { table.MoveBoxed(2, 3, all) })
	spawn("member", func() { table.MoveInline(3, 1, all) })
}

type Cache struct {
	hits int
	mu   *sync.Mutex
}

//go:noinline
func (c *Cache) Get() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.hits + c.Len()
}

//go:noinline
func (c *Cache) Len() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.hits
}

// A defer in a loop is linked, not open-coded.
//
//go:noinline
func lockAll(both *int32, locks ...*sync.Mutex) {
	for _, mu := range locks {
		mu.Lock()
		defer mu.Unlock()
		meet(both)
	}
}

type Guarded struct {
	n  int
	mu sync.Mutex
}

//go:noinline
func (g *Guarded) lock() { g.mu.Lock() }

//go:noinline
func (g *Guarded) unlock() { g.mu.Unlock() }

//go:noinline
func (g *Guarded) moveTo(other *Guarded, both *int32) {
	g.lock()
	meet(both)
	other.lock()
	other.unlock()
	g.unlock()
}

//go:noinline
func crossLockers(first, second sync.Locker, both *int32) {
	first.Lock()
	defer first.Unlock()
	meet(both)
	second.Lock()
	second.Unlock()
}

//go:noinline
func crossClosure(first, second *Guarded, both *int32) {
	first.mu.Lock()
	defer func() {
		first.n++
		first.mu.Unlock()
	}()
	meet(both)
	second.mu.Lock()
	second.mu.Unlock()
}

type Hub struct {
	mu     sync.Mutex
	events chan int
	seen   int
}

//go:noinline
func (h *Hub) Publish(n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.events <- n
}

//go:noinline
func (h *Hub) run(both *int32, quit chan bool) {
	for {
		select {
		case n := <-h.events:
			meet(both)
			h.count(n)
		case <-quit:
			return
		}
	}
}

//go:noinline
func (h *Hub) count(n int) {
	h.mu.Lock()
	h.seen += n
	h.mu.Unlock()
}

type Crew struct {
	mu sync.Mutex
	wg sync.WaitGroup
}

//go:noinline
func (c *Crew) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wg.Wait()
}

type request struct {
	n     int
	reply chan int
}

var (
	setUp   sync.Once
	alpha   sync.Mutex
	beta    sync.Mutex
	upgrade sync.RWMutex

	questions, replies = make(chan int), make(chan int)
)

func playDeadlocks() {
	play("methods", func() {
		store.index = &Index{store: store}
		both := party(2)
		spawn("member", func() { store.Put(both) })
		park("member", func() { store.index.Compact(both) })
		park("victim", func() { store.index.RLock() })
		park("victim", func() { store.index.grow() })
	})
	play("three", func() {
		all := party(3)
		for seat := range forks {
			seat := seat
			spawn("member", func() { dine(seat, all) })
		}
	})
	if runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64" {
		play("shards", playShards)
	}
	play("self", func() {
		cache := &Cache{mu: new(sync.Mutex)}
		park("member", func() { cache.Get() })
		park("victim", func() { cache.Len() })
	})
	play("linked", func() {
		a, b, both := new(sync.Mutex), new(sync.Mutex), party(2)
		spawn("member", func() { lockAll(both, a, b) })
		spawn("member", func() { lockAll(both, b, a) })
	})
	play("helpers", func() {
		a, b, both := new(Guarded), new(Guarded), party(2)
		spawn("member", func() { a.moveTo(b, both) })
		spawn("member", func() { b.moveTo(a, both) })
	})
	play("lockers", func() {
		a, b, both := new(sync.Mutex), new(sync.RWMutex), party(2)
		spawn("member", func() { crossLockers(a, b, both) })
		spawn("member", func() { crossLockers(b, a, both) })
	})
	play("closures", func() {
		a, b, both := new(Guarded), new(Guarded), party(2)
		spawn("member", func() { crossClosure(a, b, both) })
		spawn("member", func() { crossClosure(b, a, both) })
	})
	play("never-unlocked", func() {
		both := party(2)
		spawn("member", func() { alpha.Lock(); meet(both); beta.Lock() })
		spawn("member", func() { beta.Lock(); meet(both); alpha.Lock() })
	})
	play("upgrade", func() {
		park("member", func() { upgrade.RLock(); upgrade.Lock(); upgrade.Unlock(); upgrade.RUnlock() })
	})
	play("once", func() {
		park("member", func() { setUp.Do(func() { setUp.Do(work) }) })
	})
	play("lock-channel", func() {
		hub, both := &Hub{events: make(chan int)}, party(2)
		keep(hub)
		spawn("member", func() { hub.run(both, nil) })
		park("member", func() {
			hub.mu.Lock()
			hub.events <- 1
			meet(both)
			hub.events <- 2
			hub.mu.Unlock()
		})
		park("victim", func() { hub.Publish(3) })
	})
	play("lock-reply", func() {
		mu, requests := new(sync.Mutex), make(chan request)
		spawn("member", func() {
			r := <-requests
			mu.Lock()
			mu.Unlock()
			r.reply <- r.n
		})
		spawn("member", func() {
			mu.Lock()
			defer mu.Unlock()
			reply := make(chan int)
			requests <- request{1, reply}
			<-reply
		})
	})
	play("lock-group", func() {
		crew := new(Crew)
		crew.wg.Add(2)
		park("member", crew.Close)
		park("member", func() { defer crew.wg.Done(); crew.mu.Lock(); crew.mu.Unlock() })
		park("member", func() { crew.mu.Lock(); crew.mu.Unlock(); crew.wg.Done() })
	})
	play("group-results", func() {
		wg, results := new(sync.WaitGroup), make(chan int)
		wg.Add(1)
		spawn("member", func() { defer wg.Done(); results <- 1 })
		spawn("member", func() { wg.Wait(); <-results })
	})
	play("group-close", func() {
		wg, jobs := new(sync.WaitGroup), make(chan int)
		wg.Add(1)
		spawn("member", func() {
			defer wg.Done()
			for range jobs {
			}
		})
		spawn("member", func() { wg.Wait(); close(jobs) })
	})
	play("global-channels", func() {
		spawn("member", func() { replies <- <-questions })
		spawn("member", func() { questions <- <-replies })
	})
	play("channels", func() {
		ping, pong, done := make(chan int), make(chan int), make(chan bool)
		spawn("member", func() { pong <- <-ping; close(done) })
		spawn("member", func() { ping <- <-pong })
		spawn("victim", func() { <-done })
	})
}
