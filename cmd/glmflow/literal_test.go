//go:build unix

package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// A literal is a model that does just what the first line of its prompt says: steps such as
// "read PATH", "write PATH TEXT" and "shell COMMAND", parted by " | ". So are "escalate QUESTION",
// "explore TASK" and "repeat", which answers with the last result. Then it answers, each time
// in other words. It refuses a prompt that broken names.
type literal struct {
	*modeltest.Server

	mu     sync.Mutex
	broken []string
	asked  []string
	// hold, if set, is called before each reply.
	hold func(ctx context.Context, prompt string, step int)
}

func newLiteral(t *testing.T) *literal {
	m := &literal{}
	m.Server = modeltest.Start(t, func(ctx context.Context, request modeltest.Request) modeltest.Reply {
		prompt, _, _ := strings.Cut(request.Prompt(), "\n")
		if strings.HasPrefix(prompt, "This message has come") { // What steers it comes after a preface.
			_, prompt, _ = strings.Cut(request.Prompt(), "\n\n")
		}
		step := 0
		for i := len(request.Messages) - 1; request.Messages[i].Role != "user"; i-- {
			if request.Messages[i].Role == "tool" {
				step++
			}
		}
		m.mu.Lock()
		if step == 0 {
			m.asked = append(m.asked, prompt)
		}
		broken, hold := slices.ContainsFunc(m.broken, func(part string) bool { return strings.Contains(prompt, part) }), m.hold
		m.mu.Unlock()
		if hold != nil {
			hold(ctx, prompt, step)
		}
		if broken {
			return modeltest.Error(400, "1301", "filtered")
		}
		steps := strings.Split(prompt, " | ")
		switch verb, rest, _ := strings.Cut(append(steps, "")[step], " "); verb {
		case "read":
			return modeltest.Call("read_file", object{"path": rest})
		case "write":
			path, text, _ := strings.Cut(rest, " ")
			return modeltest.Call("write_file", object{"path": path, "content": text})
		case "remember":
			name, text, _ := strings.Cut(rest, " ")
			return modeltest.Call("remember", object{"name": name, "text": text})
		case "glob":
			return modeltest.Call("glob", object{"pattern": rest})
		case "grep":
			pattern, glob, _ := strings.Cut(rest, " ")
			return modeltest.Call("grep", object{"pattern": pattern, "glob": glob})
		case "skill":
			return modeltest.Call("skill", object{"name": rest})
		case "escalate":
			return modeltest.Call("escalate", object{"question": rest})
		case "explore":
			return modeltest.Call("explore", object{"task": rest})
		case "repeat":
			return modeltest.Reply{Text: request.Last().Content}
		case "shell":
			return modeltest.Call("shell", object{"command": rest})
		}
		return modeltest.Reply{Text: fmt.Sprint("answer ", len(m.Requests()))}
	})
	return m
}

func (m *literal) set(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

// wasAsked demands the prompts that were begun since the last call, in any order.
func (m *literal) wasAsked(t *testing.T, want ...string) {
	t.Helper()
	if got := m.forget(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Fatalf("the model was asked %q, want %q", got, want)
	}
}

func (m *literal) forget() (asked []string) {
	m.set(func() { asked, m.asked = m.asked, nil })
	return asked
}

func (u *user) sh(script string) string {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), time.Minute)
	defer cancel()
	out, err := u.commandUntil(ctx, "sh", "-ec", script).CombinedOutput()
	if err != nil {
		u.t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func (u *user) prints(script, want string) {
	u.t.Helper()
	if got := u.sh(script); got != want {
		u.t.Errorf("%s\nprints %q, want %q", script, got, want)
	}
}

// twoFiles sets up a repository with one commit.
const twoFiles = "echo 0 | tee a b; git add .; git commit -qm first\n"

// ran demands the words that commands have added to $HOME/ran since the last call.
func (u *user) ran(want string) {
	u.t.Helper()
	if got := strings.Join(strings.Fields(u.sh("touch ~/ran; cat ~/ran; rm ~/ran")), " "); got != want {
		u.t.Fatalf("the commands that ran are %q, want %q", got, want)
	}
}

// mark is a function for scripts that runs a command which ran will see.
const mark = "const mark = (word: string, then = 'true') => world.run('sh', ['-c', `echo ${word} >> ~/ran; ${then}`]);\n"
