//go:build unix

package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/glmflow/glmflow/internal/app"
)

func TestAnotherProcessReadsAReplyWhileItIsWritten(t *testing.T) {
	goOn := make(chan struct{})
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"结论"}}]}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
		select {
		case <-goOn:
		case <-r.Context().Done():
		}
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"。"},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(model.Close)
	u := newUser(t, model.URL, "")
	u.write("s.ts", `return agent().ask("go")`)
	id := u.glmflow(0, "run", "s.ts", "--detach").RunID
	t.Cleanup(u.stopAll)
	a, err := app.Open(u.environ, u.dir, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	monitor := a.Monitor()
	draftIs := func(want string) bool {
		text, err := monitor.Draft(id, "ask#1@1")
		return err == nil && text == want
	}
	eventually(t, "the draft", func() bool { return draftIs("结论") })
	close(goOn)
	u.until(id, over)
	if left, _ := os.ReadDir(filepath.Join(a.StateDir(), "replies")); !draftIs("") || len(left) > 0 {
		t.Errorf("the draft outlasts the run, with %v", left)
	}
}
