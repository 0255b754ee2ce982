// Command sprawl builds a heap that is past one of the limits of the heap's analyses, and panics.
//
// Usage: sprawl SCENE
package main

import (
	"os"
	"reflect"
	"runtime"
	"strconv"
	"strings"
)

type fork[T any] struct{ Left, Right *T }

// Each level of this tree has a type of its own, so each object has a path of its own.
type L0 struct{ A, B int }
type L1 fork[L0]
type L2 fork[L1]
type L3 fork[L2]
type L4 fork[L3]
type L5 fork[L4]
type L6 fork[L5]
type L7 fork[L6]
type L8 fork[L7]
type L9 fork[L8]
type L10 fork[L9]
type L11 fork[L10]
type L12 fork[L11]
type L13 fork[L12]
type L14 fork[L13]
type L15 fork[L14]
type L16 fork[L15]
type L17 fork[L16]
type L18 fork[L17]

type Ring struct {
	next *Ring
	pad  [8 << 10]byte
}

type Row struct{ A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q, R, S, T int8 }

// Wide has two fields of one type, far from its start.
type Wide struct {
	pad         [100]int
	few, plenty []byte
}

// Guessed has a shape that no other type has.
type Guessed struct {
	a, b, c int
	data    []byte
	d, e    int
	name    string
	row     *Row
}

var (
	tree        *L18
	chain       any
	values      []any
	cells       [70000]*[24]byte
	short, long []string
	rows        []*Row
	wide        []*Wide
	guessed     [300]*Guessed
	described   any
	room        []byte
)

func grow(v reflect.Value) {
	if v.Kind() != reflect.Pointer {
		return
	}
	v.Set(reflect.New(v.Type().Elem()))
	grow(v.Elem().Field(0))
	grow(v.Elem().Field(1))
}

// holding gives a pointer to a value of a new type, whose one field is inner.
func holding(i int, inner any) any {
	field := reflect.StructField{Name: "F" + strconv.Itoa(i), Type: reflect.TypeOf(&inner).Elem()}
	value := reflect.New(reflect.StructOf([]reflect.StructField{field}))
	value.Elem().Field(0).Set(reflect.ValueOf(&inner).Elem())
	return value.Interface()
}

func ring(n int) {
	first := &Ring{}
	last := first
	for i := 1; i < n; i++ {
		last = &Ring{next: last}
		runtime.SetFinalizer(last, func(*Ring) {})
	}
	first.next = last
	runtime.SetFinalizer(first, func(*Ring) {})
}

var scenes = map[string]func(){
	"paths": func() {
		grow(reflect.ValueOf(&tree).Elem())
	},
	"types": func() {
		for i := 0; i < 40000; i++ {
			values = append(values, holding(i, nil))
		}
	},
	"small": func() {
		for i := 0; i < 100; i++ {
			chain = holding(i, chain)
		}
		ring(16)
		ring(17)
		for i := 0; i < 4; i++ {
			short = append(short, strings.Repeat("s", 64<<10))
			long = append(long, strings.Repeat("l", 64<<10+1))
		}
		for i := 0; i <= 50000; i++ {
			rows = append(rows, &Row{})
		}
		wide = []*Wide{{few: make([]byte, 100), plenty: make([]byte, 4<<20)}}
	},
	"stripped": func() {
		described = reflect.TypeOf(guessed[0])
		for i := range cells {
			cells[i] = new([24]byte)
		}
		for i := 0; i < 300; i++ {
			guessed[i] = &Guessed{data: make([]byte, 1024), name: strings.Repeat("n", 64), row: &Row{}}
		}
	},
	"room": func() {
		room = make([]byte, 8<<20)
	},
}

func main() {
	scenes[os.Args[1]]()
	runtime.GC()
	panic("sprawl: done")
}
