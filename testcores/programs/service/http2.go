package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"time"
)

func endless(w http.ResponseWriter, r *http.Request) {
	io.WriteString(w, "first of many")
	w.(http.Flusher).Flush()
	<-r.Context().Done()
}

// Three responses are lost, one is kept and one is being read, all on one connection.
func streams() {
	server := serve(endless, true)
	for i := 0; i < 3; i++ {
		careless(server.Client(), server.URL+"/lost")
	}
	response, _ := server.Client().Get(server.URL + "/kept")
	go func() {
		defer response.Body.Close()
		time.Sleep(time.Hour)
	}()
	go careful(server.Client(), server.URL+"/read")
	settle("transportResponseBody.Read", 1)
}

// No collection sees a handler wait. The second server's connection is busy to the end, but it has a WriteTimeout.
func ages() {
	quiet := serve(stall, true)
	busy := httptest.NewUnstartedServer(http.HandlerFunc(stall))
	busy.EnableHTTP2, busy.Config.WriteTimeout = true, time.Hour
	busy.StartTLS()
	get(busy.Client(), busy.URL, "/quick")
	runtime.GC()
	start := time.Now()
	send(quiet, "/quiet/%d", 1)
	send(busy, "/busy/%d", 1)
	time.Sleep(2 * time.Second)
	get(busy.Client(), busy.URL, "/quick")
	beforeEnd = func() { println("oldest", time.Since(start)) }
}

// strictly is set where the release can do it.
var strictly func(*httptest.Server, int) *http.Client

// The server allows two streams, and the client waits for one rather than dial again.
func strict() {
	server := httptest.NewUnstartedServer(http.HandlerFunc(endless))
	client := strictly(server, 2)
	careless(client, server.URL+"/lost")
	careless(client, server.URL+"/lost")
	go careful(client, server.URL+"/next")
	settle("awaitOpenSlotForStreamLocked", 1)
}
