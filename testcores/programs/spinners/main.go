// Spinners keeps two goroutines touching memory. Built with -race, they are nearly always inside the detector.
package main

import (
	"fmt"
	"runtime"
	"sync"
	"time"
)

//go:noinline
func spin(data []byte, started *sync.WaitGroup) {
	started.Done()
	for {
		copy(data[1:], data)
		data[0]++
	}
}

func main() {
	runtime.GOMAXPROCS(3)
	var started sync.WaitGroup
	started.Add(2)
	go spin(make([]byte, 64), &started)
	go spin(make([]byte, 1<<16), &started)
	started.Wait()
	fmt.Println("ready")
	time.Sleep(time.Hour)
}
