//go:build go1.21

package main

import (
	"context"
	"time"
)

func init() {
	scenes["after-context"] = func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		defer cancel()
		context.AfterFunc(ctx, func() { results <- "late" })
		begin("other")
		println(<-results)
	}
}
