// Command natsserver runs the NATS server, with JetStream and clients, on loopback. It prints "ready"
// and waits for a signal: with every client silent, or with the argument "busy" under full load.
// When idle it first collects garbage and prints some of its MemStats as "Name value" lines.
package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	clients  = 8
	batch    = 50
	messages = 2000 // per client, before the server counts as warm
)

func start() *server.Server {
	s, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true,
		JetStream: true, StoreDir: ".", PingInterval: time.Hour, DisableShortFirstPing: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	s.Start()
	if !s.ReadyForConnections(5 * time.Minute) {
		log.Fatal("the server did not start")
	}
	return s
}

// request publishes n copies of a message and waits for JetStream's answer to each.
func request(conn *bufio.ReadWriter, subject, inbox, payload string, n int) {
	message := fmt.Sprintf("PUB %s %s %d\r\n%s\r\n", subject, inbox, len(payload), payload)
	conn.WriteString(strings.Repeat(message, n))
	conn.Flush()
	for n > 0 {
		line, err := conn.ReadString('\n')
		if err != nil || strings.Contains(line, `"error"`) {
			log.Fatal(line, err)
		}
		if strings.HasPrefix(line, "MSG ") {
			n--
		}
	}
}

func client(address string, id int, busy bool, warm chan<- bool) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		log.Fatal(err)
	}
	stream, inbox := fmt.Sprint("orders", id), fmt.Sprint("inbox", id)
	buffered := bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn))
	fmt.Fprintf(buffered, "CONNECT {\"verbose\":false}\r\nSUB %s 1\r\n", inbox)
	config := fmt.Sprintf(`{"name":%q,"storage":"memory","max_msgs":%d}`, stream, messages)
	request(buffered, "$JS.API.STREAM.CREATE."+stream, inbox, config, 1)
	for sent := batch; busy || sent <= messages; sent += batch {
		request(buffered, stream, inbox, strings.Repeat("x", 256), batch)
		if sent == messages {
			warm <- true
		}
	}
	io.Copy(io.Discard, buffered)
}

func printMemStats() {
	debug.SetGCPercent(-1)
	runtime.GC()
	runtime.GC() // the second empties the pools
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	fmt.Printf("HeapAlloc %d\nHeapObjects %d\nHeapInuse %d\nMallocs %d\nNumGC %d\n",
		m.HeapAlloc, m.HeapObjects, m.HeapInuse, m.Mallocs, m.NumGC)
}

func main() {
	busy := len(os.Args) > 1 && os.Args[1] == "busy"
	s := start()
	warm := make(chan bool)
	for id := 0; id < clients; id++ {
		go client(s.Addr().String(), id, busy, warm)
	}
	for range clients {
		<-warm
	}
	if !busy {
		printMemStats()
	}
	fmt.Println("ready")
	s.WaitForShutdown()
}
