// Many objects of one type, for scripts. Its argument says how many.
package main

import (
	"os"
	"strconv"
	"sync/atomic"
)

type Quote struct {
	Tenant string
	Serial int
	Body   []byte
	Next   *Quote
}

// Source has a field named as generated code does.
type Source struct{ Type_ string }

var (
	source   Source
	bySerial = map[int]*Quote{}
	quotes   []*Quote
	balance  atomic.Int64
	ready    atomic.Bool
)

//go:noinline
func price(tenant string, quote *Quote) {
	for quote.Tenant == tenant {
		quote = quote.Next
		os.Setenv("TENANT", tenant)
	}
}

func main() {
	n, _ := strconv.Atoi(os.Args[1])
	tenants := []string{"acme", "acme", "acme", "acme", "zeta", "zeta", "zeta", "eu-7", "eu-7", "solo"}
	for i := 0; i < n; i++ {
		quotes = append(quotes, &Quote{Tenant: tenants[i%len(tenants)], Serial: i})
	}
	for i := 0; i < n; i += 4 {
		bySerial[i] = quotes[i]
	}
	source.Type_ = "feed"
	quotes[7].Body = make([]byte, 1<<20)
	copy(quotes[7].Body, "%PDF")
	balance.Store(-5)
	ready.Store(n < 0)
	price("acme", quotes[0])
}
