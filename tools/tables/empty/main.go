// The empty program shows which functions of the runtime are in every binary.
package main

func main() {}
