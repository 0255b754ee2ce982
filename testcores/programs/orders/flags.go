//go:build go1.19

package main

import "sync/atomic"

type Flag struct {
	Set  atomic.Bool
	Name string
}

func flags() []any {
	set := &Flag{Name: "set"}
	set.Set.Store(true)
	return []any{set, &Flag{Name: "unset"}}
}
