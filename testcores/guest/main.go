//go:build linux

// Command guest is process 1 of a throw-away QEMU machine. It runs /prog, with the arguments and
// environment in /args and /env, until it dumps core, and sends the results over the console:
//
//	@@ NAME OFFSET BASE64    a piece of a file, compressed with zlib; holes are left out
//	@@ NAME SIZE             the file's size
//	@@ done
package main

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"
)

const (
	seekData  = 3 // lseek's SEEK_DATA
	pieceSize = 64 << 10
)

func powerOff() {
	time.Sleep(200 * time.Millisecond) // lets the console drain
	syscall.Reboot(syscall.LINUX_REBOOT_CMD_POWER_OFF)
	os.Exit(1)
}

func check(err error) {
	if err != nil {
		fmt.Println("guest:", err)
		powerOff()
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// words reads a file of NUL-terminated strings.
func words(path string) []string {
	all := strings.Split(string(must(os.ReadFile(path))), "\x00")
	return all[:len(all)-1]
}

func crash() {
	unlimited := &syscall.Rlimit{Cur: ^uint64(0), Max: ^uint64(0)}
	check(syscall.Setrlimit(syscall.RLIMIT_CORE, unlimited))
	files := []*os.File{os.Stdin, must(os.Create("stdout.txt")), must(os.Create("stderr.txt"))}
	attributes := &os.ProcAttr{Env: words("/env"), Files: files}
	process := must(os.StartProcess("/prog", append([]string{"/prog"}, words("/args")...), attributes))
	fmt.Println("guest: /prog:", must(process.Wait()))
}

func send(name string) {
	file := must(os.Open(name))
	var packed bytes.Buffer
	packer := must(zlib.NewWriterLevel(&packed, zlib.BestSpeed))
	for offset := int64(0); ; offset += pieceSize {
		var err error
		if offset, err = file.Seek(offset, seekData); err != nil {
			break // no data is left
		}
		packed.Reset()
		packer.Reset(&packed)
		must(io.Copy(packer, io.LimitReader(file, pieceSize)))
		check(packer.Close())
		fmt.Println("@@", name, offset, base64.StdEncoding.EncodeToString(packed.Bytes()))
	}
	fmt.Println("@@", name, must(file.Stat()).Size())
}

func main() {
	if os.Getpid() != 1 {
		fmt.Println("guest: runs only as process 1")
		os.Exit(2)
	}
	for dir, kind := range map[string]string{"/proc": "proc", "/dev": "devtmpfs", "/tmp": "tmpfs"} {
		check(os.MkdirAll(dir, 0o755))
		check(syscall.Mount(kind, dir, kind, 0, ""))
	}
	check(os.Chdir("/tmp"))
	crash()
	for _, name := range []string{"stdout.txt", "stderr.txt", "core"} {
		send(name)
	}
	fmt.Println("@@ done")
	powerOff()
}
