//go:build unix

package main

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

const wrongAnswer = `echo 41 > answer; echo 'grep -x 42 answer' > test.sh; echo '*.log' > .gitignore; git add .; git commit -qm first
`

// implementing returns a user whose implementer runs a command in each round, and whose reviewer has the given findings.
// That reviewer says nothing of changed tests.
func implementing(t *testing.T, setup string, findings []object, commands ...string) *user {
	server := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		switch last := r.Last(); {
		case strings.HasPrefix(last.Content, "Someone else"):
			return modeltest.Submit(object{
				"taskIsDone": true, "findings": append([]object{}, findings...), "testChanges": []any{},
				"title": "Say <b>42</b>", "summary": []string{"# See\n![it](x)"},
			})
		case last.Role == "user" && !strings.HasPrefix(last.Content, "Read the code"):
			return modeltest.Call("shell", object{"command": commands[strings.Count(string(r.Body), "The work is not ready")]})
		}
		return modeltest.Reply{Text: "Done."}
	})
	return newUser(t, server.URL, wrongAnswer+setup)
}

func TestImplementLeavesATestedBranch(t *testing.T) {
	u := implementing(t, "echo mine > notes", nil, "echo 43 > answer", "echo 42 > answer")
	got := u.glmflow(0, "run", "implement", "--arg", "task=Say $(touch ~/ran) `42`\n# now", "--arg", "branch=fix")
	var result struct {
		Ready        bool
		Branch, Test string
		Rounds       int
	}
	if err := json.Unmarshal(got.Result, &result); err != nil || !result.Ready || result.Branch != "fix" || result.Test != "sh test.sh" || result.Rounds != 2 {
		t.Errorf("got %s", got.Result)
	}
	u.prints("test ! -e ~/ran; git branch --format='%(refname:short)'; git diff --name-only main fix; git show fix:answer; cat answer notes",
		"fix\nmain\nanswer\n42\n41\nmine\n")
	contains(t, readFile(t, got.Artifacts[0].Path), `# Say \<b\>42\</b\>`, `\# See !\[it\](x)`, "\n    # now\n")
}

func TestImplementHasNoFalseSuccess(t *testing.T) {
	for want, c := range map[string]struct {
		setup, command, test string
		findings             []object
	}{
		"Nothing was changed":       {command: "true", test: "true"},
		"test.sh changes the tests": {command: "echo true > test.sh"},
		"answer: It is a guess":     {command: "echo 42 > answer", findings: []object{{"path": "answer", "problem": "It is a guess"}}},
		"ran no tests":              {command: "echo 42 > answer", test: "echo '? a [no test files]'"},
		"cannot be run":             {test: "no-such-program"},
		"install what they need":    {test: "echo 'python3: No module named pytest'; false"},
		"No test command":           {setup: "git rm -q test.sh"},
		// They pass only with an edit that is not committed, or with a file that git ignores.
		"The tests fail": {setup: "echo 42 > answer", command: "touch new a.log", test: "sh test.sh || test -e a.log"},
	} {
		t.Run(want, func(t *testing.T) {
			u := implementing(t, c.setup, c.findings, c.command)
			contains(t, u.glmflow(1, "run", "implement", "--arg", "task=Say 42", "--arg", "rounds=1", "--arg", "test="+c.test).Error.Message, want)
		})
	}
}

func TestImplementRehearsesToItsEnd(t *testing.T) {
	u := newUser(t, "", "")
	contains(t, u.sh("glmflow run implement --arg task=x --dry-run --fail-commands 2>&1"), "reviewer", "The rehearsal completed")
}
