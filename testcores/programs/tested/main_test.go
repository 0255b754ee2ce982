//go:build go1.25

package main

import (
	"context"
	"runtime/pprof"
	"testing"
	"testing/synctest"
)

func TestPanic(t *testing.T) {
	t.Run("inner", func(*testing.T) { panic("secret") })
}

func TestBubble(t *testing.T) {
	synctest.Test(t, func(*testing.T) { <-make(chan int) })
}

func fail() { panic("secret") }

func TestAncestors(*testing.T) {
	pprof.Do(context.Background(), pprof.Labels("user", "secret"), func(context.Context) { go fail() })
	select {}
}
