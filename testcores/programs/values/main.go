// Holds values of every kind in globals and in the frames of parked goroutines, then panics.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"strings"
	"sync"
	"time"
	"unsafe"
)

type Color uint8

type Base struct{ ID int }

type Account struct {
	Base
	Name    string
	Balance float64
	Tags    []string
	Limits  map[string]int
	Parent  *Account
}

type Node struct {
	Value int
	Next  *Node
}

type Pair[K comparable, V any] struct {
	Key   K
	Value V
}

type Padded struct {
	Flag  bool
	Count int64
	Small int16
}

type Large struct{ Words [40]int64 }

type Shape interface{ Area() int }

type Square struct{ Side int }

func (s Square) Area() int { return s.Side * s.Side }

var (
	negative = int8(-7)
	huge     = uint64(1<<64 - 1)
	ratio    = float32(0.1)
	tiny     = 1.5e-9
	wave     = complex(1.5, -2)
	color    = Color(3)
	greeting = "h\u00e9llo \"w\"\n\x1b[0m\xff"
	long     = strings.Repeat("0123456789", 300)
	blob     = []byte{0, 1, 2, 0xff, '\n'}
	request  = []byte("GET / HTTP/1.1\r\n")
	grid     = [2][2]int{{1, 2}, {3, 4}}
	numbers  []int
	nothing  []int
	account  = &Account{Base{7}, "alice", 12.5, []string{"a", "b"}, map[string]int{"day": 100, "month": 900}, &Account{Name: "root"}}
	ring     = &Node{Value: 1}
	squares  = map[int]int{}
	growing  = map[int]string{}
	thinned  = map[int]bool{}
	bulky    = map[Large]Large{}
	mixed    = map[any]any{"one": 1, 2: "two"}
	set      = map[string]struct{}{"x": {}, "y": {}}
	noMap    map[string]int
	selfMap  = map[string]any{}
	shape    = Shape(Square{4})
	boxed    = any(Color(2))
	typedNil = any((*Node)(nil))
	failure  = error(&fs.PathError{Op: "open", Path: "/etc/x", Err: errors.New("denied")})
	noError  error
	queue    = make(chan string, 3)
	counter  func() int
	plain    = strings.ToUpper
	pair     = Pair[string, []int]{"k", []int{1}}
	deadline = time.Date(2024, 3, 1, 3, 4, 5, 600000000, time.UTC)
	meeting  = time.Date(1999, 12, 31, 23, 0, 0, 0, time.FixedZone("IST", 19800))
	started  = time.Now()
	timeouts = []time.Duration{0, 1500, 90 * time.Minute, -2500 * time.Millisecond}
	raw      = unsafe.Pointer(account)
	parked   sync.WaitGroup
	forever  = make(chan struct{})
	garbage  []*Node
)

//go:noinline
func park() {
	parked.Done()
	<-forever
}

//go:noinline
func keep(values ...any) { runtime.KeepAlive(values) }

//go:noinline
func twice(n int) int { return 2 * n }

//go:noinline
func makeCounter(step int, label string) func() int {
	total := 40
	return func() int {
		total += step + len(label)
		return total
	}
}

//go:noinline
func arguments(n int, name string, list []int, padded Padded, owner *Account, err error) {
	doubled := twice(n)
	keep(doubled)
	park()
	keep(n, name, list, padded, owner, err, doubled)
}

func inlined(depth int, label string) {
	park()
	keep(depth, label)
}

//go:noinline
func scopes(n int) {
	x := n + 1
	table := [3]string{"a", "b", "c"}
	small := Pair[int, *Node]{n, nil}
	keep(&small)
	escaped := Node{Value: n}
	garbage = append(garbage, &escaped)
	if n > 0 {
		x := strings.Repeat("in", n)
		park()
		keep(x)
	}
	later := n * len(table[n])
	keep(x, later, &escaped, &small)
}

// The compiler drops the capacity of both slices.
//
//go:noinline
func ranges(owner *Account) (size int) {
	words := strings.Fields("one two")
	tags := owner.Tags
	park()
	for i, word := range words {
		size += len(word) + len(tags[i])
	}
	return size
}

//go:noinline
func generic[T any](item T, items []T) {
	park()
	keep(item, items)
}

//go:noinline
func (p *Pair[K, V]) hold(value V) {
	park()
	keep(p, value)
}

//go:noinline
func newNode(value int) *Node {
	node := &Node{Value: value}
	garbage = append(garbage[:0:0], node)
	garbage = nil
	return node
}

// The collector frees the node while this is parked, and others take its place.
//
//go:noinline
func abandons(node *Node, kept *Node) {
	keep()
	keep(node.Value)
	park()
	keep(kept)
}

//go:noinline
func borrows(node *Node) {
	keep()
	keep(node.Value)
	park()
}

//go:noinline
func lends() {
	node := newNode(333)
	borrows(node)
	keep(node)
}

//go:noinline
func crash(batch int, owner *Account) {
	defer keep(batch, owner)
	panic(fmt.Sprint("batch ", batch, " of ", owner.Name))
}

func fill() {
	for i := 0; i < 5000; i++ {
		squares[i] = i * i
		thinned[i] = true
	}
	for i := 10; i < 5000; i++ {
		delete(thinned, i)
	}
	for i := 0; i < 834; i++ { // just past a doubling of the buckets, so most have not moved yet
		growing[i] = fmt.Sprint("v", i)
	}
	for i := 0; i < 100; i++ {
		numbers = append(numbers, i)
	}
	bulky[Large{[40]int64{1}}] = Large{[40]int64{2}}
	ring.Next = &Node{2, ring}
	selfMap["self"] = selfMap
	for _, word := range []string{"gone", "gone", "first"} {
		queue <- word
	}
	<-queue
	<-queue
	queue <- "second"
	close(queue)
	counter = makeCounter(2, "hits")
}

func start(f func()) {
	parked.Add(1)
	go f()
	parked.Wait()
}

func main() {
	fill()
	start(func() { arguments(21, "bob", numbers[3:6], Padded{true, -9, 300}, account, failure) })
	start(func() { inlined(len(numbers), long[:4]) })
	start(func() { scopes(2) })
	start(func() { generic(Square{5}, []Square{{6}}) })
	start(func() { abandons(newNode(111), newNode(222)) })
	start(func() { new(Pair[int, *Node]).hold(ring) })
	start(func() { ranges(account) })
	start(lends)
	time.Sleep(10 * time.Millisecond)
	runtime.GC()
	runtime.GC()
	for i := 0; i < 5000; i++ {
		garbage = append(garbage, &Node{Value: 999})
	}
	fmt.Println("Started", started.Unix())
	keep(&negative, &huge, &ratio, &tiny, &wave, &color, &greeting, &blob, &request, &grid, &nothing, &mixed, &set, &noMap,
		&shape, &boxed, &typedNil, &noError, &plain, &pair, &deadline, &meeting, &timeouts, &raw, &counter)
	crash(len(numbers)+1, account)
}
