//go:build go1.19

package main

import "sync/atomic"

type InAtomic payload

var atomics [23]atomic.Pointer[InAtomic]

func fillSince119() {
	for i, item := range many[InAtomic]("InAtomic", len(atomics)) {
		atomics[i].Store(item)
	}
}
