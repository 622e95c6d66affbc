package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
)

const (
	auditedFiles, filesOfFolder = 1000, 20
	changedEachNight            = 10
	nightsOfYear                = 365
)

const nightlyScript = `const paths = await files.glob("src/**/*.txt");
return await Promise.all(paths.map((path) => agent().ask(path)));`

// A nightlyAudit has an agent for each file, which reads it, and may search for its name. An answer is a digest of
// what its tools gave, so a stale one shows in the result.
type nightlyAudit struct {
	*place
	// asks counts those that have reached the model.
	asks   atomic.Int64
	random *rand.Rand
	night  int
}

func auditedFile(i int) string { return fmt.Sprintf("src/%d/unit%04d.txt", i/filesOfFolder, i) }

// serve is the model.
func (a *nightlyAudit) serve(w http.ResponseWriter, r *http.Request, searches bool) {
	var request struct {
		Messages []struct{ Role, Content string }
	}
	if r.URL.Path != "/chat/completions" || json.NewDecoder(r.Body).Decode(&request) != nil {
		http.NotFound(w, r)
		return
	}
	file, results := request.Messages[1].Content, ""
	for _, message := range request.Messages[2:] {
		results += message.Content
	}
	call := func(tool string, arguments map[string]string) string {
		text, _ := json.Marshal(arguments)
		return fmt.Sprintf(`"delta":{"tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%[1]q,"arguments":%q}}]},`+
			`"finish_reason":"tool_calls"`, tool, text)
	}
	choice := fmt.Sprintf(`"delta":{"content":"%.8x"},"finish_reason":"stop"`, sha256.Sum256([]byte(results)))
	switch len(request.Messages) {
	case 2:
		a.asks.Add(1)
		choice = call("read_file", map[string]string{"path": file})
	case 4:
		if searches {
			choice = call("grep", map[string]string{"pattern": strings.TrimSuffix(path.Base(file), ".txt")})
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,%s}]}\n\ndata: [DONE]\n\n", choice)
}

// writeFile gives a file tonight's text. One that names its neighbour changes what the neighbour's search finds.
func (a *nightlyAudit) writeFile(i int, namesNeighbour bool) error {
	text := fmt.Sprintf("unit%04d\n%snight %d\n", i, strings.Repeat("a line of its code\n", 100), a.night)
	if namesNeighbour {
		text += fmt.Sprintf("calls unit%04d\n", i^1)
	}
	if err := os.MkdirAll(filepath.Join(a.workspace, path.Dir(auditedFile(i))), 0o700); err != nil {
		return err
	}
	return a.write(auditedFile(i), text)
}

// nextNight changes some files, runs the audit with --reuse, and returns its time and how many asks it paid for.
func (a *nightlyAudit) nextNight() (seconds float64, asks int64, err error) {
	a.night++
	for n, i := range a.random.Perm(auditedFiles)[:changedEachNight] {
		if err := a.writeFile(i, n == 0); err != nil {
			return 0, 0, err
		}
	}
	a.asks.Store(0)
	seconds, err = a.glmflow(0, "", "run", "script.ts", "--reuse", "--concurrency", "16")()
	return seconds, a.asks.Load(), err
}

// requireFresh demands that a run which reuses every answer gives what a run without --reuse gives.
func (a *nightlyAudit) requireFresh() error {
	a.asks.Store(0)
	reused, err := a.command(a.binary, "run", "script.ts", "--reuse").Output()
	if asks := a.asks.Load(); err != nil || asks != 0 {
		return fmt.Errorf("with nothing changed, the audit made %d asks (%w)", asks, err)
	}
	_, err = a.glmflow(0, string(reused), "run", "script.ts", "--concurrency", "16")()
	return err
}

func (b *bench) standing() error {
	for _, searches := range []bool{true, false} {
		if err := b.nightlyAudit(searches); err != nil {
			return err
		}
	}
	return nil
}

// nightlyAudit measures one night of agents that search the workspace too, or a year of those that only read.
func (b *bench) nightlyAudit(searches bool) (err error) {
	a := &nightlyAudit{random: rand.New(rand.NewPCG(1, 1))}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { a.serve(w, r, searches) }))
	defer server.Close()
	if a.place, err = b.place(nightlyScript, "GLMFLOW_BASE_URL="+server.URL, "GLMFLOW_MODEL=glm-5.3"); err != nil {
		return err
	}
	for i := range auditedFiles {
		if err := a.writeFile(i, false); err != nil {
			return err
		}
	}
	if _, err := timed(a.command("git", "init", "-q"), 0, ""); err != nil {
		return err
	}
	work, nights := "audit that reads", nightsOfYear
	if searches {
		work, nights = "audit that also searches", 2
	}
	for a.night < nights {
		seconds, asks, err := a.nextNight()
		if err != nil {
			return err
		}
		if a.night <= 2 || a.night == nights {
			b.row(fmt.Sprintf("%s, night %d", work, a.night), milliseconds(seconds), fmt.Sprint(asks, " asks paid"), megabytes(a.journalBytes()), "", "")
		}
	}
	return a.requireFresh()
}
