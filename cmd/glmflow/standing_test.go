//go:build unix

package main

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/journal"
)

// newSearcher is a model that takes the steps of its prompt, as a literal does. It also searches, and its answer
// holds all that its tools gave.
func newSearcher(t *testing.T) (*modeltest.Server, func(want ...string)) {
	var answers atomic.Int64
	m := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		var results []string
		for i := len(r.Messages) - 1; r.Messages[i].Role != "user"; i-- {
			if r.Messages[i].Role == "tool" {
				results = append(results, r.Messages[i].Content)
			}
		}
		verb, rest, _ := strings.Cut(append(strings.Split(firstLine(r.Prompt()), " | "), "")[len(results)], " ")
		path, content, _ := strings.Cut(rest, " ")
		if call, isStep := map[string]modeltest.Reply{
			"read": modeltest.Call("read_file", object{"path": rest}), "grep": modeltest.Call("grep", object{"pattern": rest}),
			"glob": modeltest.Call("glob", object{"pattern": rest}), "shell": shell(rest), "explore": modeltest.Call("explore", object{"task": rest}),
			"write": modeltest.Call("write_file", object{"path": path, "content": content}),
		}[verb]; isStep {
			return call
		}
		return modeltest.Reply{Text: strings.Repeat("!", int(answers.Add(1))) + strings.Join(results, ";"), Usage: modeltest.Usage{Input: 5, Output: 7}}
	})
	seen := 0
	return m, func(want ...string) {
		t.Helper()
		var asked []string
		for _, r := range m.Requests()[seen:] {
			if seen++; r.Last().Role == "user" {
				asked = append(asked, firstLine(r.Prompt()))
			}
		}
		slices.Sort(asked)
		if slices.Sort(want); !slices.Equal(asked, want) {
			t.Fatalf("the model was asked %q, want %q", asked, want)
		}
	}
}

const askEach = "return Promise.all((args.asks as string[]).map((ask) => agent().ask(ask)))"

func TestReuseTakesOnlyWhatStillHolds(t *testing.T) {
	m, asked := newSearcher(t)
	u := newUser(t, m.URL, "mkdir sub; echo 0 | tee a b sub/c; echo 'TODO one' > d; echo ignored > .gitignore; echo 0 > ignored; git add .; git commit -qm first")
	u.write("s.ts", mark+"await mark('command');\n"+askEach)
	asks := []string{"read a", "read b | grep TOD[O]", "read sub/c", "glob *.md", "read missing", "read ignored", "explore read a", "write out x", "shell true"}
	given := `{"asks": ["` + strings.Join(asks, `", "`) + `"]}`
	run := func(flags ...string) (string, int) {
		got := u.glmflow(0, append([]string{"run", "s.ts", "--args", given}, flags...)...)
		u.ran("command")
		return compact(got.Result), got.Reused
	}
	first, _ := run()
	asked(append(asks, "read a")...)
	again, reused := run("--reuse")
	asked("shell true")
	if cut := strings.LastIndex(first, ","); reused != 8 || again[:cut] != first[:cut] {
		t.Errorf("reused %d, and got %s after %s", reused, again, first)
	}
	for change, want := range map[string][]string{
		"echo more >> d; git commit -qam other; touch a new": nil,
		"echo 'TODO two' > e":                                {"read b | grep TOD[O]"},
		"echo 1 > a":                                         {"read a", "explore read a", "read a"},
		"touch x.md":                                         {"glob *.md"},
		"touch missing; echo 1 > ignored":                    {"read missing", "read ignored"},
		"rm out":                                             {"write out x"},
	} {
		u.sh(change)
		rehearsal := u.rehearse(0, "run", "s.ts", "--reuse", "--args", given)
		if _, reused := run("--reuse"); rehearsal.Reused != reused || len(rehearsal.Asks) != len(asks)-reused {
			t.Errorf("after %s it reused %d, and rehearsed %+v", change, reused, rehearsal)
		}
		contains(t, strings.Join(rehearsal.Notes, "\n"), "no command ran")
		asked(append(want, "shell true")...)
	}
	u.sh("echo Rule > sub/AGENTS.md; echo 0 > a")
	run("--reuse") // The first answers about a hold again.
	asked("read sub/c", "shell true")

	for _, other := range [][]string{{"--model", "glm-5.1"}, {"--access", "full"}} {
		if _, reused := run(append(other, "--reuse")...); reused != 0 {
			t.Errorf("%v reused %d", other, reused)
		}
	}
	u.write("AGENTS.md", "New rules")
	if _, reused := run("--reuse"); reused != 0 {
		t.Errorf("under other instructions it reused %d", reused)
	}
}

// pruneRun deletes one run, and all that only it needed.
func (u *user) pruneRun(id string) {
	j, err := journal.Open(u.env)
	if err != nil {
		u.t.Fatal(err)
	}
	run, err := j.Run(id)
	if err == nil {
		_, err = j.Remove(run)
	}
	if err := errors.Join(err, j.Close()); err != nil {
		u.t.Fatal(err)
	}
	u.sh("glmflow prune")
}

func TestReuseNeedsNoOlderRunAndGivesEqualAsksTheirOwnAnswers(t *testing.T) {
	m, asked := newSearcher(t)
	u := newUser(t, m.URL, twoFiles)
	u.write("s.ts", `const role = agent(); await role.ask("read b");
		return [await role.ask("then"), await Promise.all([1, 2, 3].map(() => agent().ask("read a")))]`)
	first := u.glmflow(0, "run", "s.ts")
	asked("read b", "then", "read a", "read a", "read a")
	before := first.RunID
	for range 3 {
		last := u.glmflow(0, "run", "./s.ts", "--reuse", "--max-asks", "1")
		if compact(last.Result) != compact(first.Result) || last.Usage.OutputTokens != 0 {
			t.Errorf("got %+v after %s", last, first.Result)
		}
		u.pruneRun(before)
		before = last.RunID
	}
	asked()
	last := u.glmflow(0, "run", "s.ts", "--reuse")
	contains(t, u.sh("glmflow show "+last.RunID+" ask#1@1"), "reused from", "read b")

	// It is a run like any other, for an amendment too.
	u.sh("echo 1 > b; cp s.ts other.ts")
	u.glmflow(0, "amend", last.RunID, "s.ts")
	asked("read b", "then")
	u.glmflow(0, "run", "other.ts", "--reuse")
	asked("read b", "then", "read a", "read a", "read a")
}

func TestReuseHeedsTheServersAndTheSandbox(t *testing.T) {
	m, asked := newSearcher(t)
	u := newUser(t, m.URL, twoFiles)
	u.write("s.ts", `return agent().ask("read a")`)
	const down = "[mcp_servers.db]\ncommand = 'false'"
	for _, settings := range []string{"", "[sandbox]\nread = ['/usr/share']", down, down} {
		u.settings(settings)
		u.glmflow(0, "run", "s.ts", "--reuse")
		asked("read a")
	}
	u.settings("")
	other, askedOther := newSearcher(t)
	u.sh("GLMFLOW_BASE_URL=" + other.URL + " glmflow run s.ts --reuse")
	askedOther("read a")
}

func TestReuseOutlastsAnEditThatMixesARolesTypes(t *testing.T) {
	m := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		if firstLine(r.Prompt()) == "count" {
			return modeltest.Submit(object{"n": 1})
		}
		return modeltest.Reply{Text: "Done."}
	})
	u := newUser(t, m.URL, twoFiles)
	const typed = `const role = agent(); await role.ask<{ n: number }>("count");`
	u.write("s.ts", typed+"return 1")
	u.glmflow(0, "run", "s.ts")
	u.write("s.ts", typed+`return role.ask("explain")`)
	for want := 1; want <= 2; want++ {
		if got := u.glmflow(0, "run", "s.ts", "--reuse"); got.Reused != want {
			t.Errorf("reused %d, want %d", got.Reused, want)
		}
	}
}

func TestARetryStartsAnewIfItsShellWouldSeeOtherFiles(t *testing.T) {
	m, _ := newSearcher(t)
	u := newUser(t, m.URL, twoFiles)
	u.write("s.ts", `return agent().ask<{ n: number }>("shell cat a")`)
	failed := u.glmflow(1, "run", "s.ts")
	u.sh("echo mended > a")
	before := len(m.Requests())
	u.glmflow(1, "resume", failed.RunID)
	if first := m.Requests()[before]; first.Last().Role != "user" {
		t.Errorf("it went on from %q", first.Last().Content)
	}
}

func TestHooksHaveTheirSayInWhatIsReused(t *testing.T) {
	m, asked := newSearcher(t)
	u := newUser(t, m.URL, twoFiles)
	u.settings(hook("UserPromptSubmit", "", "echo prompt >> ~/ran; cat ~/context 2>/dev/null || true"))
	u.write("s.ts", `return agent().ask("read a")`)
	if first := u.sh("glmflow run s.ts 2>&1"); strings.Contains(first, "--reuse") {
		t.Errorf("with nothing to reuse it says: %s", first)
	}
	contains(t, u.sh("glmflow run s.ts 2>&1"), "--reuse")
	u.ran("prompt prompt")
	asked("read a", "read a")
	u.rehearse(0, "run", "s.ts", "--reuse")
	u.connect(nil).call("CreateWorkflow", object{"path": "s.ts", "reuse": true})
	u.ran("prompt")
	asked()
	u.sh("echo It is Friday. > ~/context; glmflow run s.ts --reuse")
	asked("read a")
}

func TestARetryGoesOnFromTheLastGoodTurn(t *testing.T) {
	var ending atomic.Pointer[modeltest.Reply]
	m := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		if len(r.Messages) < 6 {
			return modeltest.Call("read_file", object{"path": map[int]string{2: "a", 4: "b"}[len(r.Messages)]})
		}
		return *ending.Load()
	})
	u := newUser(t, m.URL, twoFiles)
	u.write("s.ts", `return agent().ask<{ n: number }>("count")`)
	good, invalid := modeltest.Submit(object{"n": 1}), modeltest.Submit(object{"n": "many"})
	for _, c := range []struct {
		name     string
		failures []modeltest.Reply
		change   string
		requests int
	}{
		{"an invalid result", []modeltest.Reply{invalid}, "", 1},
		{"no result", []modeltest.Reply{{Text: "One."}}, "", 1},
		{"a changed file", []modeltest.Reply{invalid}, "echo 1 >> a", 3},
		{"a second failure", []modeltest.Reply{invalid, invalid}, "", 3},
		{"the content filter", []modeltest.Reply{modeltest.Error(400, "1301", "filtered")}, "", 3},
	} {
		words := []string{"run", "s.ts"}
		for _, failure := range c.failures {
			ending.Store(&failure)
			words = []string{"resume", u.glmflow(1, words...).RunID}
		}
		ending.Store(&good)
		u.sh(c.change)
		before := len(m.Requests())
		if got := compact(u.glmflow(0, words...).Result); got != `{"n":1}` || len(m.Requests())-before != c.requests {
			t.Errorf("after %s: got %s in %d requests", c.name, got, len(m.Requests())-before)
		}
	}
}

func TestUnderReuseANoteOutdatesOnlyItsReaders(t *testing.T) {
	m, asked := newSearcher(t)
	u := newUser(t, m.URL, twoFiles)
	u.settings("[memory]\nenabled = true\ndistil = false")
	u.write("s.ts", askEach)
	dir := regexp.MustCompile(`/\S+/memory/\S*[^\s.]`).FindString(u.sh("glmflow memory list 2>&1"))
	u.sh("mkdir -p " + dir + "; echo Use tabs. > " + dir + "/style.md")
	readsNote := "read " + dir + "/style.md"
	run := `glmflow run s.ts --reuse --args '{"asks": ["read a", "` + readsNote + `"]}'`
	contains(t, u.sh(run), "Use tabs.")
	asked("read a", readsNote)
	contains(t, u.sh("echo New. > "+dir+"/other.md; "+run+" --dry-run; "+run), "2 asks would be reused")
	asked()
	u.sh("echo Use spaces. > " + dir + "/style.md; " + run)
	asked(readsNote)
}
