package main

import (
	"context"
	"io"
	"log"
	"os"
	"os/signal"
	"sync"
	"time"
)

// Waits that periodic work is going to end in a way that its frames do not show, and hangs beside
// periodic work that cannot end them.

type Flusher interface{ flushNow() }

type auditFlusher struct{}

func (auditFlusher) flushNow() { <-audit }

var (
	subscribers = map[string]chan string{}
	registry    sync.Map
	flushers    = []Flusher{auditFlusher{}}
	callbacks   = []func(){func() { <-audit }, func() { results <- "late" }}
)

//go:noinline
func publishAll() {
	for _, subscriber := range subscribers {
		subscriber <- "news"
	}
}

func runCallbacks() {
	for _, callback := range callbacks {
		callback()
	}
}

// chatter starts work that uses only channels of its own.
func chatter() {
	ctx, cancel := context.WithCancel(context.Background())
	kept = append(kept, cancel)
	samples := make(chan int)
	park("other", func() {
		clock := time.NewTicker(time.Hour)
		defer clock.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-clock.C:
				samples <- 1
			}
		}
	})
	park("other", func() {
		for {
			time.Sleep(time.Hour)
			<-samples
		}
	})
}

func init() {
	scenes["subscriber"] = func() {
		news := make(chan string, 1)
		subscribers["main"] = news
		park("other", func() {
			for range time.Tick(time.Hour) {
				publishAll()
			}
		})
		begin("other")
		println(<-news)
	}
	scenes["registered"] = func() {
		news := make(chan string)
		registry.Store("main", news)
		park("other", func() {
			for range time.Tick(time.Hour) {
				registry.Range(func(_, value interface{}) bool { value.(chan string) <- "news"; return true })
			}
		})
		begin("other")
		println(<-news)
	}
	scenes["debounced"] = func() {
		time.AfterFunc(time.Hour, runCallbacks)
		begin("other")
		println(<-results)
	}
	scenes["batched"] = func() {
		park("other", func() {
			for range time.Tick(time.Hour) {
				flushers[0].flushNow()
			}
		})
		begin("other")
		for {
			audit <- 1
		}
	}
	scenes["admitted"] = func() {
		listen()
		park("other", func() {
			for range time.Tick(time.Hour) {
				go flushers[0].flushNow()
			}
		})
		for i := 0; i < 5; i++ {
			park("other", func() { audit <- 1 })
		}
	}
	scenes["polled"] = func() {
		news := make(chan string)
		subscribers["main"] = news
		park("other", func() {
			for {
				time.Sleep(time.Hour)
				for _, subscriber := range subscribers {
					subscriber <- "line"
				}
			}
		})
		begin("other")
		for range news {
		}
	}
	scenes["in-order"] = func() {
		parts := []chan int{make(chan int), make(chan int), make(chan int)}
		kept = append(kept, parts)
		park("other", func() { time.Sleep(time.Hour); parts[0] <- 0 })
		park("other", func() { parts[1] <- 1 })
		park("other", func() { parts[2] <- 2 })
		begin("other")
		for _, part := range parts {
			<-part
		}
	}
	scenes["routed-reply"] = func() {
		input, output, _ := os.Pipe()
		kept = append(kept, output)
		subscribers["call"] = make(chan string)
		park("other", func() { input.Read(make([]byte, 1)); publishAll() })
		for i := 0; i < 2; i++ {
			park("other", func() { ledger.Lock(); defer ledger.Unlock(); <-subscribers["call"] })
		}
	}
	scenes["slow-pipe"] = func() {
		input, output, _ := os.Pipe()
		kept = append(kept, input)
		reader, writer := io.Pipe()
		log.SetOutput(writer)
		park("other", func() { io.Copy(output, reader) })
		for i := 0; i < 2; i++ {
			park("other", func() { log.Print(string(make([]byte, 2<<20))) })
		}
	}
	scenes["lone-generator"] = func() {
		park("other", func() {
			for id := 0; ; id++ {
				queue <- id
			}
		})
	}
	scenes["paused-ticker"] = func() {
		resume := make(chan os.Signal, 1)
		signal.Notify(resume, os.Interrupt)
		park("other", func() { <-resume; ticker.Reset(time.Hour) })
		pending.Add(1)
		park("other", func() {
			defer pending.Done()
			for range ticker.C {
			}
		})
		ticker.Stop()
		begin("other")
		pending.Wait()
	}
	scenes["no-result-in-chatter"] = func() {
		chatter()
		begin("cause")
		println(<-results)
	}
	scenes["no-worker-in-chatter"] = func() {
		chatter()
		for i := 0; i < 5; i++ {
			park("cause", func() { audit <- 1 })
		}
	}
}
