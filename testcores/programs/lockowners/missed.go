package main

import (
	"fmt"
	"sync"
)

type Roster struct {
	names []string
	mu    sync.Mutex
}

//go:noinline
func (r *Roster) Add(name string) bool {
	r.mu.Lock() // LOCKS
	if name == "" {
		return false // RETURNS
	}
	r.names = append(r.names, name)
	r.mu.Unlock()
	return true
}

//go:noinline
func (r *Roster) Len() int { r.mu.Lock(); defer r.mu.Unlock(); return len(r.names) }

// A Decoy has its lock where a Roster has, and the same fault.
type Decoy struct {
	names []string
	mu    sync.Mutex
}

//go:noinline
func (d *Decoy) Add(name string) {
	d.mu.Lock()
	if name == "" {
		return
	}
	d.names = append(d.names, name)
	d.mu.Unlock()
}

type Catalog struct {
	items map[int]string
	mu    sync.RWMutex
}

//go:noinline
func (c *Catalog) Find(key int) string {
	c.mu.RLock()
	item, ok := c.items[key]
	if !ok {
		return ""
	}
	c.mu.RUnlock()
	return item
}

//go:noinline
func (c *Catalog) Clear() { c.mu.Lock(); c.items = nil; c.mu.Unlock() }

type Journal struct {
	lines [5]int
	mu    sync.Mutex
}

//go:noinline
func (j *Journal) Write(line int) {
	j.mu.Lock()
	if line < 0 {
		return
	}
	defer j.mu.Unlock()
	j.lines[0] = line
}

type Tally struct {
	counts [7]int
	mu     sync.Mutex
}

//go:noinline
func (t *Tally) Count(i int) { t.mu.Lock(); t.counts[i]++; t.mu.Unlock() }

type Meter struct {
	marks [9]int
	mu    sync.Mutex
}

//go:noinline
func (m *Meter) Mark() { m.mu.Lock(); m.marks[0]++ }

//go:noinline
func (m *Meter) Read() int { m.mu.Lock(); defer m.mu.Unlock(); return m.marks[0] }

var (
	settingsMu sync.Mutex
	settings   map[string]string
)

//go:noinline
func setting(key string) string {
	settingsMu.Lock()
	if settings == nil {
		return ""
	}
	value := settings[key]
	settingsMu.Unlock()
	return value
}

func missed(name, function string, setUp func()) {
	fmt.Printf("missed %s %s\n", name, function)
	play(name, setUp)
}

func playMissedUnlocks() {
	missed("early-return", "main.(*Roster).Add", func() {
		r := new(Roster)
		kept = append(kept, r)
		new(Decoy).Add("")
		r.Add("")
		park("waiter", func() { r.Len() })
		park("waiter", func() { r.Len() })
	})
	missed("read-lock", "main.(*Catalog).Find", func() {
		park("waiter", func() { c := new(Catalog); c.Find(1); c.Clear() })
	})
	missed("before-defer", "main.(*Journal).Write", func() {
		j := new(Journal)
		finish(func() { j.Write(-1) })
		park("waiter", func() { j.Write(1) })
	})
	missed("recovered", "main.(*Tally).Count", func() {
		t := new(Tally)
		finish(func() { defer func() { _ = recover() }(); t.Count(len(kept) + 7) })
		park("waiter", func() { t.Count(0) })
	})
	missed("no-unlock", "main.(*Meter).Mark", func() {
		m := new(Meter)
		park("holder", func() { m.Mark(); work(); m.Read() })
		park("waiter", func() { m.Read() })
	})
	missed("global", "main.setting", func() {
		setting("a")
		park("waiter", func() { setting("b") })
	})
}
