package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"net/http"
	"strings"
	"time"
)

// fake is a driver and all of its parts. A statement with SLEEP in it takes an hour.
type fake struct{}

func (f fake) Connect(context.Context) (driver.Conn, error) { return &f, nil }
func (fake) Driver() driver.Driver                          { return nil }
func (fake) Prepare(string) (driver.Stmt, error)            { return nil, driver.ErrSkip }
func (f fake) Begin() (driver.Tx, error)                    { return f, nil }
func (fake) Close() error                                   { return nil }
func (fake) Commit() error                                  { return nil }
func (fake) Rollback() error                                { return nil }
func (fake) Columns() []string                              { return []string{"a"} }
func (fake) Next([]driver.Value) error                      { return nil }
func (f fake) Query(query string, _ []driver.Value) (driver.Rows, error) {
	if strings.Contains(query, "SLEEP") {
		time.Sleep(time.Hour)
	}
	return f, nil
}

func open(max int) *sql.DB {
	db := sql.OpenDB(fake{})
	db.SetMaxOpenConns(max)
	return db
}

var leaked, nested, busy, single *sql.DB

func twice() {
	tx, _ := nested.Begin()
	defer tx.Rollback()
	arrived.Done()
	arrived.Wait()
	nested.Query("SELECT inner")
}

func pools() {
	leaked, nested, busy, single = open(3), open(2), open(1), open(0)
	for i := 0; i < 3; i++ {
		leaked.Query("SELECT forgotten")
	}
	send(serve(func(w http.ResponseWriter, r *http.Request) {
		done := make(chan struct{})
		go func(ctx context.Context) {
			leaked.QueryContext(ctx, "SELECT id FROM "+r.URL.Path[1:])
			close(done)
		}(r.Context())
		arrived.Done()
		<-done
	}, false), "/orders?page=%d", 4)

	arrived.Add(2)
	go twice()
	go twice()

	go busy.Query("SELECT SLEEP(3600)")
	settle("main.fake.Query", 1)
	go busy.Query("SELECT next")

	go func() {
		conn, _ := single.Conn(context.Background())
		conn.QueryContext(context.Background(), "SELECT open")
		conn.Close()
	}()
	settle("database/sql.(*DB).conn(", 7)
	settle("database/sql.(*Conn).close(", 1)
}

// From Go 1.21, Rows that were scanned into RawBytes stay locked until their next call, so Commit cannot close them.
func commit() {
	single = open(0)
	go func() {
		tx, _ := single.Begin()
		rows, _ := tx.Query("SELECT raw")
		rows.Next()
		rows.Scan(new(sql.RawBytes))
		tx.Commit()
	}()
	settle("database/sql.(*Tx).Commit(", 1)
}

type shop struct {
	name   string
	orders *store
	client *http.Client
}

type store struct{ replica, primary *sql.DB }

func (s *shop) order(http.ResponseWriter, *http.Request) {
	arrived.Done()
	s.orders.primary.Query("SELECT next")
}

// No global leads to the pools, and the handler has no more use for its receiver.
func owned() {
	s := &shop{"shop", &store{open(5), open(1)}, &http.Client{Transport: &http.Transport{MaxConnsPerHost: 1}}}
	s.orders.primary.Query("SELECT forgotten")
	send(serve(s.order, false), "/order/%d", 2)
	server := serve(endless, false)
	careless(s.client, server.URL)
	go careful(s.client, server.URL)
	settle("database/sql.(*DB).conn(", 2)
	settle("net/http.(*Transport).getConn(", 1)
}
