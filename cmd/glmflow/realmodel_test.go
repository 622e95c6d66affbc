//go:build unix && realmodel

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	// usualRealModel is the largest that finishes on two cores. Name a better one where you can.
	usualRealModel = "HuggingFaceTB/SmolLM2-360M-Instruct"
	// reviewedCommit is a change of four lines in this repository's own history. On two cores, a
	// larger one takes hours.
	reviewedCommit = "5ee92e6"
)

// realModel returns a GGUF file of a model at Hugging Face that has its weights in one file. It is
// kept in the user's cache. Ollama converts it, since llama.cpp's converter needs PyTorch.
func realModel(t *testing.T, name string) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(cache, "glmflow-test-models", strings.ReplaceAll(name, "/", "--")+".gguf")
	if _, err := os.Stat(path); err == nil {
		return path
	}
	folder := t.TempDir()
	for _, file := range []string{"config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"} {
		address := fmt.Sprintf("%s/%s/resolve/main/%s", cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), name, file)
		mustRun(t, "curl", "--fail", "--silent", "--show-error", "--location", "--output", filepath.Join(folder, file), address)
	}
	o := serveOllama(t)
	o.create("converted", "FROM "+folder)
	manifest := readFile(t, o.home, ".ollama/models/manifests/registry.ollama.ai/library/converted/latest")
	digest := regexp.MustCompile(`image\.model","digest":"sha256:(\w+)`).FindStringSubmatch(manifest)[1]
	mustRun(t, "mkdir", "-p", filepath.Dir(path))
	mustRun(t, "llama-quantize", filepath.Join(o.home, ".ollama/models/blobs/sha256-"+digest), path+".part", "Q8_0")
	mustRun(t, "mv", path+".part", path)
	return path
}

func mustRun(t *testing.T, program string, args ...string) {
	t.Helper()
	if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", program, err, out)
	}
}

// TestRealModel has a small real model review a real change, and kills the run on the way.
// GLMFLOW_TEST_MODEL names another model. With -v it prints every conversation.
func TestRealModel(t *testing.T) {
	const killedAt = 4
	name := cmp.Or(os.Getenv("GLMFLOW_TEST_MODEL"), usualRealModel)
	address, _ := url.Parse(serveLlamaCpp(t, realModel(t, name), 8192, "--parallel", "1", "--temp", "0.2", "--seed", "1",
		"--chat-template-file", "testdata/servers/tools.jinja"))

	var mu sync.Mutex
	var sent []string
	midway, forward := make(chan struct{}), httputil.NewSingleHostReverseProxy(address)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		mu.Lock()
		if r.Method == http.MethodPost {
			if sent = append(sent, string(body)); len(sent) == killedAt {
				close(midway)
			}
		}
		mu.Unlock()
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()

	repository, _ := filepath.Abs("../..")
	u := newUser(t, "", fmt.Sprintf("git fetch -q '%s' HEAD; git checkout -q %s", repository, reviewedCommit))
	u.writeOwnSettings("model = 'local/m'\n[providers.local]\nbase_url = '%s/v1'\nmax_tokens = 500", proxy.URL)
	// With one ask at a time, every request before the one that is cut off has been answered.
	first := u.start("run", example("review.ts"), "--arg", "base=HEAD~1", "--concurrency", "1")
	ended := make(chan error, 1)
	go func() { ended <- first.Wait() }()
	select {
	case <-midway:
		_ = first.Process.Kill()
		<-ended
	case <-ended:
		t.Fatalf("the run ended before it could be killed:\n%s", &first.stderr)
	}
	run := u.glmflow(0, "resume")

	mu.Lock()
	defer mu.Unlock()
	for i, finished := range sent[:killedAt-1] {
		if slices.Contains(sent[killedAt:], finished) {
			t.Errorf("request %d had been answered, and was sent again", i+1)
		}
	}
	if len(sent) <= killedAt || sent[killedAt] != sent[killedAt-1] {
		t.Error("the resume did not go on with the request that was cut off")
	}
	succeeded := 0
	asks := regexp.MustCompile(`(?m)^(completed|failed) .* \[\S+ (ask#[\d@]+)]`).FindAllStringSubmatch(u.sh("glmflow show "+run.RunID), -1)
	for _, ask := range asks {
		if t.Log(u.sh("glmflow show " + run.RunID + " " + ask[2])); ask[1] == "completed" {
			succeeded++
		}
	}
	t.Logf("%s: %d of %d typed asks succeeded, in %d requests. The result: %s", name, succeeded, len(asks), len(sent), compact(run.Result))
	if succeeded == 0 {
		t.Skip("the kill and the resume held, but no typed ask succeeded, so this model proves nothing of the agent loop")
	}
}
