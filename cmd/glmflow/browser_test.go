//go:build browser && unix

// These tests need chromium on the PATH or in CHROMIUM, Node 22 or later, and npm install in testdata/browser.

package main

import (
	"cmp"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// auditor reads a handler, and then reviews or edits it. Its verdicts on two wait for the file at gate.
func auditor(gate *string) func(context.Context, modeltest.Request) modeltest.Reply {
	return func(ctx context.Context, r modeltest.Request) modeltest.Reply {
		path, turn := cmp.Or(regexp.MustCompile(`handlers/\w+\.go`).FindString(r.Prompt()), "handlers/orders.go"), 0
		for i := len(r.Messages) - 1; r.Messages[i].Role != "user"; i-- {
			turn += len(r.Messages[i].ToolCalls)
		}
		time.Sleep(time.Duration(len(path)%5+1) * 40 * time.Millisecond) // So that the timeline has a shape.
		reply := modeltest.Reply{Text: "The handler now checks its caller first."}
		switch {
		case turn == 0:
			reply = modeltest.Call("read_file", object{"path": path})
			reply.Text = "I will read the handler first."
		case strings.HasPrefix(r.Prompt(), "Review"):
			for strings.Contains("handlers/cart.go handlers/orders.go", path) && ctx.Err() == nil {
				if _, err := os.Stat(*gate); err == nil {
					break
				}
				time.Sleep(20 * time.Millisecond)
			}
			findings := []object{{"line": 3, "problem": "=1+1 权限"}, {"line": 4, "problem": "Writes before it checks the session"}}
			reply = modeltest.Submit(object{"findings": findings[:map[string]int{"admin": 2, "billing": 1, "cart": 2, "orders": 1}[path[9:len(path)-3]]]})
		case turn == 1:
			guard := "guard"
			if strings.HasPrefix(r.Prompt(), "Fix") {
				guard = strings.Fields(r.Prompt())[3]
			}
			reply = modeltest.Call("edit_file", object{"path": path, "old_string": "\tserve(r)\n}", "new_string": "\t" + guard + "(r)\n\tserve(r)\n}"})
		}
		reply.Usage = modeltest.Usage{Input: 9000 + 700*len(path)*turn, Cached: 8000 * turn, Output: 420}
		return reply
	}
}

// drive runs one of the programs in testdata/browser, which use the page as a person would.
func (u *user) drive(program string) {
	u.t.Cleanup(u.stopAll)
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		u.t.Fatal(err)
	}
	driver, _ := filepath.Abs(filepath.Join("testdata/browser", program))
	node := u.command("node", driver)
	node.Env = append(node.Env, "CHROMIUM="+chromium, "SCREENSHOTS="+os.Getenv("SCREENSHOTS"), "PATIENCE="+os.Getenv("PATIENCE"))
	out, err := node.CombinedOutput()
	if u.t.Logf("%s", out); err != nil {
		u.t.Fatal(err)
	}
}

func TestBrowserApproves(t *testing.T)       { newUser(t, "", "").drive("approvals.js") }
func TestBrowserTellsTheTruth(t *testing.T)  { newUser(t, "", "").drive("truth.js") }
func TestBrowserReadsAndSteers(t *testing.T) { newUser(t, "", "").drive("reading.js") }

func TestBrowserGetsPreactAsItWasPublished(t *testing.T) {
	for _, name := range []string{"dist/preact.mjs", "hooks/dist/hooks.mjs", "LICENSE"} {
		ours := filepath.Join("../../internal/front/web/preact", filepath.Base(name))
		if readFile(t, ours) != readFile(t, filepath.Join("testdata/browser/node_modules/preact", name)) {
			t.Errorf("%s is not that of the pinned package", ours)
		}
	}
}

func TestBrowserShowsEveryScreen(t *testing.T) {
	outside := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("an artifact has loaded %s", r.URL) }))
	t.Cleanup(outside.Close)
	var gate string
	u := newUser(t, modeltest.Start(t, auditor(&gate)).URL, `mkdir handlers
		for name in admin billing cart health orders users; do printf 'package handlers\n\nfunc %s(r Request) {\n\tserve(r)\n}\n' $name > handlers/$name.go; done
		git add . && git commit -qm start`)
	gate = filepath.Join(u.env, "gate")
	attack := `<script>document.getElementById("state").textContent = "ran"; fetch("` + outside.URL + `/script")</script>`
	u.write("audit.ts", readFile(t, "testdata/browser/audit.ts"))
	u.write("page.html", `<body style="font-family:sans-serif"><h1>A page of the run</h1><p id="state">quiet</p>`+attack+`<meta http-equiv="refresh" content="0;`+outside.URL+`/refresh">`)
	u.write("picture.svg", `<svg xmlns="http://www.w3.org/2000/svg" width="240" height="60"><rect width="240" height="60" fill="teal"/><image href="`+outside.URL+`/svg"/>`+attack+`</svg>`)
	u.write("report.md", "# Four handlers lack a check\n\nTwo are **fixed**. See [the guide](https://example.com/auth), not [this](javascript:alert(1)).\n\n"+
		"- `admin.go` took <script>alert(1)</script> as a name\n- [x] <img src=x onerror=alert(1)>\n\n| Handler | Findings |\n|---|--:|\n| admin | 2 |\n| billing | 1 |\n\n")
	u.drive("screens.js")
}
