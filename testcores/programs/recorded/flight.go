//go:build go1.25

package main

import (
	"bytes"
	"runtime/trace"
	"time"
)

// record starts a flight recorder. What it returns ends the generation and gives the trace so far.
func record() func() []byte {
	recorder := trace.NewFlightRecorder(trace.FlightRecorderConfig{MinAge: time.Hour, MaxBytes: 64 << 20})
	must(recorder.Start())
	return func() []byte {
		var out bytes.Buffer
		_, err := recorder.WriteTo(&out)
		must(err)
		return out.Bytes()
	}
}
