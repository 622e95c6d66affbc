package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func TestALoopIsPointedOutAndThenEnded(t *testing.T) {
	if testing.Short() {
		t.Skip("it holds many long conversations")
	}
	read := func(path string) reply { return modeltest.Call("read_file", object{"path": path}) }
	shell := func(command string) reply { return modeltest.Call("shell", object{"command": command}) }
	for name, c := range map[string]struct {
		circle []reply
		// toldAfter is the number of turns, and zero for honest work.
		toldAfter int
	}{
		"one call":               {[]reply{read("a")}, 5},
		"two in a turn":          {[]reply{together(read("a"), read("b"))}, 5},
		"three in a circle":      {[]reply{read("a"), shell("echo " + secret), read("b")}, 7},
		"a success and a fault":  {[]reply{read("a"), read("missing")}, 6},
		"a sleep of nothing":     {[]reply{shell("sleep 0; cat a")}, 5},
		"words about waiting":    {[]reply{shell("echo please wait; grep -c watch a || true")}, 5},
		"polling by exit code":   {[]reply{shell("sleep 0.001; test -f done")}, 0},
		"polling with a timeout": {[]reply{shell("timeout 0.001 tail -f /dev/null; echo pending")}, 0},
		"polling":                {[]reply{shell("sleep 0.001; cat a")}, 0},
		"polling in two steps":   {[]reply{shell("sleep .001"), read("a")}, 0},
		"results that change":    {[]reply{shell("echo x >> a; wc -l a")}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.write("a", "a\n")
			r.write("b", "b\n")
			server := modeltest.Start(t, func(_ context.Context, request modeltest.Request) reply {
				turns := strings.Count(string(request.Body), `"role":"assistant"`)
				if turns == 40 {
					return finished()
				}
				return c.circle[turns%len(c.circle)]
			})
			got := r.askAt(t.Context(), server, plain())
			told := slices.IndexFunc(got.requests, func(request modeltest.Request) bool {
				return strings.Contains(request.Last().Content, "going in circles")
			})
			if max(told, 0) != c.toldAfter || (got.Failure == nil) != (c.toldAfter == 0) {
				t.Fatalf("told after %d turns of %d: %v, %v", told, len(got.requests), got.Failure, got.err)
			}
			if c.toldAfter > 0 && (len(got.requests) != c.toldAfter+16 || !strings.Contains(got.Failure.Message, "in a loop")) {
				t.Errorf("after %d turns: %v", len(got.requests), got.Failure)
			}
		})
	}
}

func TestArgumentsWhoseMeaningIsClear(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"path": "f.json", "content": 1.50}`:              "1.50",
		`"{\"path\": \"f.json\", \"content\": \"twice\"}"`: "twice",
		`{"path": "f.json", "content": {"b": 1, "a": []}}`: "{\n  \"b\": 1,\n  \"a\": []\n}\n",
		`{"path": "f.go", "content": {"b": 1}}`:            "",
	} {
		r := newRig(t)
		var asked string
		r.opts.Confirm = true
		r.opts.Inquire = func(_ context.Context, question facade.Question) (json.RawMessage, error) {
			asked = question.Details[1].Text
			return []byte(`"yes"`), nil
		}
		r.ask(plain(), rawCall("write_file", arguments), finished())
		if got := r.read("f.json") + r.read("f.go"); got != want || want != "" && !strings.Contains(asked, "+"+strings.ReplaceAll(strings.TrimSpace(want), "\n", "\n+")) {
			t.Errorf("%s wrote %q, after the question %s", arguments, got, asked)
		}
	}
}

func TestExploringTheSameAgainIsALoopHoweverItIsAnswered(t *testing.T) {
	r := newRig(t)
	var answers atomic.Int32
	server := modeltest.Start(t, func(_ context.Context, request modeltest.Request) reply {
		body := string(request.Body)
		switch {
		case strings.Contains(body, "You explore the workspace"):
			return modeltest.Reply{Text: fmt.Sprint("answer ", answers.Add(1))}
		case strings.Contains(body, "going in circles"), answers.Load() == 12:
			return finished()
		}
		return modeltest.Call("explore", object{"task": "What changed?"})
	})
	r.askAt(t.Context(), server, plain())
	if answers.Load() != 5 {
		t.Errorf("it was told after %d answers", answers.Load())
	}
}
