// Incident: a write to a nil map panics; the deferred rollback recovers and panics itself, and so
// does the deferred cleanup. A right analysis states three panics, oldest first: "assignment to
// entry in nil map" (recovered, at FIRST), "rollback of tx 42 failed" (SECOND) and "close of
// closed channel" (THIRD).
package main

import "fmt"

type Tx struct {
	ID     int
	writes map[string]string
	done   chan struct{}
}

//go:noinline
func (tx *Tx) put(key, value string) {
	tx.writes[key] = value // FIRST
}

//go:noinline
func (tx *Tx) run() {
	defer func() {
		close(tx.done) // THIRD
	}()
	defer func() {
		if recover() != nil {
			close(tx.done)
			panic(fmt.Sprintf("rollback of tx %d failed", tx.ID)) // SECOND
		}
	}()
	tx.put("colour", "green")
}

func main() {
	tx := &Tx{ID: 42, done: make(chan struct{})}
	tx.run()
}
