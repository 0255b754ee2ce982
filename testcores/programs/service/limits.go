package main

import (
	"context"
	"fmt"
	"math/big"
	"net/http"
	"strings"
)

var large struct {
	Fits, Beyond *big.Int
	Wide, Deep   context.Context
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

	server := serve(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/deep" {
			stall(w, r)
			return
		}
		descend(100, func() { middle(r.Context(), func() { descend(300, func() { arrived.Done(); <-never }) }) })
	}, false)
	request, _ := http.NewRequest("GET", server.URL+"/headers?"+strings.Repeat(":", 60000)+"@", nil)
	request.Header.Set("X-Tenant", "acme")
	for i := 0; i < 257; i++ {
		request.Header.Set(fmt.Sprint("X-", i), "")
	}
	arrived.Add(2)
	go server.Client().Do(request)
	go get(server.Client(), server.URL, "/deep")
	arrived.Wait()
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
	lostRows()
}

var table []*link

// And more words.
func wideTable() {
	table = make([]*link, 1<<20+1)
	lostRows()
}

func lostRows() {
	leaked = open(1)
	leaked.Query("SELECT forgotten")
	go leaked.Query("SELECT next")
	settle("database/sql.(*DB).conn(", 1)
}
