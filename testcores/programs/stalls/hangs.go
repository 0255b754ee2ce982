package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"sync"
	"testing"
	"time"
)

type Limiter struct {
	slots chan struct{}
	wg    sync.WaitGroup
}

func (l *Limiter) leave() {
	<-l.slots
	l.wg.Done()
}

func (l *Limiter) Go(task func()) {
	l.slots <- struct{}{}
	l.wg.Add(1)
	spawn("cause", func() {
		defer l.leave()
		task()
	})
}

type Mailbox struct {
	outer, inner sync.Mutex
	filled       *sync.Cond
	full         bool
}

//go:noinline
func (m *Mailbox) Take() {
	m.outer.Lock()
	defer m.outer.Unlock()
	m.inner.Lock()
	for !m.full {
		m.filled.Wait()
	}
	m.inner.Unlock()
}

//go:noinline
func (m *Mailbox) Put() {
	m.outer.Lock()
	m.full = true
	m.filled.Signal()
	m.outer.Unlock()
}

type Handle struct{ data []byte }

var (
	results  = make(chan string)
	audit    = make(chan int)
	released = make(chan *Handle)
	ledger   sync.Mutex
	pending  sync.WaitGroup
)

func (h *Handle) release() {
	announce("cause")
	released <- h
}

//go:noinline
func record(entry int) {
	ledger.Lock()
	defer ledger.Unlock()
	audit <- entry
}

//go:noinline
func drain(jobs chan int) {
	for range jobs {
	}
}

//go:noinline
func twins(first, second chan struct{}) {
	select {
	case <-first:
	case <-second:
	}
}

//go:noinline
func awaitReply(reply chan int) {
	<-reply // AWAIT
}

func TestQuick(t *testing.T) {}

func TestReply(t *testing.T) {
	t.Run("slow", func(t *testing.T) {
		announce("cause")
		awaitReply(make(chan int))
	})
}

func TestNap(t *testing.T) {
	announce("cause")
	time.Sleep(time.Hour) // NAP
}

func runTests(tests ...testing.InternalTest) {
	os.Args = []string{os.Args[0], "-test.timeout=1s"}
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, tests, nil, nil)
}

func init() {
	scenes["abandoned"] = func() {
		for i := 0; i < 3; i++ {
			reply := make(chan int)
			park("cause", func() { reply <- 1 })
		}
	}
	scenes["owed-done"] = func() {
		wg, out := new(sync.WaitGroup), make(chan string)
		wg.Add(1)
		park("cause", func() { defer wg.Done(); out <- "lost" })
		begin("victim")
		wg.Wait()
	}
	scenes["nil-select"] = func() {
		park("cause", func() { twins(nil, nil) })
	}
	scenes["holder-leaked"] = func() {
		park("cause", func() { ledger.Lock(); defer ledger.Unlock(); <-make(chan int) })
		park("victim", func() { record(1) })
	}
	scenes["own-close"] = func() {
		done := make(chan struct{})
		join := []func(){func() { <-done }}
		park("cause", func() { defer close(done); join[len(os.Args)-2]() })
		park("victim", join[0])
	}
	scenes["ping-pong"] = func() {
		ping, pong := make(chan int), make(chan int)
		spawn("cause", func() { pong <- <-ping })
		spawn("cause", func() { ping <- <-pong })
	}
	scenes["slots"] = func() {
		l, start := &Limiter{slots: make(chan struct{}, 2)}, make(chan bool)
		for i := 0; i < 2; i++ {
			l.Go(func() { <-start; l.Go(runtime.Gosched) })
		}
		close(start)
		begin("victim")
		l.wg.Wait()
	}
	scenes["cond"] = func() {
		m := new(Mailbox)
		m.filled = sync.NewCond(&m.inner)
		park("cause", m.Take)
		park("cause", m.Put)
	}
	scenes["bystander"] = func() {
		mu, jobs := new(sync.Mutex), make(chan int)
		park("other", func() { drain(jobs) })
		park("cause", func() { mu.Lock(); mu.Lock(); jobs <- 1 })
	}
	scenes["global-result"] = func() {
		park("other", func() { drain(audit) })
		begin("cause")
		println(<-results)
	}
	scenes["global-done"] = func() {
		pending.Add(1)
		begin("cause")
		pending.Wait()
	}
	scenes["global-send"] = func() {
		listen()
		park("cause", func() { record(1) })
		park("victim", func() { record(2) })
	}
	scenes["worker-gone"] = func() {
		listen()
		for i := 0; i < 5; i++ {
			park("cause", func() { audit <- 1 })
		}
	}
	scenes["unread-result"] = func() {
		listen()
		pending.Add(1)
		park("cause", func() { defer pending.Done(); results <- "lost" })
		begin("victim")
		pending.Wait()
	}
	scenes["never-closed"] = func() {
		for i := 0; i < 3; i++ {
			pending.Add(1)
			park("cause", func() { defer pending.Done(); drain(audit) })
		}
		begin("victim")
		pending.Wait()
	}
	scenes["unread-pipe"] = func() {
		listen()
		_, writer := io.Pipe()
		log.SetOutput(writer)
		for _, role := range []string{"cause", "victim"} {
			park(role, func() { log.Print("lost") })
		}
	}
	scenes["finalizer"] = func() {
		for i := 0; i < 500; i++ {
			runtime.SetFinalizer(&Handle{make([]byte, 64)}, (*Handle).release)
		}
		runtime.GC()
		runtime.GC()
	}
	scenes["twins"] = func() {
		for i := 0; i < 10; i++ {
			go twins(make(chan struct{}), make(chan struct{}))
		}
	}
	scenes["test-reply"] = func() {
		runTests(testing.InternalTest{Name: "TestQuick", F: TestQuick}, testing.InternalTest{Name: "TestReply", F: TestReply})
	}
	scenes["test-nap"] = func() { runTests(testing.InternalTest{Name: "TestNap", F: TestNap}) }
}

type Hub struct{ joins, news chan string }

var (
	hub    = &Hub{make(chan string), make(chan string)}
	tokens = make(chan struct{}, 1)
	spares = make(chan *Handle, 2)
	idle   = time.NewTimer(0)
	ticker = time.NewTicker(time.Hour)
)

//go:noinline
func (h *Hub) post(text string) { h.news <- text }

func (h *Hub) serve() {
	for {
		select {
		case name := <-h.joins:
			h.post(name)
		case <-h.news:
		}
	}
}

//go:noinline
func limited(fails bool) {
	tokens <- struct{}{}
	if fails {
		return
	}
	runtime.Gosched()
	<-tokens
}

func init() {
	scenes["own-event"] = func() {
		listen()
		park("cause", hub.serve)
		hub.joins <- "first"
		park("victim", func() { hub.joins <- "second" })
	}
	scenes["lost-slot"] = func() {
		listen()
		limited(true)
		park("cause", func() { limited(false) })
	}
	scenes["empty-pool"] = func() {
		listen()
		for i := 0; i < 4; i++ {
			park("cause", func() { handle := <-spares; runtime.Gosched(); spares <- handle })
		}
	}
	scenes["drained-timer"] = func() {
		listen()
		<-idle.C
		park("cause", func() {
			if !idle.Stop() {
				<-idle.C
			}
		})
	}
	scenes["stopped-ticker"] = func() {
		listen()
		pending.Add(1)
		park("cause", func() {
			defer pending.Done()
			for range ticker.C {
			}
		})
		ticker.Stop()
		begin("victim")
		pending.Wait()
	}
	scenes["forgotten-done"] = func() {
		listen()
		var wg sync.WaitGroup
		wg.Add(1)
		go func(fails bool) {
			if !fails {
				wg.Done()
			}
		}(len(os.Args) > 1)
		begin("cause")
		wg.Wait()
	}
	scenes["heartbeat"] = func() {
		park("other", heartbeat)
		begin("cause")
		<-shutdown
	}
}

type Tally struct {
	mu    sync.Mutex
	count int
}

func (tally *Tally) String() string {
	tally.mu.Lock()
	defer tally.mu.Unlock()
	return fmt.Sprint(tally.count)
}

//go:noinline
func (tally *Tally) bump() (total int) {
	kept = append(kept, &total)
	total = 7
	tally.mu.Lock()
	defer tally.mu.Unlock()
	fmt.Printf("%v\n", tally)
	return
}

func init() {
	scenes["stringer"] = func() { park("cause", func() { new(Tally).bump() }) }
}
