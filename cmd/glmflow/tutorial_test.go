//go:build unix

package main

import (
	"context"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// tutor gives the answers that the tutorial expects of a model.
func tutor(_ context.Context, r modeltest.Request) modeltest.Reply {
	hasActed := r.Last().Role == "tool"
	switch path, isInspection := strings.CutPrefix(r.Prompt(), "Is "); {
	case isInspection && !hasActed:
		return modeltest.Call("read_file", object{"path": strings.Fields(path)[0]})
	case isInspection:
		return modeltest.Submit(object{"correct": !strings.Contains(r.Last().Content, "$1 - $2"), "why": "I read it."})
	case strings.Contains(r.Prompt(), "Make the tests pass") && !hasActed:
		return modeltest.Call("shell", object{"command": "echo 'add() { echo $(($1 + $2)); }' > src/add.sh"})
	}
	return modeltest.Reply{Text: "add subtracts."}
}

// followTheTutorial runs its commands in one shell, in an empty folder, and checks what it says will happen.
func (u *user) followTheTutorial() {
	u.t.Helper()
	model := modeltest.Start(u.t, tutor)
	const ownFilesAreUnchanged = "git diff --exit-code"
	setup := "exec 2>&1; export GLMFLOW_BASE_URL=" + model.URL + " GLMFLOW_MODEL=glm-5.3\n"
	said := u.follow(u.t.TempDir(), setup+strings.Join(blocks(u.t, "docs/tutorial.md", "sh"), "")+ownFilesAreUnchanged)
	contains(u.t, said, "stopped (interrupted)", "3 replayed", `"src/add.sh"`, `"passed": false`,
		`"report": "add subtracts."`, "+add() { echo $(($1 + $2)); }")
	// Two for each of the two inspections, one for the report, and two for the goal.
	if requests := len(model.Requests()); requests != 7 {
		u.t.Errorf("the model was asked %d times:\n%s", requests, said)
	}
}

func TestTheTutorial(t *testing.T) { newUser(t, "", "").followTheTutorial() }
