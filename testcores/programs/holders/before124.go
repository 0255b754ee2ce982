//go:build !go1.24

package main

func fillSince124() {}

func holdWeakly() {}
