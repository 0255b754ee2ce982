//go:build !go1.25

package main

func record() func() []byte { panic("the flight recorder needs Go 1.25") }
