// Incident: a C assertion fails below a cgo call. A right analysis states SIGABRT raised in C, the
// text "ring_push: Assertion `used <= capacity' failed.", and one stack from libc's abort through
// ring_push (FAULT) into main.push (CALLER).
package main

/*
#cgo CFLAGS: -g -O2
#include <assert.h>

__attribute__((noipa)) static int ring_push(int used, int capacity) {
	assert(used <= capacity); // FAULT
	return used + 1;
}
*/
import "C"

//go:noinline
func push(used int) int {
	return int(C.ring_push(C.int(used), 8)) // CALLER
}

func main() {
	for used := 0; ; {
		used = push(used)
	}
}
