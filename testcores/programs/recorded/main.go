// Recorded samples and traces itself, and then dies.
//
//	recorded profiles    prints its own four profiles as "NAME BASE64" lines
//	recorded start N     runs N jobs under trace.Start
//	recorded span        under trace.Start, ends a task and its regions a generation after their start
//	recorded flight N    does so three times under a flight recorder, and prints the trace of the first two
//	recorded long TEXT   panics with TEXT a hundred times over, under that label
//	recorded busy-start, recorded busy-flight    die while many goroutines are at work
package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"runtime/trace"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

var (
	never = make(chan struct{})
	kept  [][]byte
	ids   = struct{ Small, Large, Least int64 }{1<<53 - 1, 1<<53 + 1, -1 << 63}
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func show(name string, data []byte) {
	fmt.Println(name, base64.StdEncoding.EncodeToString(data))
}

func wait() { <-never }

//go:noinline
func serve(route string, id int) {
	labels := pprof.Labels("route", route, "zone é", "\"\n\x01\x7f\xff\U0001f600")
	pprof.Do(context.Background(), labels, func(context.Context) { wait() })
}

//go:noinline
func hold[T any](value T, pair [2]int16) T {
	wait()
	return value
}

type waiter struct{ name string }

func (waiter) park() { wait() }

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		wait()
	}
	return descend(depth-1) + 1
}

// settle returns once all other goroutines have stopped in wait.
func settle() {
	stacks := make([]byte, 1<<20)
	for {
		text := stacks[:runtime.Stack(stacks, true)]
		if bytes.Count(text, []byte("[chan receive")) == runtime.NumGoroutine()-1 {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

func park() {
	for i := 0; i < 7; i++ {
		go serve([]string{"/quote", "/secret-route"}[i%2], i)
	}
	var parker interface{ park() } = &waiter{"a"}
	go parker.park()
	go hold("text", [2]int16{1, 2})
	go descend(300)
	settle()
}

func buffer(size int) []byte { return make([]byte, size) }

//go:noinline
func allocate() {
	for i := 0; i < 20000; i++ {
		if b := buffer(64 << (i % 6)); i%3 == 0 {
			kept = append(kept, b)
		}
	}
}

//go:noinline
func contend(mu *sync.Mutex, done *sync.WaitGroup) {
	defer done.Done()
	for i := 0; i < 10; i++ {
		mu.Lock()
		time.Sleep(100 * time.Microsecond)
		mu.Unlock()
	}
}

func profiles() {
	runtime.SetBlockProfileRate(1000)
	runtime.SetMutexProfileFraction(2)
	allocate()
	var mu sync.Mutex
	var done sync.WaitGroup
	for i := 0; i < 4; i++ {
		done.Add(1)
		go contend(&mu, &done)
	}
	done.Wait()
	park()
	runtime.GC()
	for _, name := range []string{"goroutine", "allocs", "block", "mutex"} {
		var out bytes.Buffer
		must(pprof.Lookup(name).WriteTo(&out, 0))
		show(name, out.Bytes())
	}
}

func note(ctx context.Context, text string) { trace.Log(ctx, "job", text) } // LOG

//go:noinline
func work(round string, jobs int) {
	ctx, task := trace.NewTask(context.Background(), round)
	defer task.End()
	results := make(chan int)
	for i := 0; i < jobs; i++ {
		go func(i int) {
			trace.WithRegion(ctx, "step", func() { note(ctx, round+strconv.Itoa(i)) })
			results <- i
		}(i)
		<-results
	}
}

//go:noinline
func long(text string) {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("text", text)))
	kept = append(kept, []byte(text))
	panic(text)
}

// span logs so much that the buffer with the regions' names is written out, and then used again.
func span() {
	ctx, task := trace.NewTask(context.Background(), "request")
	defer task.End()
	defer trace.StartRegion(ctx, "serve").End()
	defer trace.StartRegion(ctx, "query").End()
	for i := 0; i < 100; i++ {
		trace.Log(ctx, "filler", strings.Repeat("x", 1000))
		time.Sleep(time.Millisecond)
	}
	time.Sleep(1200 * time.Millisecond)
}

// churn makes events of most kinds, for ever.
func churn() {
	for i := 0; i < 4; i++ {
		go func() {
			for {
				work("busy", 50)
				os.Stat("/")
				time.Sleep(time.Microsecond)
			}
		}()
	}
	go func() {
		for {
			runtime.GC()
			time.Sleep(5 * time.Millisecond)
		}
	}()
}

func main() {
	runtime.MemProfileRate = 4096
	debug.SetGCPercent(-1) // a collection would publish later samples
	mode, jobs := os.Args[1], 0
	if len(os.Args) > 2 {
		jobs, _ = strconv.Atoi(os.Args[2])
	}
	switch mode {
	case "profiles":
		profiles()
	case "long":
		runtime.GC()
		fmt.Println(ids)
		long(strings.Repeat(os.Args[2], 100))
	case "start":
		park()
		must(trace.Start(io.Discard))
		work("last", jobs)
	case "span":
		runtime.GOMAXPROCS(1)
		must(trace.Start(io.Discard))
		span()
	case "flight":
		park()
		snapshot := record()
		work("first", jobs)
		snapshot()
		work("second", jobs)
		show("trace", snapshot())
		work("last", jobs)
	case "busy-start", "busy-flight":
		if mode == "busy-start" {
			must(trace.Start(io.Discard))
		} else {
			record()
		}
		churn()
		time.Sleep(30 * time.Millisecond)
	}
	note(context.Background(), "dying \"now\"\t\u00a0é\xff\U000e0001")
	if os.Getenv("ABORT") != "" { // unlike a panic, a signal leaves the generation unfinished
		must(syscall.Kill(os.Getpid(), syscall.SIGABRT))
		time.Sleep(time.Hour)
	}
	panic("secret-panic\ngoroutine 99 [running]:")
}
