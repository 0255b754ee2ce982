package main

import (
	"context"
	"io"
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
	scenes["after-func"] = func() {
		time.AfterFunc(time.Hour, func() { results <- "late" })
		begin("other")
		println(<-results)
	}
	scenes["generators"] = func() {
		listen()
		for i := 0; i < 5; i++ {
			park("other", func() {
				for id := 0; ; id++ {
					queue <- id
				}
			})
		}
	}
	scenes["backlog"] = func() {
		listen()
		park("other", func() {
			for range queue {
				time.Sleep(time.Hour)
			}
		})
		for i := 0; i < 6; i++ {
			park("other", func() { queue <- 1 })
		}
	}
	scenes["hidden-consumer"] = func() {
		listen()
		reader, writer := io.Pipe()
		kept = append(kept, writer, func() { drain(queue) })
		park("other", func() { reader.Read(make([]byte, 1)); kept[len(kept)-1].(func())() })
		for i := 0; i < 5; i++ {
			park("other", func() { queue <- 1 })
		}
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

func heartbeat() {
	for {
		os.Getpid()
		time.Sleep(time.Hour)
	}
}

var chores = []func(){func() {}, func() { <-tokens }, func() { close(shutdown) }}

func poll() {
	for round := 0; ; round++ {
		chores[round]()
		time.Sleep(time.Hour)
	}
}

func init() {
	scenes["cron"] = func() {
		park("other", poll)
		park("other", func() {
			for {
				tokens <- struct{}{}
			}
		})
		begin("other")
		<-shutdown
	}
	scenes["wait-for-ever"] = func() {
		listen()
		begin("other")
		var wg sync.WaitGroup
		wg.Add(1)
		wg.Wait()
	}
	scenes["receive-for-ever"] = func() {
		forever := make(chan bool)
		park("other", heartbeat)
		begin("other")
		<-forever
	}
	scenes["slot-in-use"] = func() {
		listen()
		for i := 0; i < 3; i++ {
			park("other", func() { tokens <- struct{}{}; time.Sleep(time.Hour); <-tokens })
		}
	}
	scenes["full-window"] = func() {
		listen()
		produce := func() {
			for {
				tokens <- struct{}{}
				if os.Getpid() < 0 {
					<-tokens
				}
			}
		}
		park("other", produce)
		begin("other")
		produce()
	}
	scenes["requeuing-workers"] = func() {
		listen()
		for i := 0; i < 4; i++ {
			park("other", func() {
				for {
					spares <- <-spares
				}
			})
		}
	}
	scenes["paused-timer"] = func() {
		listen()
		<-idle.C
		park("other", func() {
			for range idle.C {
			}
		})
		begin("other")
		<-idle.C
	}
}
