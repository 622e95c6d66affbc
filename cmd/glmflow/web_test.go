//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

// A site is a glmflow ui that is running.
type site struct {
	t             *testing.T
	origin, token string
}

func (u *user) serveUI() site {
	server := u.command("glmflow", "ui", "--port", "0")
	stdout, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() {
		_ = server.Wait()
		u.stopAll()
	})
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	address, err := url.Parse(strings.TrimSpace(line))
	if err != nil || address.Hostname() != "127.0.0.1" {
		u.t.Fatalf("the server said %q", line)
	}
	return site{u.t, "http://" + address.Host, address.Query().Get("token")}
}

// call posts a body that is not empty. headers are names and values in turn.
func (s site) call(status int, path, body string, headers ...string) (string, http.Header) {
	s.t.Helper()
	request, _ := http.NewRequestWithContext(s.t.Context(), map[bool]string{true: "GET", false: "POST"}[body == ""], s.origin+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+s.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	data, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		s.t.Errorf("%s %q: status %d, want %d: %.300s", path, headers, response.StatusCode, status, data)
	}
	return string(data), response.Header
}

func TestTheWebViewLetsInOnlyItsOwnPage(t *testing.T) {
	u := newUser(t, "", `echo '<script>1</script>' > a.html; echo 'await artifact.file("a", "a.html"); return await human.ask<number>("How many?");' > s.ts`)
	s, id := u.serveUI(), u.glmflow(3, "run", "s.ts", "--no-wait").RunID
	run, answer := "/api/runs/"+id, `{"text":"3"}`
	requests := map[string]string{"/": "", run + "/download?id=a": ""}
	// The page's types are generated from the server's routes, so this finds every one.
	for _, route := range regexp.MustCompile(`(?m)^  "(.+)": (\{ body)?`).FindAllStringSubmatch(readFile(t, "../../internal/front/web/page/types.ts"), -1) {
		path := "/api/" + strings.NewReplacer("{run}", id, "{goal}", "g").Replace(route[1])
		requests[path] = ""
		if route[2] != "" {
			requests[path] = answer
		}
	}
	if requests[run+"/rewind"] == "" {
		t.Fatalf("these are not all the routes: %v", requests)
	}
	for path, body := range requests {
		if body != "" {
			s.call(405, path, "")
		}
		s.call(401, path, body, "Authorization", "")
		s.call(401, path, body, "Authorization", "Bearer "+s.token[1:])
		s.call(403, path, body, "Host", "attacker.example")
		s.call(403, path, body, "Origin", "http://127.0.0.1:1")
		s.call(403, path, body, "Origin", "null")
	}
	s.call(401, "/api/runs?token="+s.token, "", "Authorization", "")
	page, header := s.call(200, "/?token="+s.token, "", "Authorization", "", "Host", "localhost:8000")
	contains(t, header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'sha256-", "frame-ancestors 'none'")
	if strings.Contains(page, s.token) || header.Get("Set-Cookie") != "" {
		t.Error("the token is in the page or in a cookie")
	}
	_, header = s.call(200, run+"/download?id=a", "")
	contains(t, fmt.Sprint(header), "application/octet-stream", "attachment", "sandbox", "nosniff")

	s.call(400, run+"/branch?name=--output=x", "")
	s.call(400, "/api/runs?from=yesterday", "")
	s.call(404, "/api/runs/nonesuch", "")
	s.call(404, run+"/node?id=nonesuch", "")
	s.call(400, run+"?since=100000", "")
	s.call(400, run+"/resume", `{"maxCostUsd":-1}`)
	s.call(400, run+"/resume", `{"access":"full"}`)
	refusal, _ := s.call(400, run+"/answer", `{"text":"many"}`)
	contains(t, refusal, "invalid_answer", "still open")
	s.call(200, run+"/answer", answer, "Origin", s.origin)
	s.call(200, run+"/resume", `{"maxTokens":500}`)
	if got := u.until(id, over); string(got.Result) != "3" || got.Limits.MaxTokens != 500 {
		t.Errorf("%+v", got)
	}
}

func TestALongRunComesInPages(t *testing.T) {
	u := newUser(t, "", `echo 'for (let i = 0; i < 50; i++) await Promise.all(Array.from({length: 100}, () => files.read("s.ts")));' > s.ts`)
	s, id := u.serveUI(), u.glmflow(0, "run", "s.ts").RunID
	// The second reader finds the run folded already.
	for range 2 {
		seen, pages := map[int]bool{}, 0
		for update := (app.Update{Events: 1}); update.Next < update.Events && !t.Failed(); pages++ {
			text, _ := s.call(200, fmt.Sprint("/api/runs/", id, "?since=", update.Next), "")
			if err := json.Unmarshal([]byte(text), &update); err != nil || update.Summary.Nodes.Executed != 5000 || len(update.Rows) > 2000 {
				t.Fatalf("%v: %.500s", err, text)
			}
			for _, row := range update.Rows {
				seen[row.Index] = true
			}
		}
		if len(seen) != 5000 || pages != 3 {
			t.Errorf("%d nodes in %d pages", len(seen), pages)
		}
	}
}

func TestShowOneNodeAndExportTheRun(t *testing.T) {
	const hostile = "</script><!--\x1b[2J"
	model := modeltest.Script(t, modeltest.Reply{Text: "first"}, modeltest.Call("write_file", object{"path": "a", "content": "x\ny\n"}), modeltest.Reply{Text: hostile})
	u := newUser(t, model.URL, `echo 'const a = agent("a"); await a.ask("one"); await a.ask("two"); throw new Error("late");' > s.ts`)
	first := u.glmflow(1, "run", "s.ts").RunID
	// The successor reuses both asks.
	for _, id := range []string{first, u.glmflow(1, "resume", first).RunID} {
		var got view.Conversation
		if u.start("show", id, "ask#2@1").wait(0, &got); len(got.Messages) != 4 || got.Messages[0].Text != "two" || got.Messages[1].Calls[0].Diff != "+x\n+y\n" {
			t.Errorf("%+v", got)
		}
	}
	text, _ := u.command("glmflow", "show", first, "ask#2@1").Output()
	contains(t, string(text), "user       two\nturn 1\ncall       write_file a\n           +x\n", `model      </script><!--\x1b[2J`)
	contains(t, u.glmflow(2, "show", first, "ask#9@1").Error.Message, `no node "ask#9@1"`)

	page, _ := u.command("glmflow", "show", first, "--html").Output()
	contains(t, string(page), `\u003c/script\u003e\u003c!--`, "connect-src 'none'")
	if strings.Count(string(page), "</script>") != 2 || strings.Contains(string(page), "<!--") {
		t.Error("a model's text has left the page's data")
	}
}

func TestAHugeResultIsSentOnceAndCut(t *testing.T) {
	u := newUser(t, "", `echo 'return "x".repeat(3 << 20);' > s.ts`)
	s, run := u.serveUI(), "/api/runs/"+u.glmflow(0, "run", "s.ts").RunID
	var update app.Update
	body, _ := s.call(200, run, "")
	if err := json.Unmarshal([]byte(body), &update); err != nil || update.Result == nil || !strings.HasPrefix(*update.Result, "xxx") || len(body) > 1<<20+10_000 {
		t.Fatalf("got %d bytes, %v: %.300s", len(body), err, body)
	}
	if body, _ = s.call(200, fmt.Sprint(run, "?since=", update.Next), ""); strings.Contains(body, "xxx") {
		t.Errorf("a look for news takes %d bytes", len(body))
	}
}
