package main

import (
	"errors"
	"fmt"
	"log"
	"runtime"
	"strings"
	"syscall"
	"unsafe"
)

func panicAgain(count int) {
	if count > 1 {
		defer panicAgain(count - 1)
	}
	panic(count)
}

var seen = map[int]int{0: 0}

//go:noinline
func writer() {
	for {
		seen[1]++
		work()
	}
}

// collide reads a map that is marked as being written.
func collide() {
	settle()
	flag, value := 34, byte(1)
	if runtime.Version() < "go1.24" {
		flag, value = 8, 4
	}
	(*(**[40]byte)(unsafe.Pointer(&seen)))[flag] |= value
	println(seen[1])
}

func spawnMany(count int, body func()) {
	for i := 0; i < count; i++ {
		spawn(body)
	}
}

var windows [][]byte

func init() {
	scenes["panics"] = func() { panicAgain(1010) }
	scenes["wraps"] = func() {
		err := errors.New("first")
		for i := 0; i < 110; i++ {
			err = fmt.Errorf("%w", err)
		}
		panic(err)
	}
	scenes["last-words"] = func() { log.Fatal(strings.Repeat("x", 70_000)) }
	scenes["writer"] = func() { spawn(writer) }
	scenes["writers"] = func() { spawnMany(10, writer) }
	scenes["bystanders"] = func() { spawnMany(260, work) }
	scenes["collide"] = collide
	scenes["windows"] = func() {
		memory, _ := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ, syscall.MAP_ANON|syscall.MAP_PRIVATE)
		windows = make([][]byte, 200_100)
		for i := range windows {
			windows[i] = memory
		}
		fmt.Printf("address %p\n", &memory[100])
	}
}
