// Dies in the deferred call that its argument names. Some are closures, and the others get wrappers.
package main

import (
	"io"
	"os"
	"sync"
)

type file struct{ handle *int }

//go:noinline
func (f *file) Close() error { *f.handle = 0; return nil }

//go:noinline
func record(name string, count *int) { *count = len(name) }

//go:noinline
func set(count *int, value int) { *count = value }

func method(f *file)                { defer f.Close() }
func dynamic(c io.Closer)           { defer c.Close() }
func words(name string, count *int) { defer record(name, count) }
func constant(count *int)           { defer set(count, 3) }
func unlock(mu *sync.Mutex)         { defer mu.Unlock() }
func builtin(c chan int)            { defer close(c) }
func panicking(f *file)             { defer f.Close(); panic("first") }
func closure(f *file)               { defer func() { f.Close() }() }
func dynamicClosure(c io.Closer)    { defer func() { c.Close() }() }
func wordsClosure(s string, c *int) { defer func() { record(s, c) }() }
func constantClosure(count *int)    { defer func() { set(count, 3) }() }

func main() {
	map[string]func(){
		"method":          func() { method(&file{}) },
		"dynamic":         func() { dynamic(&file{}) },
		"words":           func() { words(os.Args[0], nil) },
		"constant":        func() { constant(nil) },
		"unlock":          func() { unlock(new(sync.Mutex)) },
		"builtin":         func() { builtin(nil) },
		"panicking":       func() { panicking(&file{}) },
		"closure":         func() { closure(&file{}) },
		"dynamicClosure":  func() { dynamicClosure(&file{}) },
		"wordsClosure":    func() { wordsClosure(os.Args[0], nil) },
		"constantClosure": func() { constantClosure(nil) },
	}[os.Args[1]]()
}
