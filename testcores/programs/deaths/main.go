// Command deaths dies in the way that its argument names, at the line marked with that name.
package main

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

type code int

type celsius float64

func (c celsius) String() string { return "too hot" }

type stack[T any] struct{ items []T }

//go:noinline
func (s *stack[T]) top() T {
	return s.items[len(s.items)-1] // generic
}

var (
	zero     int
	sink     int
	callback func()
	reader   interface{ Read([]byte) (int, error) }
	anything any = "text"
	pointer  *int
)

//go:noinline
func describe(value any) string {
	return value.(interface{ String() string }).String()
}

func recovered() {
	defer func() { recover() }()
	sink = *pointer
}

func unmappedPage() []byte {
	page, err := syscall.Mmap(-1, 0, 4096, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		panic(err)
	}
	return page
}

var deaths = map[string]func(){
	"lines": func() {
		panic("first\nsecond") // lines
	},
	"pages": func() {
		panic(strings.Repeat("a line\n", 500) + "end")
	},
	"valuemethod": func() {
		anything = (*celsius)(nil)
		sink = len(describe(anything))
	},
	"faultagain": func() {
		defer func() { panic(recover()) }()
		sink = *pointer
	},
	"number": func() {
		panic(42) // number
	},
	"named": func() {
		panic(code(7)) // named
	},
	"stringer": func() {
		panic(celsius(99)) // stringer
	},
	"long": func() {
		panic(errors.New(strings.Repeat("long ", 400) + "end")) // long
	},
	"divide": func() {
		sink = 1 / zero // divide
	},
	"assertion": func() {
		sink = anything.(int) // assertion
	},
	"nilfunc": func() {
		callback() // nilfunc
		sink++
	},
	"nilmethod": func() {
		sink, _ = reader.Read(nil) // nilmethod
	},
	"nilwrite": func() {
		*pointer = 1 // nilwrite
	},
	"generic": func() {
		sink = new(stack[int]).top()
	},
	"library": func() {
		sink = len(strings.Repeat("x", zero-1)) // library
	},
	"afterfault": func() {
		recovered()
		panic("unrelated") // afterfault
	},
	"again": func() {
		defer func() { panic(recover()) }()
		panic(errors.New("once more")) // again
	},
	"goexit": func() {
		defer func() {
			panic("while exiting") // goexit
		}()
		runtime.Goexit()
	},
	"finalizer": func() {
		runtime.SetFinalizer(new([64]byte), func(*[64]byte) {
			panic("finalized") // finalizer
		})
		for {
			runtime.GC()
		}
	},
	"waitgroup": func() {
		new(sync.WaitGroup).Done() // waitgroup
	},
	"unlock": func() {
		new(sync.Mutex).Unlock() // unlock
	},
	"wild": func() {
		unmappedPage()[8] = 1 // wild
	},
	"stale": func() {
		println("fatal error: a decoy")
		go callback() // stale
	},
	"crowd": func() {
		start := time.Now().Add(20 * time.Millisecond)
		for i := 0; i < 8; i++ {
			go func() {
				time.Sleep(time.Until(start))
				panic("all at once") // crowd
			}()
		}
	},
}

func main() {
	deaths[os.Args[1]]()
	time.Sleep(time.Minute)
}
