// Panicparse prints, as JSON, the goroutines that the panicparse library finds in the file that it is given.
package main

import (
	"encoding/json"
	"io"
	"log"
	"os"

	"github.com/maruel/panicparse/v2/stack"
)

func main() {
	file, err := os.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	snapshot, _, err := stack.ScanSnapshot(file, io.Discard, &stack.Opts{})
	if snapshot == nil || (err != nil && err != io.EOF) {
		log.Fatal("no traceback: ", err)
	}
	type goroutine struct {
		State string
		Calls []string
	}
	found := map[int]goroutine{}
	for _, g := range snapshot.Goroutines {
		entry := goroutine{State: g.State}
		for _, call := range g.Stack.Calls {
			entry.Calls = append(entry.Calls, call.Func.Complete)
		}
		found[g.ID] = entry
	}
	if err := json.NewEncoder(os.Stdout).Encode(found); err != nil {
		log.Fatal(err)
	}
}
