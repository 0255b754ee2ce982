package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
)

// stalled is a database that never answers.
type stalled struct{}

func (stalled) Open(string) (driver.Conn, error) { return stalled{}, nil }
func (stalled) Close() error                     { return nil }
func (stalled) Begin() (driver.Tx, error)        { return nil, errors.New("no transactions") }

func (stalled) Prepare(string) (driver.Stmt, error) {
	<-never
	return nil, errors.New("no statements")
}

type key string

// Both ends of each request are here. Half of the handlers query a pool that has room for half of them.
func requests(count int) {
	sql.Register("stalled", stalled{})
	db, err := sql.Open("stalled", "")
	check(err)
	db.SetMaxOpenConns(count/4 + 1)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	go http.Serve(listener, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		ctx := context.WithValue(r.Context(), key("path"), r.URL.Path)
		started.Done()
		if strings.HasPrefix(r.URL.Path, "/0/") {
			db.QueryContext(ctx, "SELECT id FROM orders")
		}
		<-ctx.Done()
	}))
	client := &http.Client{Transport: &http.Transport{}} // never a proxy
	for i := 0; i < count; i++ {
		url := fmt.Sprintf("http://%s/%d/item/%d", listener.Addr(), i%2, i)
		start(func() {
			_, err := client.Get(url)
			check(err)
		})
		if i%100 == 0 {
			started.Wait() // or the listener's queue overflows
		}
	}
}
