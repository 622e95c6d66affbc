//go:build interop && unix

// These tests need Node 22 or later, and npm install in testdata/interop.

package main

import (
	"bufio"
	"bytes"
	"io"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func interop(path string) string {
	abs, _ := filepath.Abs("testdata/interop/" + path)
	return abs
}

func TestInteropWithTheOfficialClient(t *testing.T) {
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			model := modeltest.Script(t, modeltest.Submit(object{"files": 3}))
			u := newUser(t, model.URL, "mkfifo gate")
			t.Cleanup(u.stopAll)
			client := func(step string) *exec.Cmd {
				cmd := u.command("node", interop("client.js"), step)
				if cmd.Stderr = os.Stderr; transport == "http" {
					address, token, _ := u.serveHTTP() // Each step has a server that has seen nothing.
					cmd.Args = append(cmd.Args, address+"/mcp", token)
				}
				return cmd
			}

			first := client("start")
			first.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			output, _ := first.StdoutPipe()
			if err := first.Start(); err != nil {
				t.Fatal(err)
			}
			line, _ := bufio.NewReader(output).ReadString('\n')
			if _, _ = syscall.Kill(-first.Process.Pid, syscall.SIGKILL), first.Wait(); line != "waiting\n" {
				t.Fatalf("the client said %q", line)
			}
			if page, err := client("finish").Output(); string(page) != "# Files: 3 opened\n" {
				t.Errorf("got %q, %v", page, err)
			}
		})
	}
}

func TestInteropConformance(t *testing.T) {
	u := newUser(t, "", "")
	address, token, _ := u.serveHTTP()
	// The suite cannot send a token, so a proxy adds it, and leaves Host and Origin as they are.
	target, _ := url.Parse(address)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		// A body that is still being passed on when the reply starts would break the connection.
		body, _ := io.ReadAll(r.In.Body)
		if r.SetURL(target); len(body) > 0 {
			r.Out.Body = io.NopCloser(bytes.NewReader(body))
		}
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+token)
	}})
	defer proxy.Close()
	// The other scenarios need the suite's own tools, resources and prompts, or sessions.
	for _, scenario := range []string{"server-initialize", "ping", "logging-set-level", "tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"} {
		out, err := u.command(interop("node_modules/.bin/conformance"), "server", "--url", proxy.URL+"/mcp", "--scenario", scenario).CombinedOutput()
		if err != nil || !strings.Contains(string(out), ", 0 failed") || strings.Contains(string(out), "Passed: 0/") {
			t.Errorf("%s: %v\n%s", scenario, err, out)
		}
	}
}

// BenchmarkMCPStart times spawn to the reply to initialize, for the real binary and the SDK's
// minimal server in turn, and reports the medians.
func BenchmarkMCPStart(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "glmflow")
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	start := func(name string, args ...string) float64 {
		cmd := exec.Command(name, args...)
		input, _ := cmd.StdinPipe()
		output, _ := cmd.StdoutPipe()
		begun := time.Now()
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		_, _ = io.WriteString(input, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":`+
			`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`+"\n")
		line, _ := bufio.NewReader(output).ReadString('\n')
		took := time.Since(begun)
		if _, _ = input.Close(), cmd.Wait(); !strings.Contains(line, "serverInfo") {
			b.Fatalf("%s said %q", name, line)
		}
		return took.Seconds() * 1000
	}
	var ours, peer []float64
	for b.Loop() {
		ours, peer = append(ours, start(binary, "mcp")), append(peer, start("node", interop("server.js")))
	}
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	b.ReportMetric(median(ours), "glmflow-ms")
	b.ReportMetric(median(peer), "sdk-ms")
	b.ReportMetric(median(peer)/median(ours), "times-as-fast")
}
