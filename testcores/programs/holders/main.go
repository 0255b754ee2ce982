// Command holders keeps known numbers of objects alive, each type in one way of its own, and panics.
//
// Usage: holders [grown | abandon | churn | oom | list N]
//
// It prints "TYPE COUNT" for every type that a heap report must count, its own MemStats, and some addresses.
// With churn it dies while other goroutines allocate and collect.
package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

const bulk = 1 << 20

type payload struct{ a, b, c int64 }

type (
	InSlice      payload
	InArray      payload
	InReslice    payload
	InValues     payload
	InHugeStruct payload
	InMap        payload
	InSmallMap   payload
	InMapKey     payload
	InLargeValue payload
	InEface      payload
	InIface      payload
	InBoxed      payload
	InChannel    payload
	InGeneric    payload
	InSyncMap    payload
	InStatic     payload
	InFrame      payload
	InStackValue payload
	InSend       payload
	InClosure    payload
	InMethod     payload
	BehindUnsafe payload
	BehindField  payload
	Tiny         struct{ v int32 }
	Grown        payload
	Common       [4096]byte
)

func (*InIface) String() string { return "" }

type Node struct {
	next *Node
	id   int64
}

type Outer struct {
	inner struct {
		id    int64
		child *BehindField
	}
	rest [8]int64
}

type Box[T any] struct{ items []*T }

type largeValue struct {
	pad  [40]int64
	item *InLargeValue
}

// Its pointer mask is too long to be stored in the binary.
type hugeStruct struct {
	cells [40000]struct {
		pad  int64
		item *InHugeStruct
	}
}

type Finalizable struct{ child *payload }

type Session struct {
	User string
	Buf  []byte
}

type registry struct {
	mu      sync.Mutex
	byToken map[string]*Session
}

// Both of its fields lead to every leaf, so neither dominates one.
type Diamond struct{ left, right []*Leaf }
type Leaf [100]int64

var (
	slice    []*InSlice
	array    [70]*InArray
	resliced []*InReslice
	values   []struct {
		pad  int64
		item *InValues
	}
	huge        *hugeStruct
	largeMap    map[int]*InMap
	smallMap    map[int]*InSmallMap
	keyMap      map[*InMapKey]bool
	largeValues map[int]largeValue
	efaces      []any
	ifaces      []fmt.Stringer
	channel     chan *InChannel
	box         Box[InGeneric]
	syncMap     sync.Map
	static      = &struct{ items []*InStatic }{}
	closures    []func() int64
	opaque      unsafe.Pointer
	fields      []*int64
	outers      []*Outer
	interior    *byte
	tinies      []*Tiny
	list        *Node
	sessions    = &registry{}
	diamond     *Diamond
	left, right []*Common
	grown       []*Grown
	sink        any
	spinning    int32
	parked      sync.WaitGroup
	never       = make(chan int)
)

// Each call makes n separate objects.
func many[T any](name string, n int) []*T {
	fmt.Println(name, n)
	all := make([]*T, n)
	for i := range all {
		all[i] = new(T)
	}
	return all
}

func fillSlices() {
	slice = many[InSlice]("InSlice", 1000)
	copy(array[:], many[InArray]("InArray", len(array)))
	resliced = many[InReslice]("InReslice", 30)[20:]
	for _, item := range many[InValues]("InValues", 5000) {
		values = append(values, struct {
			pad  int64
			item *InValues
		}{item: item})
	}
	huge = new(hugeStruct)
	for i, item := range many[InHugeStruct]("InHugeStruct", 400) {
		huge.cells[i*100+99].item = item
	}
	box.items = many[InGeneric]("InGeneric", 17)
	static.items = many[InStatic]("InStatic", 19)
	tinies = many[Tiny]("Tiny", 1001)
}

func fillMaps() {
	largeMap, smallMap = map[int]*InMap{}, map[int]*InSmallMap{}
	keyMap, largeValues = map[*InMapKey]bool{}, map[int]largeValue{}
	for i, item := range many[InMap]("InMap", 13400) { // a map of buckets is still growing at this size
		largeMap[i] = item
	}
	for i, item := range many[InSmallMap]("InSmallMap", 3) {
		smallMap[i] = item
	}
	for _, item := range many[InMapKey]("InMapKey", 25) {
		keyMap[item] = true
	}
	for i, item := range many[InLargeValue]("InLargeValue", 27) {
		largeValues[i] = largeValue{item: item}
	}
	for i, item := range many[InSyncMap]("InSyncMap", 300) {
		syncMap.Store(i, item)
	}
	sessions.byToken = map[string]*Session{}
	for i := 0; i < 500; i++ {
		sessions.byToken[fmt.Sprintf("token-%020d", i)] = &Session{Buf: make([]byte, 1024)}
	}
	fmt.Println("Session", len(sessions.byToken))
	fmt.Println("BufAddress", uintptr(unsafe.Pointer(&sessions.byToken[fmt.Sprintf("token-%020d", 7)].Buf[100])))
}

//go:noinline
func capture(item *InClosure) func() int64 {
	return func() int64 { return item.a }
}

func (item *InMethod) first() int64 { return item.a }

func fillIndirect() {
	for _, item := range many[InEface]("InEface", 31) {
		efaces = append(efaces, item)
	}
	for _, item := range many[InBoxed]("InBoxed", 33) {
		item.a = 1
		efaces = append(efaces, *item)
	}
	for _, item := range many[InIface]("InIface", 35) {
		ifaces = append(ifaces, item)
	}
	channel = make(chan *InChannel, 40)
	for _, item := range many[InChannel]("InChannel", 37) {
		channel <- item
	}
	for _, item := range many[InClosure]("InClosure", 39) {
		closures = append(closures, capture(item))
	}
	for _, item := range many[InMethod]("InMethod", 21) {
		closures = append(closures, item.first)
	}
	hidden := new([20]any)
	for i, item := range many[BehindUnsafe]("BehindUnsafe", len(hidden)) {
		hidden[i] = item
	}
	opaque = unsafe.Pointer(hidden)
}

func fillGraph(listLength int) {
	for _, child := range many[BehindField]("BehindField", 41) {
		outer := new(Outer)
		outer.inner.child = child
		outers = append(outers, outer)
		fields = append(fields, &outer.inner.id, &outer.rest[3])
	}
	fmt.Println("Outer", len(outers))
	interior = &make([]byte, bulk)[bulk-1]
	for i := 0; i < listLength; i++ {
		list = &Node{next: list}
		if i == 0 {
			fmt.Println("TailAddress", uintptr(unsafe.Pointer(list)))
		}
	}
	fmt.Println("Node", listLength)
	diamond = &Diamond{left: many[Leaf]("Leaf", 200)}
	diamond.right = append(diamond.right, diamond.left...)
	left = many[Common]("Common", 256)
	right = append(right, left...)
}

//go:noinline
func wait() {
	parked.Done()
	<-never
}

//go:noinline
func holdInFrame(items []*InFrame) {
	buffer := make([]byte, bulk)
	wait()
	sink = &items[len(buffer)%len(items)]
	sink = buffer
}

type stackValueOf[T any] struct {
	pad   [6]int64
	items []*T
}

type stackValue = stackValueOf[InStackValue]

//go:noinline
func holdThroughPointer(value *stackValue) {
	wait()
	sink = value.items
}

//go:noinline
func holdInStackObject() {
	value := stackValue{items: many[InStackValue]("InStackValue", 43)}
	holdThroughPointer(&value)
}

//go:noinline
func holdInSend(to chan stackValueOf[InSend]) {
	items := many[InSend]("InSend", 47)
	parked.Done()
	to <- stackValueOf[InSend]{items: items}
}

// The buffer is still in the frame, but dead.
//
//go:noinline
func holdNothing() {
	buffer := make([]byte, 2*bulk)
	runtime.Gosched()
	runtime.KeepAlive(buffer)
	wait()
}

//go:noinline
func use(any) {}

//go:noinline
func holdInDefer() {
	for i := 0; i < 2; i++ {
		buffer := make([]byte, bulk/2)
		defer use(&buffer[0])
	}
	wait()
}

// Only a register holds the buffer, and only a signal can stop the loop.
//
//go:noinline
func spin() {
	buffer := (*[bulk]byte)(make([]byte, bulk))
	atomic.StoreInt32(&spinning, 1)
	for {
		buffer[0] += buffer[1] + 1
	}
}

func startGoroutines() {
	frames := many[InFrame]("InFrame", 45)
	parked.Add(7)
	go holdInSend(make(chan stackValueOf[InSend]))
	for i := 0; i < 3; i++ {
		go holdInFrame(append([]*InFrame(nil), frames[15*i:15*i+15]...))
	}
	go holdInStackObject()
	go holdNothing()
	go holdInDefer()
	parked.Wait()
	for !sending() {
		time.Sleep(time.Millisecond)
	}
}

func sending() bool {
	stacks := make([]byte, 1<<16)
	return bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("[chan send"))
}

// Its registers start with stale pointers, so what is garbage must be freed before, and none made after.
func startSpinning() {
	runtime.GC()
	go spin()
	for atomic.LoadInt32(&spinning) == 0 {
		time.Sleep(time.Millisecond)
	}
}

// With the finalizer goroutine stuck, a collection leaves the others in its queue.
func queueFinalizers() {
	parked.Add(1)
	runtime.SetFinalizer(new(Finalizable), func(*Finalizable) { wait() })
	runtime.GC()
	parked.Wait()
	for i := 0; i < 2; i++ {
		buffer := make([]byte, bulk/2)
		runtime.SetFinalizer(new(Finalizable), func(*Finalizable) { sink = buffer })
		runtime.GC()
	}
}

// What is left after the last collection: objects that only a finalizer or a weak pointer knows, and plain garbage.
//
//go:noinline
func abandon() {
	child := new([bulk / 4]byte)
	runtime.SetFinalizer(&struct{ child *[bulk / 4]byte }{child}, func(any) {})
	holdWeakly()
	for i := 0; i < 100; i++ {
		sink = new([8192]byte)
	}
	fmt.Println("GarbageAddress", uintptr(unsafe.Pointer(sink.(*[8192]byte))))
	sink = new([8192]byte)
	sink = nil
}

func churn() {
	debug.SetGCPercent(1)
	for i := 0; i < 3; i++ {
		go func() {
			for n := 0; ; n++ {
				var kept [64]any
				for i := range kept {
					kept[i] = make([]*payload, 1+(n*i)%300)
				}
				runtime.KeepAlive(&kept)
			}
		}()
	}
	go func() {
		for {
			runtime.GC()
		}
	}()
	time.Sleep(100 * time.Millisecond)
}

func exhaust(size int) {
	var pages uint64
	statm, _ := os.ReadFile("/proc/self/statm")
	fmt.Sscan(string(statm), &pages)
	limit := pages*uint64(os.Getpagesize()) + 16<<20
	if err := syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit}); err != nil {
		panic(err)
	}
	sink = make([]byte, size) // FAULT
}

func main() {
	debug.SetGCPercent(-1)
	mode, listLength := "", 10000
	if len(os.Args) > 1 {
		mode = os.Args[1]
	}
	if len(os.Args) > 2 {
		listLength, _ = strconv.Atoi(os.Args[2])
	}
	if mode == "oom" {
		exhaust(1<<30 + 12345)
	}
	fillSlices()
	fillMaps()
	fillIndirect()
	fillGraph(listLength)
	fillSince119()
	fillSince124()
	if mode == "grown" {
		grown = many[Grown]("Grown", 3000)
	}
	startGoroutines()
	queueFinalizers()
	if mode != "abandon" {
		startSpinning()
	}

	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Println("HeapAlloc", stats.HeapAlloc)
	if mode == "churn" {
		churn()
	} else if mode == "abandon" {
		abandon()
	}
	panic("holders: done")
}
