// Dies of the bug that its first argument names. The second is a value that reaches the message
// or the depth of the stack, and so must not reach the signature.
package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sort"
	"strconv"
	"sync"
	"time"
)

type node struct {
	next  *node
	value int
}

var (
	missing *node
	sink    int
	handler func()
)

func valueOf(n *node) int { return n.value }

func (n *node) last() int { return n.next.value }

func column(row []int, i int) int { return row[i] }

func first[T any](items []T, i int) T { return items[i] }

// Both kinds of death are in one function.
func either(divide bool, n int) int {
	if divide {
		return n / sink
	}
	return missing.value
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func load(n int)  { must(fmt.Errorf("cannot load %d", n)) }
func store(n int) { must(fmt.Errorf("cannot store %d", n)) }

// Small enough to be inlined, which changes its closure's name from release to release.
func newHandler(n *node) func() {
	return func() { sink = n.value }
}

func serve() {
	handler = func() { sink++ }
	handler = newHandler(missing)
	handler()
}

func spawn(second bool) {
	if !second {
		go func() { sink = missing.value }()
	} else {
		go func() { sink = missing.next.value }()
	}
	time.Sleep(time.Minute)
}

var atStart = func() { sink = missing.value }

func descend(depth int) int {
	if depth == 0 {
		return missing.value
	}
	return descend(depth-1) + 1
}

//go:noinline
func ping(n int) int { return pong(n+1) + 1 }

//go:noinline
func pong(n int) int { return ping(n+1) + 1 }

func rethrow(n int) {
	defer func() { panic(fmt.Sprint("request ", n, ": ", recover())) }()
	sink = valueOf(missing)
}

func lockBoth(a, b *sync.Mutex, started *sync.WaitGroup) {
	a.Lock()
	defer a.Unlock()
	started.Done()
	started.Wait()
	b.Lock()
	defer b.Unlock()
}

func lockTwice(mu *sync.Mutex) {
	mu.Lock()
	defer mu.Unlock()
	mu.Lock()
}

// The number of goroutines that are parked on a mutex.
func blocked() int {
	stacks := make([]byte, 1<<20)
	count := 0
	for _, stack := range bytes.Split(stacks[:runtime.Stack(stacks, true)], []byte("\n\n")) {
		parked := bytes.Contains(stack, []byte("[semacquire")) || bytes.Contains(stack, []byte("[sync.Mutex.Lock"))
		if parked && bytes.Contains(stack, []byte("SemacquireMutex")) {
			count++
		}
	}
	return count
}

func hang(bystanders int, start func(), lockers int) {
	for i := 0; i < bystanders; i++ {
		go time.Sleep(time.Hour)
	}
	start()
	for blocked() < lockers {
		time.Sleep(time.Millisecond)
	}
	fmt.Println("ready")
	time.Sleep(time.Hour)
}

// Parks on a stack that spells out the number, so that each has its own.
func branch(number int, parked *sync.WaitGroup) {
	switch {
	case number == 1:
		parked.Done()
		select {}
	case number%2 == 0:
		branch(number/2, parked)
	default:
		branch(number/2, parked)
	}
}

func main() {
	n, _ := strconv.Atoi(os.Args[2])
	var a, b sync.Mutex
	var started sync.WaitGroup
	switch os.Args[1] {
	case "nil":
		sink = valueOf(missing)
	case "method":
		sink = new(node).last()
	case "index":
		sink = column(make([]int, n), n+3)
	case "generic":
		sink = first(make([]int, n), n+3)
	case "divide", "dereference":
		sink = either(os.Args[1] == "divide", n)
	case "load":
		load(n)
	case "store":
		store(n)
	case "inlined-closure":
		serve()
	case "first-closure", "second-closure":
		spawn(os.Args[1] == "second-closure")
	case "global-closure":
		atStart()
	case "callback":
		sort.Slice(make([]int, n+2), func(i, j int) bool { return valueOf(missing) > 0 })
	case "deep":
		sink = descend(n)
	case "overflow":
		debug.SetMaxStack(1 << 18)
		sink = [](func(int) int){ping, pong}[n%2](0)
	case "rethrow":
		rethrow(n)
	case "unlock":
		a.Unlock()
	case "crowd":
		started.Add(n)
		for i := 0; i < n; i++ {
			go branch(n+i, &started)
		}
		started.Wait()
		sink = valueOf(missing)
	case "two-locks":
		started.Add(2)
		hang(n, func() { go lockBoth(&a, &b, &started); go lockBoth(&b, &a, &started) }, 2)
	case "one-lock":
		hang(n, func() { go lockTwice(&a) }, 1)
	}
}
