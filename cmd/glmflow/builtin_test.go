//go:build unix

package main

import (
	"path/filepath"
	"testing"
)

func TestBuiltInWorkflowsRunAnywhere(t *testing.T) {
	u := newUser(t, "", "mkdir review; echo a > a.txt; git add .; git commit -qm first")
	u.write("outer.ts", `return await workflow("review")`)
	contains(t, u.sh("glmflow workflows"), "health (builtin) Report", "--arg top=<number>", "(default 10)", "(required)")
	contains(t, u.sh("glmflow run outer.ts --dry-run --no-project-config 2>&1"), "reviewer of outer.ts", "The rehearsal completed")
	contains(t, u.sh("glmflow __complete run hea; glmflow __complete workflows copy mig"), "health", "migrate")
	contains(t, u.refusal("run", "helth"), "did you mean health?")
	contains(t, u.refusal("check", "fix"), "did you mean fix-packages or fix-tests?")

	run := u.glmflow(0, "run", "health")
	contains(t, u.sh("glmflow test --export "+run.RunID+" > health.test.json; glmflow test health.test.json"), "ok")
	u.connect(nil).call("CreateWorkflow", object{"saved": object{"name": "health"}, "dry_run": true}).has("name", "builtin:health")
}

func TestACopyHidesItsBuiltInWorkflow(t *testing.T) {
	u := newUser(t, "", "")
	contains(t, u.sh("glmflow workflows copy fix-tests"), ".glmflow/workflows/fix-tests.ts", "glmflow run fix-tests --arg test=... --dry-run")
	if readFile(t, u.dir, ".glmflow/workflows/fix-tests.ts") != readFile(t, example("fix-tests.ts")) {
		t.Error("the copy differs")
	}
	u.write(".glmflow/workflows/fix-tests.ts", `return "mine"`)
	contains(t, u.refusal("workflows", "copy", "fix-tests"), "exists, and is left as it is")
	contains(t, u.refusal("workflows", "copy", "reveiw"), "did you mean review?")
	contains(t, u.sh("glmflow workflows copy fix-tests --global"), filepath.Join(u.env, "workflows", "fix-tests.ts"), "the name still means")
	contains(t, u.sh("glmflow workflows"), "fix-tests (project)\n  hides the built-in workflow, which still runs as builtin:fix-tests")
	u.prints("glmflow run fix-tests 2>/dev/null", "mine\n")
	contains(t, u.refusal("run", "builtin:fix-tests"), "the argument test")
}
