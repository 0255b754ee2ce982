//go:build go1.26

package main

import (
	"net/http"
	"net/http/httptest"
)

func init() {
	strictly = func(server *httptest.Server, streams int) *http.Client {
		server.EnableHTTP2, server.Config.HTTP2 = true, &http.HTTP2Config{MaxConcurrentStreams: streams}
		server.StartTLS()
		server.Client().Transport.(*http.Transport).HTTP2 = &http.HTTP2Config{StrictMaxConcurrentRequests: true}
		return server.Client()
	}
}
