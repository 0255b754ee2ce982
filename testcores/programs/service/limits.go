package main

import (
	"context"
	"database/sql"
	"fmt"
	"math/big"
	"net/http"
	"os"
	"strings"
)

var large struct {
	Fits, Beyond *big.Int
	Wide, Deep   context.Context
	List         *link
	Wrapped      error
}

// Past the limits on contexts, numbers, headers, frames and the search for holders.
func limits() {
	large.Fits = new(big.Int).Lsh(big.NewInt(1), 16383)
	large.Beyond = new(big.Int).Lsh(big.NewInt(1), 16384)
	large.Wide = context.Background()
	for i := 0; i < 17; i++ {
		large.Wide = context.WithValue(large.Wide, key(fmt.Sprint("k", i)), i)
	}
	large.Deep = context.WithValue(context.Background(), key("outer"), 1)
	for i := 0; i < 128; i++ {
		large.Deep = context.WithValue(large.Deep, key("inner"), i)
	}
	for i := 0; i < 1000; i++ {
		large.List = &link{large.List}
		large.Wrapped = &os.SyscallError{Syscall: "s", Err: large.Wrapped}
	}
	for i, pool := 0, &far; i < 9; i, pool = i+1, &(*pool).next {
		*pool = &owner{db: open(i + 1)}
	}

	server := serve(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/deep" {
			stall(w, r)
			return
		}
		go descendants(17)
		descend(100, func() { middle(r.Context(), func() { descend(300, func() { arrived.Done(); <-never }) }) })
	}, false)
	request, _ := http.NewRequest("GET", server.URL+"/headers?"+strings.Repeat(":", 65000)+"@"+strings.Repeat("x", 1000), nil)
	request.Header.Set("X-Tenant", "acme")
	for i := 0; i < 257; i++ {
		request.Header.Set(fmt.Sprint("X-", i), "")
	}
	arrived.Add(3)
	go server.Client().Do(request)
	go get(server.Client(), server.URL, "/deep")
	arrived.Wait()
}

type owner struct {
	db   *sql.DB
	next *owner
}

var far *owner

// Each starts the next, and has no context.
func descendants(count int) {
	if count > 1 {
		go descendants(count - 1)
	} else {
		arrived.Done()
	}
	<-never
}

//go:noinline
func descend(depth int, then func()) {
	if depth == 0 {
		then()
	} else {
		descend(depth-1, then)
	}
}

//go:noinline
func middle(ctx context.Context, then func()) {
	ctx = context.WithValue(ctx, key("middle"), 1)
	then()
	fmt.Println(ctx)
}

type link struct{ next *link }

var chain *link

// More objects than are searched lie between the globals and the answer.
func longChain() {
	for i := 0; i < 100001; i++ {
		chain = &link{chain}
	}
	lostRows(1)
}

var table []*link

// And more words.
func wideTable() {
	table = make([]*link, 1<<20+1)
	lostRows(1)
}

func manyConnections() { lostRows(1<<16 + 1) }

func lostRows(count int) {
	leaked = open(count)
	for i := 0; i < count; i++ {
		leaked.Query("SELECT forgotten")
	}
	go leaked.Query("SELECT next")
	settle("database/sql.(*DB).conn(", 1)
}

type order struct {
	id       int
	customer *customer
}

type customer struct{ address *[8]int }

var ballast []any

//go:noinline
func zip(o *order) int { return o.customer.address[5] }

// Only a search of the heap can tell which order it crashed on.
func lostArgument() {
	orders := make(chan *order)
	go func() {
		for o := range orders {
			println(zip(o))
		}
	}()
	orders <- &order{4711, new(customer)}
	<-never
}

func manySpans() {
	for i := 0; i < 4096; i++ {
		ballast = append(ballast, new([8192]byte))
	}
	lostArgument()
}

func manyOfOneSize() {
	valid := &customer{new([8]int)}
	for i := 0; i < 33*512; i++ {
		ballast = append(ballast, &order{i, valid})
	}
	lostArgument()
}
