//go:build unix && (servers || realmodel)

package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
)

// startServer starts a model server on a free port, and returns the address that it prints.
func startServer(t *testing.T, environ []string, listening, program string, args ...string) string {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	server := exec.Command(program, args...)
	server.Env, server.Stdout, server.Stderr = environ, log, log
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := server.Start(); err != nil {
		t.Fatalf("%v; .ci/run shows how to install it", err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_, _ = server.Wait(), log.Close()
		if text := readFile(t, log.Name()); t.Failed() {
			t.Logf("%s ended with:\n%s", program, text[max(0, len(text)-2000):])
		}
	})
	var found []string
	eventually(t, program+" listens", func() bool {
		found = regexp.MustCompile(listening + `(127\.0\.0\.1:\d+)\s`).FindStringSubmatch(readFile(t, log.Name()))
		return found != nil
	})
	return "http://" + found[1]
}

func serveLlamaCpp(t *testing.T, model string, window int, more ...string) string {
	t.Helper()
	args := append([]string{"--model", model, "--ctx-size", fmt.Sprint(window), "--jinja", "--host", "127.0.0.1", "--port", "0"}, more...)
	address := startServer(t, []string{"HOME=" + t.TempDir(), "OMP_WAIT_POLICY=passive"}, "listening on http://", "llama-server", args...)
	eventually(t, "llama-server has loaded its model", func() bool {
		response, err := http.Get(address + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return address
}

// An ollama is a running server with a home of its own.
type ollama struct {
	t             *testing.T
	address, home string
}

func serveOllama(t *testing.T) ollama {
	t.Helper()
	o := ollama{t: t, home: t.TempDir()}
	environ := []string{"HOME=" + o.home, "PATH=" + os.Getenv("PATH"), "OLLAMA_HOST=127.0.0.1:0", "OLLAMA_NO_CLOUD=1"}
	o.address = startServer(t, environ, "Listening on ", "ollama", "serve")
	return o
}

func (o ollama) create(name, modelfile string) {
	o.t.Helper()
	path := filepath.Join(o.home, "Modelfile")
	if err := os.WriteFile(path, []byte(modelfile), 0o600); err != nil {
		o.t.Fatal(err)
	}
	create := exec.Command("ollama", "create", name, "--file", path)
	create.Env = []string{"HOME=" + o.home, "OLLAMA_HOST=" + o.address}
	if out, err := create.CombinedOutput(); err != nil {
		o.t.Fatalf("%v: %s", err, out[max(0, len(out)-500):])
	}
}
