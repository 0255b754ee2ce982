//go:build go1.24

package main

import (
	"runtime"
	"weak"
)

type WeaklyHeld [bulk]byte

var (
	cleaned      *payload
	weakPointers []weak.Pointer[WeaklyHeld]
)

func fillSince124() {
	cleaned = new(payload)
	runtime.AddCleanup(cleaned, func([]byte) {}, make([]byte, bulk))
}

func holdWeakly() {
	weakPointers = append(weakPointers, weak.Make(new(WeaklyHeld)))
}
