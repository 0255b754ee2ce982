//go:build go1.24

package main

import "runtime"

func init() {
	kept = append(kept, runtime.AddCleanup[int, int])
}
