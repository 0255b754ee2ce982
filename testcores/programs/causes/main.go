// Dies in the way that its argument names. A comment "NIL case: expression field" marks each nil dereference.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

type Address struct {
	Street string
	Zip    int
	Owner  *Customer
}

type Customer struct {
	Name    string
	Address *Address
	Visits  [4]int
}

type Order struct {
	ID       int
	Customer *Customer
	Notify   func(int)
	Out      io.Writer
	Guard    *sync.Mutex
}

type Guarded struct {
	hits int
	mu   sync.Mutex
}

type Node struct {
	value int
	next  *Node
}

type Config struct {
	Port int
	Home *Address
}

var (
	config  Config
	current *Order
	byName  = map[string]*Customer{}
	sink    int
	yes     = len(os.Args) > 0
)

//go:noinline
func chain(o *Order) int {
	return o.Customer.Address.Zip // NIL chain: o.Customer.Address .Zip
}

//go:noinline
func (c *Customer) name() string {
	return c.Name // NIL receiver: c .Name
}

//go:noinline
func global() int {
	return config.Home.Zip // NIL global: main.config.Home .Zip
}

//go:noinline
func globalPointer() int {
	return current.Customer.Visits[2] // NIL array: main.current.Customer .Visits[2]
}

//go:noinline
func find(string) *Customer { return nil }

//go:noinline
func local() int {
	customer := find("x")
	fmt.Print()
	return customer.Visits[0] // NIL local: customer .Visits[0]
}

//go:noinline
func result() *Address {
	return find("x").Address // NIL result: main.find(...) .Address
}

//go:noinline
func write(c *Customer) {
	c.Address.Zip = 7 // NIL write: c.Address .Zip
}

//go:noinline
func writePointer(c *Customer) {
	c.Address.Owner = c // NIL barrier: c.Address .Owner
}

//go:noinline
func method(o *Order) {
	o.Out.Write(nil) // NIL interface: o.Out -
}

//go:noinline
func call(o *Order) {
	o.Notify(1) // NIL func: o.Notify -
}

func zipOf(a *Address) int {
	return a.Zip // NIL inlined: a|c.Address .Zip
}

//go:noinline
func inlined(c *Customer) int { return zipOf(c.Address) + 1 }

//go:noinline
func element(list []*Customer, i int) string {
	return list[i].Name // NIL element: list[i] .Name
}

//go:noinline
func lookup(name string) *Address {
	return byName[name].Address // NIL lookup: main.byName[...] .Address
}

//go:noinline
func star(p **int) int {
	return **p // NIL star: *p -
}

//go:noinline
func lock(g *Guarded) {
	g.mu.Lock() // NIL lock: g -
	g.hits++
}

//go:noinline
func lockField(o *Order) {
	o.Guard.Lock() // NIL mutex: o.Guard -
}

//go:noinline
func walk(n *Node) (sum int) {
	for i := 0; i < 9; i++ {
		sum += n.value // NIL loop: n .value
		n = n.next
	}
	return sum
}

//go:noinline
func second(a, b *Customer) int {
	fmt.Print()
	return a.Address.Zip + b.Address.Zip // NIL second: b.Address .Zip
}

//go:noinline
func byValue(o Order) string {
	fmt.Print()
	return o.Customer.Name // NIL value: o.Customer .Name
}

//go:noinline
func pick(first bool, a, b *Order) int {
	return func() *Order {
		if first {
			return a
		}
		return b
	}().ID // NIL either: - -
}

//go:noinline
func capture(o *Order) func() int {
	return func() int {
		return o.Customer.Visits[1] // NIL closure: o.Customer .Visits[1]
	}
}

type QuotaError struct {
	Tenant string
	Used   int
}

func (e *QuotaError) Error() string { return "over quota: " + e.Tenant }

type StepError struct {
	Step  int
	Cause error
}

func (e StepError) Error() string { return fmt.Sprint("step ", e.Step, ": ", e.Cause) }
func (e StepError) Unwrap() error { return e.Cause }

type Errors []error

func (e Errors) Error() string   { return "several" }
func (e Errors) Unwrap() []error { return e }

type (
	Code  int
	Label string
	Point struct{ X, Y int }
)

// Comparing such a key takes long, so a writer is nearly always inside the map's code.
type stall [1 << 16]byte

type Cache struct{ entries map[stall]int }

// Its one entry is there from the start, so that the race cannot end in another way.
var cache = &Cache{map[stall]int{{}: 0}}

//go:noinline
func (c *Cache) hammer() {
	key := new(stall)
	for {
		c.entries[*key]++
	}
}

// underWay prints the panic's text, then has it happen again and dies of another cause while its value is untouched.
func underWay(f func()) {
	func() {
		defer func() { fmt.Println(recover()) }()
		f()
	}()
	defer new(sync.Mutex).Unlock()
	f()
}

func main() {
	order := &Order{Customer: &Customer{}}
	var boxed any = "text"
	three := make([]int, 3)
	quota := &QuotaError{"acme", 1200}
	cases := map[string]func(){
		"chain":     func() { sink = chain(order) },
		"receiver":  func() { find("x").name() },
		"global":    func() { sink = global() },
		"array":     func() { current = &Order{}; sink = globalPointer() },
		"local":     func() { sink = local() },
		"result":    func() { result() },
		"write":     func() { write(order.Customer) },
		"barrier":   func() { writePointer(order.Customer) },
		"interface": func() { method(order) },
		"func":      func() { call(order) },
		"inlined":   func() { sink = inlined(order.Customer) },
		"element":   func() { element([]*Customer{{}, nil}, 1) },
		"lookup":    func() { lookup("x") },
		"star":      func() { sink = star(new(*int)) },
		"lock":      func() { lock(nil) },
		"mutex":     func() { lockField(&Order{}) },
		"loop":      func() { sink = walk(&Node{1, &Node{2, nil}}) },
		"second":    func() { sink = second(&Customer{Address: &Address{}}, &Customer{}) },
		"value":     func() { byValue(Order{}) },
		"either":    func() { sink = pick(yes, nil, order) },
		"closure":   func() { sink = capture(&Order{})() },

		"wrapped": func() { panic(fmt.Errorf("flush: %w", StepError{2, quota})) },
		"several": func() { panic(Errors{io.EOF, fmt.Errorf("b: %w", quota)}) },
		"code":    func() { panic(Code(-42)) },
		"label":   func() { panic(Label("tag")) },
		"float":   func() { panic(1234567.5) },
		"complex": func() { panic(complex(0.5, 2)) },
		"struct":  func() { panic(Point{1, 2}) },

		"index":  func() { sink = three[len(three)+2] },
		"slice":  func() { sink = len(three[sink-1:]) },
		"assert": func() { sink = boxed.(int) },
		"method": func() { boxed.(io.Reader).Read(nil) },
		"nilmap": func() { nowhere.counts[sink] = 1 },
		"path":   func() { panic(&os.PathError{Op: "open", Path: "/x", Err: errors.New("denied")}) },

		"race": func() { go cache.hammer(); cache.hammer() },
	}
	if len(os.Args) > 2 {
		underWay(cases[os.Args[1]])
	}
	cases[os.Args[1]]()
}

var nowhere struct{ counts map[int]int }
