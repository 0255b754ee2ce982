// Lets x/telemetry's own code judge gocore. The test builds this inside a copy of that module.
package main

// static void fault(void) { *(volatile int *)8 = 1; }
import "C"

import (
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"

	"golang.org/x/telemetry/internal/counter"
	"golang.org/x/telemetry/internal/crashmonitor"
	"golang.org/x/telemetry/internal/telemetry"
)

type box struct{ value int }

func open[T any](b *box) int { return b.value }

//go:noinline
func (b *box) peek() int { return open[string](b) + 1 }

var kept []byte

//go:noinline
func descend(depth int) int { return inlined(depth) + 1 }

func inlined(depth int) int {
	if depth == 0 {
		panic("deep")
	}
	return descend(depth - 1)
}

func store(b *box) { b.value = 1 }

var scenes = map[string]func(){
	"nil":      func() { fmt.Println((*box)(nil).peek()) },
	"deep":     func() { descend(40) },
	"wrapper":  func() { go store(nil); select {} },
	"fatal":    func() { new(sync.Mutex).Unlock() },
	"overflow": func() { debug.SetMaxStack(1 << 16); descend(-1) },
	"memory": func() {
		_ = syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: 1 << 20, Max: 1 << 20})
		kept = make([]byte, 1<<30)
	},
	"c":      func() { C.fault() },
	"locked": func() { runtime.LockOSThread(); panic("locked") },
}

func main() {
	switch os.Args[1] {
	case "crash":
		crashmonitor.WriteSentinel(os.Stderr)
		scenes[os.Args[2]]()
	case "program":
		info, err := buildinfo.ReadFile(os.Args[2])
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(telemetry.ProgramInfo(info))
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
