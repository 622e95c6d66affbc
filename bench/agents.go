package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A model reads the sample until a conversation has its turns, and then says "done".
type model struct {
	*httptest.Server
	mu sync.Mutex
	// requests holds one body for each turn.
	requests [][]byte
}

func startModel(turns int, delay time.Duration) *model {
	m := &model{requests: make([][]byte, turns)}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/chat/completions" { // glmflow asks whether it is Ollama or llama.cpp.
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		turn := min(bytes.Count(body, []byte(`"tool_call_id"`)), turns-1)
		m.mu.Lock()
		m.requests[turn] = body
		m.mu.Unlock()
		time.Sleep(delay)
		choice := `"delta":{"content":"done"},"finish_reason":"stop"`
		if turn < turns-1 {
			choice = fmt.Sprintf(`"delta":{"tool_calls":[{"index":0,"id":"call%d","type":"function","function":{"name":"read_file","arguments":%q}}]},"finish_reason":"tool_calls"`,
				turn, `{"path":"`+sample+`"}`)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,%s}],\"usage\":{\"prompt_tokens\":100,\"completion_tokens\":10}}\n\ndata: [DONE]\n\n", choice)
	}))
	return m
}

// askers returns a place whose script has that many agents ask the model at once.
func (b *bench) askers(m *model, agents int) (*place, measure, error) {
	script := fmt.Sprintf("const said = await Promise.all(Array.from({ length: %d }, (_, i) => agent().ask(`Task ${i}`)));\n"+
		"return said.filter((text) => text === \"done\").length + \" done\";", agents)
	p, err := b.place(script, "GLMFLOW_BASE_URL="+m.URL, "GLMFLOW_MODEL=glm-5.3")
	if err != nil {
		return nil, nil, err
	}
	return p, p.glmflow(0, fmt.Sprint(agents, " done"), "run", "script.ts", "--concurrency", strconv.Itoa(agents)), nil
}

func (b *bench) agents() error {
	const agents, turns, megabytesAllowed = 1000, 5, 300
	m := startModel(turns, time.Second)
	defer m.Close()
	peak := 0.0
	times, err := inTurn(b.rounds, func() (float64, error) {
		_, run, err := b.askers(m, agents)
		if err != nil {
			return 0, err
		}
		stop := watchMemory()
		defer func() { peak = max(peak, stop()) }()
		return run()
	}, func() (float64, error) { return m.askBare(agents) })
	if err == nil {
		b.within("1,000 agents, 5 turns of 1 s", "a bare client", times[0], times[1], 1.15, milliseconds)
		b.row("their memory, all processes", megabytes(peak), "", "", "", verdict(peak < megabytesAllowed*1e6, megabytesAllowed))
	}
	return err
}

// askBare sends the requests that glmflow sent, from that many callers.
func (m *model) askBare(callers int) (float64, error) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers}}
	defer client.CloseIdleConnections()
	requests, errs, start := append([][]byte{}, m.requests...), make([]error, callers), time.Now()
	var all sync.WaitGroup
	for caller := range callers {
		all.Go(func() {
			for _, body := range requests {
				response, err := client.Post(m.URL+"/chat/completions", "application/json", bytes.NewReader(body))
				if err == nil {
					_, err = io.Copy(io.Discard, response.Body)
					_ = response.Body.Close()
				}
				errs[caller] = errors.Join(errs[caller], err)
			}
		})
	}
	all.Wait()
	return time.Since(start).Seconds(), errors.Join(errs...)
}

// watchMemory looks at this process's descendants until stop, which returns the most bytes that they held together.
func watchMemory() (stop func() float64) {
	peak := make(chan float64)
	go func() {
		for most := 0.0; ; {
			select {
			case peak <- most:
				return
			case <-time.After(100 * time.Millisecond):
				most = max(most, residentBelow("self"))
			}
		}
	}()
	return func() float64 { return <-peak }
}

// residentBelow sums proportional sizes, so that the pages of the binary, which the processes share, count once.
func residentBelow(process string) (size float64) {
	read := func(process, name string) string {
		data, _ := os.ReadFile("/proc/" + process + "/" + name) // A thread or a process may just have ended.
		return string(data)
	}
	lists, _ := filepath.Glob("/proc/" + process + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			// Until its exec, a child has its parent's memory and command line.
			if read(child, "cmdline") != read(process, "cmdline") {
				var kilobytes float64
				_, rest, _ := strings.Cut(read(child, "smaps_rollup"), "\nPss:")
				_, _ = fmt.Sscan(rest, &kilobytes)
				size += 1024*kilobytes + residentBelow(child)
			}
		}
	}
	return size
}
