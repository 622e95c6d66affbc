//go:build unix

package main

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// killAt starts glmflow, and kills it once the model has been given the prompt.
func (u *user) killAt(m *literal, prompt string, args ...string) {
	reached := make(chan struct{})
	var hold func(context.Context, string, int)
	m.set(func() {
		hold = m.hold
		m.hold = func(ctx context.Context, asked string, step int) {
			if asked == prompt {
				close(reached)
				<-ctx.Done()
			} else if hold != nil {
				hold(ctx, asked, step)
			}
		}
	})
	p := u.start(args...)
	<-reached
	_, _ = p.Process.Kill(), p.Wait()
	m.set(func() { m.hold = hold })
}

func TestAPipelineThatFinishedOutOfOrderResumesWithOneCall(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	overtaken := make(chan struct{})
	m.set(func() {
		m.hold = func(_ context.Context, prompt string, _ int) {
			switch prompt {
			case "two b":
				close(overtaken)
			case "one a":
				<-overtaken
			}
		}
	})
	u.write("s.ts", `const order: string[] = [];
await Promise.all(["a", "b"].map(async (item) => { await agent().ask("one " + item); order.push(item); await agent().ask("two " + item); }));
await agent().ask("last");
return order;`)
	u.killAt(m, "last", "run", "s.ts")
	m.wasAsked(t, "one a", "one b", "two a", "two b", "last")
	if got := u.glmflow(0, "resume"); compact(got.Result) != `["b","a"]` {
		t.Errorf("got %s", got.Result)
	}
	m.wasAsked(t, "last")
}

func TestAnAskWhoseRequestWasDroppedOnceNeverRunsAgain(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	var dropped atomic.Bool
	m.set(func() {
		m.hold = func(context.Context, string, int) {
			if !dropped.Swap(true) {
				panic(http.ErrAbortHandler)
			}
		}
	})
	u.write("s.ts", `const first = await agent().ask("a"); await agent().ask("b"); await agent().ask("c"); return first;`)
	u.killAt(m, "b", "run", "s.ts")
	m.wasAsked(t, "a", "a", "b")
	u.killAt(m, "c", "resume")
	m.wasAsked(t, "b", "c")
	if got := u.glmflow(0, "resume"); compact(got.Result) != `"answer 2"` {
		t.Errorf("got %s", got.Result)
	}
	m.wasAsked(t, "c")
}

func TestAStringForAListIsRefusedBeforeAnyRequest(t *testing.T) {
	u := newUser(t, modeltest.Script(t).URL, "")
	u.write("s.ts", "/* zcode-workflow\nargs:\n  items: {type: array}\n*/\nfor (const item of args.items as string[]) await agent().ask(item);")
	message := u.glmflow(2, "run", "s.ts", "--arg", "items="+strings.Repeat("x", 1000)).Error.Message
	if contains(t, message, "items must be of type array"); len(message) > 300 {
		t.Errorf("the message quotes too much: %s", message)
	}
}

func TestAToolMayTakeLongerThanTheIdleLimit(t *testing.T) {
	server := modeltest.Script(t, modeltest.Call("shell", object{"command": "sleep 8; echo slept"}), modeltest.Reply{Text: "done"})
	u := newUser(t, "", "")
	settings := "model = 'local/x'\n[providers.local]\nidle_timeout = '5s'\nbase_url = '" + server.URL + "'\n"
	if err := os.WriteFile(filepath.Join(u.env, "config.toml"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	u.write("s.ts", `return agent().ask("q")`)
	if got := u.glmflow(0, "run", "s.ts"); compact(got.Result) != `"done"` || server.Requests()[1].Last().Content != "slept\n(exit code 0)" {
		t.Errorf("got %s after %+v", got.Result, server.Requests()[1].Last())
	}
}
