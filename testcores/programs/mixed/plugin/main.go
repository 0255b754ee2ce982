// A plugin that leaves a goroutine waiting, and then reads through a nil pointer.
package main

type order struct{ id, total int }

var (
	current *order
	orders  = make(chan *order)
	Total   int
)

func Run() {
	started := make(chan bool)
	go func() {
		started <- true
		<-orders
	}()
	<-started
	Total = current.total // FAULT
}

func main() {}
