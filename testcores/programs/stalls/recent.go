//go:build go1.24

package main

import (
	"iter"
	"runtime/debug"
	"sync"
	"weak"
)

type Subscriber struct{ inbox chan int }

var subscriber weak.Pointer[Subscriber]

//go:noinline
func rows(mu *sync.Mutex) iter.Seq[int] {
	return func(yield func(int) bool) {
		announce("cause")
		mu.Lock()
		defer mu.Unlock()
		yield(1)
	}
}

func init() {
	scenes["pull-locked"] = func() {
		park("cause", func() {
			mu := new(sync.Mutex)
			next, stop := iter.Pull(rows(mu))
			defer stop()
			mu.Lock()
			next()
			mu.Unlock()
		})
	}
	scenes["pull-yielded"] = func() {
		park("cause", func() {
			mu := new(sync.Mutex)
			next, stop := iter.Pull(rows(mu))
			defer stop()
			next()
			mu.Lock()
		})
	}
	scenes["pull-dropped"] = func() {
		park("other", func() {
			next, _ := iter.Pull(rows(new(sync.Mutex)))
			next()
		})
	}
	scenes["weak"] = func() {
		debug.SetGCPercent(-1)
		s := &Subscriber{make(chan int)}
		subscriber = weak.Make(s)
		inbox := s.inbox
		park("other", func() { <-inbox })
	}
}
