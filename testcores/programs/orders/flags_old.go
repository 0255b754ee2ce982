//go:build !go1.19

package main

func flags() []any { return nil }
