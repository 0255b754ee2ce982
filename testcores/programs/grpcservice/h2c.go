package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/h2c"
)

// Beside gRPC, a service often has x/net's own server and client of HTTP/2.
func plainHTTP2() {
	server := httptest.NewServer(h2c.NewHandler(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		arrived.Done()
		<-r.Context().Done()
	}), &http2.Server{}))
	dial := func(_ context.Context, network, address string, _ *tls.Config) (net.Conn, error) {
		return net.Dial(network, address)
	}
	client := &http.Client{Transport: &http2.Transport{AllowHTTP: true, DialTLSContext: dial}}
	arrived.Add(2)
	for i := 0; i < 2; i++ {
		fmt.Print("asked /plain/", i, "\n")
		go client.Get(fmt.Sprint(server.URL, "/plain/", i))
	}
}
