package main

import "sync"

// Each scene locks twice, and the second Lock waits. Only `twice` waits for itself.
var relocks = map[string]func(*node){
	"twice": twice, "branches": branches, "walk": walk, "helper": helper, "rival": rival,
}

type node struct {
	count int
	mu    sync.Mutex
	next  *node
}

func abandon(n *node) {
	done := make(chan bool)
	go func() { n.mu.Lock(); close(done) }()
	<-done
}

func keep(n *node, held chan bool) {
	n.mu.Lock()
	held <- true
	<-held
	n.mu.Unlock()
}

//go:noinline
func release(n *node) { n.mu.Unlock() }

func twice(n *node) {
	n.mu.Lock()
	defer func() {
		n.mu.Unlock()
	}()
	if n.count < 0 {
		n.mu.Unlock()
		return
	}
	if n.count > 0 {
		n.mu.Unlock()
	} else {
		n.mu.Lock()
	}
}

func branches(n *node) {
	n.mu.Lock()
	if n.count > 0 {
		n.mu.Unlock()
		n.count++
	} else {
		n.count--
		n.mu.Unlock()
	}
	abandon(n)
	n.mu.Lock()
}

func walk(n *node) {
	abandon(n.next)
	n.mu.Lock()
	n = n.next
	n.mu.Lock()
}

func helper(n *node) {
	n.mu.Lock()
	release(n)
	abandon(n)
	n.mu.Lock()
}

func rival(n *node) {
	held := make(chan bool)
	n.mu.Lock()
	release(n)
	go keep(n, held)
	<-held
	n.mu.Lock()
}
