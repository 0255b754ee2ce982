// Maps its own file as code many times, which a core cannot tell from as many plugins.
package main

import (
	"os"
	"strconv"
	"syscall"
)

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		os.Exit(1)
	}
	for i := 0; i < count; i++ {
		if _, err := syscall.Mmap(int(self.Fd()), 0, 4<<20, syscall.PROT_READ|syscall.PROT_EXEC, syscall.MAP_PRIVATE); err != nil {
			os.Exit(1)
		}
	}
	panic("mapped")
}
