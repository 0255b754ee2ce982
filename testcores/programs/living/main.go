// Command living keeps running, for tools that attach to it. It parks 1,000
// goroutines, keeps two more passing a ball, and answers each SIGUSR1 with a line.
//
// Usage: living [MEGABYTES]   (of live heap; default 0)
package main

import (
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const madvDontDump = 16

var (
	started sync.WaitGroup
	never   = make(chan int)
	ballast [][]byte
	answers int
)

func parked() {
	started.Done()
	<-never
}

// player replaces itself after each stroke, so goroutines and stacks keep changing.
func player(in, out chan int) {
	ball := <-in
	time.Sleep(2 * time.Millisecond)
	go player(in, out)
	out <- ball + 1
}

// hide fills a page that must stay out of any core with the letters a to z.
func hide() {
	page, err := syscall.Mmap(-1, 0, os.Getpagesize(), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		err = syscall.Madvise(page, madvDontDump)
	}
	if err != nil {
		panic(err)
	}
	for i := range page {
		page[i] = byte('a' + i%26)
	}
}

func main() {
	megabytes := 0
	if len(os.Args) > 1 {
		megabytes, _ = strconv.Atoi(os.Args[1])
	}
	for i := 0; i < megabytes; i++ {
		block := make([]byte, 1<<20)
		for at := 0; at < len(block); at += 4096 {
			block[at] = 1
		}
		ballast = append(ballast, block)
	}
	hide()
	started.Add(1000)
	for i := 0; i < 1000; i++ {
		go parked()
	}
	started.Wait()
	left, right := make(chan int), make(chan int)
	go player(left, right)
	go player(right, left)
	left <- 0

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	fmt.Println("ready")
	for range signals {
		answers++
		fmt.Println("answer", answers)
	}
}
