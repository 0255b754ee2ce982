//go:build go1.25

package main

import "runtime/trace"

func init() {
	kept = append(kept, trace.Start, trace.Stop, trace.NewFlightRecorder, (*trace.FlightRecorder).Start,
		(*trace.FlightRecorder).Stop)
}
