// Command growth builds one shape at a given size and panics. It prints the address of its farthest node.
//
// Usage: growth SHAPE N
package main

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strconv"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

type node struct {
	id         int
	mu         sync.Mutex
	next, prev *node
	done       chan int
}

var world struct {
	nodes  []*node
	list   *node
	table  map[string]*node
	values []interface{}
	shared sync.RWMutex
}

var (
	started  sync.WaitGroup
	never    = make(chan int)
	farthest uintptr
)

func newNode(id int) *node {
	n := &node{id: id}
	farthest = uintptr(unsafe.Pointer(n))
	return n
}

func keptNode(id int) *node {
	n := newNode(id)
	world.nodes = append(world.nodes, n)
	return n
}

func start(work func()) {
	started.Add(1)
	go work()
}

func park() {
	started.Done()
	<-never
}

// The two calls spell the bits of path, so each path has a stack of its own.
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

func stacks(count int) {
	for i := 0; i < count; i++ {
		path := i
		labels := pprof.Labels("path", strconv.Itoa(path))
		start(func() { pprof.Do(context.Background(), labels, func(context.Context) { spell(path, 16) }) })
	}
}

//go:noinline
func hold(n *node, then func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	then()
}

//go:noinline
func want(n *node) {
	started.Done()
	n.mu.Lock()
	n.id++
	n.mu.Unlock()
}

//go:noinline
func receive(n *node) {
	started.Done()
	n.id = <-n.done
}

// Of every six goroutines, two share a lock, two deadlock, one can be woken and one has leaked.
func each(count int) {
	for i := 0; i < count; i += 6 {
		held, a, b, reachable, lost := keptNode(i), keptNode(i), keptNode(i), keptNode(i), newNode(i)
		reachable.done, lost.done = make(chan int), make(chan int)
		started.Add(2)
		start(func() { hold(held, func() { go want(held); park() }) })
		start(func() {
			hold(a, func() {
				taken := make(chan int)
				go hold(b, func() { close(taken); want(a) })
				<-taken
				want(b)
			})
		})
		start(func() { receive(reachable) })
		start(func() { receive(lost) })
	}
}

//go:noinline
func read(then func()) {
	world.shared.RLock()
	defer world.shared.RUnlock()
	then()
}

// A third of the goroutines wait for one Mutex, a third hold one RWMutex, and a third wait for that.
func oneLock(count int) {
	n := world.nodes[0]
	start(func() { hold(n, park) })
	for i := 0; i < count; i += 3 {
		start(func() { read(park) })
	}
	started.Wait()
	go world.shared.Lock()
	time.Sleep(100 * time.Millisecond)
	for i := 0; i < count; i += 3 {
		start(func() { want(n) })
		start(func() { started.Done(); read(func() {}) })
	}
}

// Each link starts the next and then waits for its lock. The last one calls end.
func link(n *node, more int, held chan int, end func()) {
	hold(n, func() {
		close(held)
		if more == 0 {
			end()
		}
		next, taken := keptNode(more), make(chan int)
		start(func() { link(next, more-1, taken, end) })
		<-taken
		want(next)
	})
}

//go:noinline
func pass(in, out chan int) {
	started.Done()
	out <- <-in
}

// There are three chains: of locks, of locks in a cycle, and of channels that only their neighbours know.
func chain(count int) {
	first, ring := keptNode(0), keptNode(0)
	start(func() { link(first, count/3, make(chan int), park) })
	started.Wait()
	start(func() { link(ring, count/3, make(chan int), func() { want(ring) }) })
	started.Wait()
	last := make(chan int)
	for i := 0; i < count; i += 3 {
		in, out := make(chan int), last
		start(func() { pass(in, out) })
		last = in
	}
	first.done = last
}

//go:noinline
func descend(outer *node, depth int) {
	n := newNode(depth)
	n.prev = outer
	n.mu.Lock()
	defer n.mu.Unlock()
	if depth == 0 {
		start(func() { want(outer) })
		park()
	}
	descend(n, depth-1)
}

func deep(depth int) {
	for i := 0; i < 4; i++ {
		extra := i
		start(func() { descend(nil, depth+extra) })
		started.Wait()
	}
}

func list(count int) {
	world.list = newNode(0)
	for last := world.list; last.id < count; last = last.next {
		last.next = newNode(last.id + 1)
		last.next.prev = last
	}
}

func giantMap(count int) {
	world.table = map[string]*node{}
	for i := 0; i < count; i++ {
		world.table[fmt.Sprint("key-", i)] = newNode(i)
	}
}

// allocate gives each variable a new value. The benchmark adds a file that declares many, each of its own type.
func allocate(variables []interface{}) {
	for _, pointer := range variables {
		variable := reflect.ValueOf(pointer).Elem()
		variable.Set(reflect.New(variable.Type().Elem()))
	}
}

// These types are made at run time.
func types(count int) {
	for i := 0; i < count; i++ {
		field := reflect.StructField{Name: fmt.Sprint("Field", i), Type: reflect.TypeOf(&node{})}
		value := reflect.New(reflect.StructOf([]reflect.StructField{field}))
		value.Elem().Field(0).Set(reflect.ValueOf(newNode(i)))
		world.values = append(world.values, value.Interface())
	}
}

// Half of the threads are in a system call, and half are locked to a parked goroutine.
func threads(count int) {
	debug.SetMaxThreads(2*count + 100)
	var pipe [2]int
	check(syscall.Pipe(pipe[:]))
	for i := 0; i < count; i += 2 {
		start(func() { runtime.LockOSThread(); park() })
		start(func() { runtime.LockOSThread(); started.Done(); syscall.Read(pipe[0], make([]byte, 1)) })
	}
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

var shapes = map[string]func(int){
	"stacks": stacks, "each": each, "lock": oneLock, "chain": chain, "deep": deep,
	"list": list, "map": giantMap, "types": types, "threads": threads, "requests": requests,
}

func main() {
	count, err := strconv.Atoi(os.Args[2])
	check(err)
	keptNode(0)
	shapes[os.Args[1]](count)
	started.Wait()
	runtime.GC()
	time.Sleep(300 * time.Millisecond)
	fmt.Println("farthest", farthest)
	panic("growth: done")
}
