// Plants $SECRET wherever a report could pick it up, as text and as a number, and then dies as its
// first argument says. The secret is in neither the source nor the binary.
package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"strconv"
	"sync"
	"time"
	"unsafe"
)

type account struct {
	mu    sync.Mutex
	token string
	notes []byte
	next  *account
}

type denied struct{ Token string }

func (d *denied) Error() string { return "denied: " + d.Token }

var (
	secret   string
	number   uint64
	byName   = map[string]*account{}
	byNumber = map[uint64]*account{}
	queue    = make(chan string, 1)
	numbers  = make(chan uint64, 1)
	queues   = map[string]chan string{}
	sink     uint64
)

func lockBoth(a, b *account, started *sync.WaitGroup) {
	a.mu.Lock()
	defer a.mu.Unlock()
	started.Done()
	started.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
}

func nameThread(name string, named chan<- bool) {
	runtime.LockOSThread()
	_ = os.WriteFile("/proc/thread-self/comm", []byte(name), 0)
	named <- true
	time.Sleep(time.Hour)
}

func plant() {
	a := &account{token: secret, notes: make([]byte, 1<<20)}
	b := &account{token: secret, notes: make([]byte, 1<<20)}
	byName[secret], byNumber[number], queues[secret] = a, b, make(chan string)
	queue <- secret
	numbers <- number
	var started sync.WaitGroup
	started.Add(2)
	go lockBoth(a, b, &started)
	go lockBoth(b, a, &started)
	go func() { queue <- secret }()
	go func() { numbers <- number }()
	go func(c chan string) { c <- secret }(queues[secret])
	go func() { make(chan string) <- secret }()
	ctx, cancel := context.WithCancelCause(context.WithValue(context.Background(), &secret, secret))
	go func() { <-ctx.Done(); cancel(errors.New(secret)) }()
	named := make(chan bool)
	go nameThread(secret, named)
	<-named
	for parked("sync.Mutex.Lock") < 2 || parked("chan send") < 4 {
		time.Sleep(time.Millisecond)
	}
}

func parked(reason string) int {
	stacks := make([]byte, 1<<16)
	return bytes.Count(stacks[:runtime.Stack(stacks, true)], []byte(" ["+reason))
}

//go:noinline
func die(how, token string, word uint64) {
	switch how {
	case "text":
		panic("bad token " + token)
	case "error":
		panic(fmt.Errorf("runtime error: %w", &denied{token}))
	case "number":
		panic(word)
	case "chain":
		defer func() { panic(&denied{fmt.Sprint(recover())}) }()
		panic(token)
	case "index":
		sink = uint64(token[word])
	case "pointer":
		sink = *(*uint64)(unsafe.Pointer(uintptr(word >> 24)))
	case "nil":
		sink = uint64(len(byName[token].next.token))
	case "fatal":
		println("fatal error: " + token)
		print(token + " ")
		new(sync.Mutex).Unlock()
	case "hang":
		fmt.Println("ready")
		time.Sleep(time.Hour)
	}
	runtime.KeepAlive(token)
	sink += word
}

func main() {
	secret = os.Getenv("SECRET")
	if unquoted, err := strconv.Unquote(secret); err == nil {
		secret = unquoted
	}
	number = binary.BigEndian.Uint64([]byte(secret))
	pprof.Do(context.Background(), pprof.Labels("token", secret, secret, "key"), func(context.Context) {
		plant()
		die(os.Args[1], secret, number)
	})
}
