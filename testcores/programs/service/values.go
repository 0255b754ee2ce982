package main

import (
	"bytes"
	"context"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
)

var shown struct {
	URL      *url.URL
	IP, IP6  net.IP
	Addr     netip.Addr
	Zoned    netip.Addr
	Mapped   netip.Addr
	Big      *big.Int
	Buffer   *bytes.Buffer
	Builder  *strings.Builder
	Header   http.Header
	Map      sync.Map
	Atomic   atomic.Value
	Reflect  reflect.Value
	Context  context.Context
	Endpoint *net.TCPAddr
}

// Each line is a field and what its String method gives.
func values() {
	shown.URL, _ = url.Parse("https://bob:pw@example.com:8443/a%20b/c?q=1#top")
	shown.IP, shown.IP6 = net.ParseIP("192.0.2.7"), net.ParseIP("2001:db8::1")
	shown.Addr, shown.Zoned = netip.MustParseAddr("192.0.2.8"), netip.MustParseAddr("fe80::1%eth0")
	shown.Mapped = netip.MustParseAddr("::ffff:192.0.2.9")
	shown.Big, _ = new(big.Int).SetString("-123456789012345678900000000000000000000000012345", 10)
	shown.Buffer, shown.Builder = bytes.NewBufferString("read, unread"), new(strings.Builder)
	shown.Buffer.Next(6)
	shown.Builder.WriteString("built")
	shown.Header = http.Header{"Accept": {"a", "b"}, "Host": {"h"}}
	for i := 0; i < 40; i++ {
		shown.Map.Store(i, fmt.Sprint("v", i))
	}
	shown.Map.Delete(3)
	shown.Atomic.Store("stored")
	shown.Reflect = reflect.ValueOf([]int{4, 5})
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), key("tenant"), "acme"))
	cancel()
	shown.Context = ctx
	shown.Endpoint = &net.TCPAddr{IP: shown.IP6, Port: 80}
	for _, name := range strings.Fields("URL IP IP6 Addr Zoned Mapped Big Buffer Builder Endpoint") {
		fmt.Println(name, reflect.ValueOf(&shown).Elem().FieldByName(name).Interface())
	}
}
