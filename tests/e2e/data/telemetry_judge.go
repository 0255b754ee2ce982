// Lets x/telemetry's own code judge gocore. The test builds this inside a copy of that module.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"

	"golang.org/x/telemetry/internal/counter"
	"golang.org/x/telemetry/internal/crashmonitor"
	"golang.org/x/telemetry/internal/telemetry"
)

type box struct{ value int }

func open[T any](b *box) int { return b.value }

//go:noinline
func (b *box) peek() int { return open[string](b) + 1 }

func main() {
	switch os.Args[1] {
	case "crash":
		crashmonitor.WriteSentinel(os.Stderr)
		fmt.Println((*box)(nil).peek())
	case "name":
		traceback, _ := io.ReadAll(os.Stdin)
		name, err := crashmonitor.CounterName(traceback)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Print(counter.DecodeStack(name))
	case "decode":
		var report telemetry.Report
		decoder := json.NewDecoder(os.Stdin)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&report); err != nil {
			log.Fatal(err)
		}
		_ = json.NewEncoder(os.Stdout).Encode(report)
	}
}
