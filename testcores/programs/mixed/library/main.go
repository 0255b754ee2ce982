// A c-shared library whose one function panics.
package main

import "C"

import "runtime/debug"

var slots = make([]int, 3)

//export Lookup
func Lookup(index C.int) C.int {
	debug.SetTraceback("crash")
	return C.int(slots[index]) // FAULT
}

func main() {}
