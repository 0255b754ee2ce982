// Command throng parks more goroutines, labels and frames than gocore keeps or searches, and panics.
//
// Usage: throng SCENE [ARGUMENT...]
package main

import (
	"context"
	"fmt"
	"math/rand"
	"os"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"time"
)

var (
	started sync.WaitGroup
	never   = make(chan int)
	queue   = make(chan int)
	lock    sync.Mutex
)

func start(work func()) {
	started.Add(1)
	go work()
}

func park() {
	started.Done()
	<-never
}

// Each path has a stack of its own, and all are equally deep.
//
//go:noinline
func spell(path, bits int) {
	switch {
	case bits == 0:
		park()
	case path&1 == 0:
		spell(path>>1, bits-1)
	default:
		spell(path>>1, bits-1)
	}
}

// It prints the path and id of each goroutine. New stacks appear up to the end, and dead goroutines are reused, so the
// runtime's list is not in the order of ids.
func lookalikes() {
	var ended sync.WaitGroup
	gate := make(chan int)
	for i := 0; i < 5000; i++ {
		ended.Add(1)
		go func() { <-gate; ended.Done() }()
	}
	close(gate)
	ended.Wait()
	for i := 0; i < 16800; i++ {
		path := rand.Intn(i/600 + 1)
		start(func() { fmt.Println(path, ownID()); spell(path, 5) })
	}
}

func ownID() string {
	buffer := make([]byte, 64)
	return strings.Fields(string(buffer[:runtime.Stack(buffer, false)]))[1]
}

// With one P, each goroutine has blocked before the next is let go. It prints the order in which they queue up.
func shuffled(name string, block func()) {
	runtime.GOMAXPROCS(1)
	gates := make([]chan string, 60)
	for i := range gates {
		gate := make(chan string)
		gates[i] = gate
		go func() { gate <- ownID(); block() }()
	}
	time.Sleep(10 * time.Millisecond)
	rand.Shuffle(len(gates)/2, func(i, j int) { gates[i], gates[j] = gates[j], gates[i] })
	fmt.Print(name)
	for _, gate := range gates {
		fmt.Print(" ", <-gate)
		time.Sleep(time.Millisecond)
	}
	fmt.Println()
}

//go:noinline
func descend(depth int) {
	if depth == 0 {
		park()
	}
	descend(depth - 1)
}

func labelled(count int) {
	var pairs []string
	for i := 0; i < count; i++ {
		pairs = append(pairs, "key"+strconv.Itoa(i), "value")
	}
	pprof.Do(context.Background(), pprof.Labels(pairs...), func(context.Context) { park() })
}

// Two go statements take turns, so that no generation is merged with its parent.
func beget(generations int) {
	if generations > 0 {
		started.Add(1)
		if generations%2 == 0 {
			go beget(generations - 1)
		} else {
			go beget(generations - 1)
		}
	}
	park()
}

//go:noinline
func await(plain bool) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := ctx.Done()
	if plain {
		done = make(chan struct{})
	}
	started.Done()
	<-done
	runtime.KeepAlive(ctx)
}

//go:noinline
func relock(mu *sync.Mutex) {
	started.Done()
	mu.Lock()
	mu.Unlock()
}

func main() {
	switch os.Args[1] {
	case "lookalikes":
		lookalikes()
	case "queues":
		lock.Lock()
		shuffled("chan", func() { <-queue })
		shuffled("mutex", lock.Lock)
	case "labels":
		start(func() { labelled(1025) })
	case "sprawl":
		runtime.GOMAXPROCS(1) // so that ids rise
		start(func() { descend(1000) })
		start(func() { beget(40) })
		start(func() { await(false) })
		for i := 0; i < 70; i++ {
			mu := new(sync.Mutex)
			mu.Lock()
			start(func() { relock(mu) })
			plain := i < 69
			start(func() { await(plain) })
		}
	}
	started.Wait()
	time.Sleep(200 * time.Millisecond)
	panic("throng: done")
}
