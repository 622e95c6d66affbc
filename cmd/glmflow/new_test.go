//go:build unix

package main

import (
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

func (u *user) author(status int, args ...string) (authored view.Authored) {
	u.t.Helper()
	u.start(append([]string{"new"}, args...)...).wait(status, &authored)
	return authored
}

func fenced(script string) modeltest.Reply {
	return modeltest.Reply{Text: "Here it is.\n```ts\n" + script + "\n```\nRun it with:\n```sh\nls\n```"}
}

func TestNewRepairsFromTheCheckAndARehearsalAndRunsNothing(t *testing.T) {
	const sound = `/* zcode-workflow
description: Audit
args:
  what: { type: string, required: true }
*/
phase("Audit");
await world.run("touch", ["ran"]);
return await agent("auditor").ask("Audit " + args.what);`
	server := modeltest.Script(t, fenced(`console.log("hello")`), fenced(`(await agent().ask("a") as any).missing.length`), fenced(sound))
	u := newUser(t, server.URL, "mkdir -p .glmflow/workflows; echo 'return 1' > .glmflow/workflows/audit-handlers.ts")
	got := u.author(0, "Audit handlers!")
	if got.Name != "audit-handlers-2" || readFile(t, got.Path) != sound+"\n" || got.Rounds != 3 || got.Draft != "" || got.Warning != "" || got.Diagnostics != nil ||
		got.Plan.Phases[0] != "Audit" || got.Usage.InputTokens != 300 || *got.Usage.CostUSD <= 0 {
		t.Errorf("got %+v", got)
	}
	requests := server.Requests()
	contains(t, requests[0].Messages[0].Content, "# Writing glmflow workflows", "declare const files")
	contains(t, requests[0].Prompt(), "Audit handlers!")
	contains(t, requests[1].Prompt(), "fails the check", "console")
	contains(t, requests[2].Prompt(), "rehearsal errored at line 1")
	contains(t, u.sh("glmflow workflows; cat .glmflow/workflows/audit-handlers.ts"), "audit-handlers-2 (project) Audit", "return 1")
	u.sh(`test ! -e ran -a ! -e ~/journal.db -a -z "$(ls .glmflow/workflow-drafts)"`)

	// None of these may reach the model.
	contains(t, u.glmflow(2, "new", "x", "--name", "audit-handlers").Error.Message, "exists")
	contains(t, u.glmflow(2, "new", "x", "--name", "../up").Error.Message, "cannot name")
	contains(t, u.glmflow(2, "new", " ").Error.Message, "empty")
	contains(t, u.glmflow(2, "new", "x", "--max-rounds", "0").Error.Message, "--max-rounds")
}

func TestNewLosesNoScriptThatWasPaidFor(t *testing.T) {
	server := modeltest.Script(t, fenced("first()"), fenced("second()"), fenced("third()"), modeltest.Error(401, "1000", "bad key"), fenced("fourth()"))
	u := newUser(t, server.URL, "")
	if got := u.author(1, "x", "--max-rounds", "2"); got.OK || got.Diagnostics == nil || readFile(t, u.dir, got.Draft) != "second()\n" {
		t.Errorf("out of rounds: got %+v", got)
	}
	if got := u.author(3, "x"); readFile(t, u.dir, got.Draft) != "third()\n" || got.Usage.InputTokens != 100 {
		t.Errorf("refused by the provider: got %+v", got)
	}
	u.sh("test ! -e .glmflow/workflows; rm -r .glmflow/workflow-drafts; touch .glmflow/workflow-drafts")
	contains(t, u.sh("glmflow new x --max-rounds 1 || true"), "here it is:\n\nfourth()")
}

func TestNewSavesAScriptThatOnlyPlaceholdersBreak(t *testing.T) {
	parses := fenced(`return JSON.parse((await world.run("go", ["env", "-json"])).stdout)`)
	u := newUser(t, modeltest.Script(t, modeltest.Reply{Text: "```ts\nreturn 1", Finish: "length"}, parses, parses).URL, "")
	contains(t, u.sh("glmflow new 'show the env' --global --name env"), "was cut", "Saved env as ", "warning: its rehearsal errored", "3 rounds", "300 tokens in", "glmflow run env")
	contains(t, u.sh("glmflow workflows"), "env (global)")
}
