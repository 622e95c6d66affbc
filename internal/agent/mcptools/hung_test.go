//go:build unix

package mcptools_test

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestAHungServerIsStartedAgain(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a timeout")
	}
	b := newBox(t, stdioServer("timeout = '1s'"))
	first := b.expect("mcp__s__where", "{}", b.home+".")
	pid, err := strconv.Atoi(strings.Fields(first)[0])
	if err != nil {
		t.Fatal(err)
	}
	b.expect("mcp__s__slow", "{}", "no progress")
	b.expect("mcp__s__where", "{}", first) // One that answers a ping is kept.
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	b.expect("mcp__s__slow", "{}", "no progress")
	b.expect("mcp__s__echo", "{}", "echo{}")
}
