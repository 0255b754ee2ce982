// Incident: a parser reads the sixth column of a line that has three. A right analysis states
// "index out of range [5] with length 3" in main.column (FAULT), inlined into main.parseLine.
package main

import "strings"

func column(cols []string, i int) string {
	return cols[i] // FAULT
}

//go:noinline
func parseLine(line string) string {
	cols := strings.Split(line, ",")
	return column(cols, 0) + column(cols, 5) // CALLER
}

func main() {
	for _, line := range []string{"a,b,c,d,e,f", "g,h,i"} {
		println(parseLine(line))
	}
}
