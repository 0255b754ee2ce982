// A server with 10,000 requests in flight or, given "none", as many goroutines and contexts without any.
// Given "crash" after that, it panics.
package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
)

const count = 10000

type key string

var (
	arrived sync.WaitGroup
	kept    []io.Closer
)

func work(ctx context.Context, path string) {
	ctx = context.WithValue(ctx, key("path"), path)
	arrived.Done()
	<-ctx.Done()
}

func requests() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	go http.Serve(listener, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { work(r.Context(), r.URL.Path) }))
	// The clients are a process of their own, which halves the descriptors that each needs.
	command := exec.Command(os.Args[0], "clients", listener.Addr().String())
	pipe, _ := command.StdinPipe()
	kept = append(kept, pipe)
	if err := command.Start(); err != nil {
		panic(err)
	}
}

func clients() {
	for i := 0; i < count; i++ {
		conn, err := net.Dial("tcp", os.Args[2])
		if err != nil {
			panic(err)
		}
		fmt.Fprintf(conn, "GET /item/%d HTTP/1.1\r\nHost: shop\r\n\r\n", i)
		kept = append(kept, conn)
	}
	io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

// A request has a second goroutine, which can end its context.
func none() {
	for i := 0; i < count; i++ {
		ctx, cancel := context.WithCancel(context.Background())
		go work(ctx, fmt.Sprint("/item/", i))
		go func() {
			defer cancel()
			time.Sleep(time.Hour)
		}()
	}
}

func main() {
	arrived.Add(count)
	map[string]func(){"http": requests, "none": none, "clients": clients}[os.Args[1]]()
	arrived.Wait()
	runtime.GC()
	if len(os.Args) > 2 {
		panic(os.Args[2])
	}
	syscall.Kill(os.Getpid(), syscall.SIGABRT)
	time.Sleep(time.Hour)
}
