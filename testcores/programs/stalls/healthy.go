package main

import (
	"context"
	"net"
	"os"
	"os/signal"
	"sync"
	"time"
)

var (
	queue    = make(chan int)
	shutdown = make(chan struct{})
	kept     []interface{}
)

func listen() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	park("other", func() { listener.Accept() })
}

func startWorkers(wg *sync.WaitGroup) {
	for i := 0; i < 3; i++ {
		wg.Add(1)
		park("other", func() { defer wg.Done(); drain(queue) })
	}
}

func init() {
	scenes["parked"] = func() {
		startWorkers(new(sync.WaitGroup))
		ready := sync.NewCond(new(sync.Mutex))
		kept = append(kept, ready)
		park("other", func() { ready.L.Lock(); ready.Wait() })
		park("other", func() { select {} })
		begin("other")
		select {}
	}
	scenes["server"] = func() {
		wg := new(sync.WaitGroup)
		startWorkers(wg)
		listen()
		park("other", func() { <-context.Background().Done() })
		begin("other")
		wg.Wait()
	}
	scenes["signals"] = func() {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, os.Interrupt)
		park("other", func() { <-signals; close(shutdown) })
		begin("other")
		<-shutdown
	}
	scenes["notify-context"] = func() {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		defer stop()
		begin("other")
		<-ctx.Done()
	}
	scenes["slow-producer"] = func() {
		park("other", func() { time.Sleep(time.Hour); results <- "late" })
		begin("other")
		println(<-results)
	}
	scenes["deadline"] = func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		kept = append(kept, cancel)
		mu, reply := new(sync.Mutex), make(chan int)
		park("other", func() {
			mu.Lock()
			defer mu.Unlock()
			select {
			case <-reply:
			case <-ctx.Done():
			}
		})
		park("other", func() { mu.Lock(); mu.Unlock(); reply <- 1 })
	}
}
