module example.com/xsync

go 1.24

require golang.org/x/sync v0.8.0
