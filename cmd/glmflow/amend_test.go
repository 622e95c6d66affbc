//go:build unix

package main

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

func TestAMigrationRetriesOnlyItsFailures(t *testing.T) {
	const each = `const one = async (f: string) => { const old = await files.read(f); try { await agent().ask(%s); } catch {} };
		const paths = (await files.grep("old", "src")).map((m) => m.path);`
	const byTool, byShell = "`read ${f} | write ${f} new | ${old}`", "`shell echo new > ${f} | ${old}`"
	for name, c := range map[string]struct {
		files       int
		ask, script string
	}{
		"at once":          {300, byTool, `await Promise.all(paths.map(one));`},
		"in a row":         {30, byTool, `for (const f of paths) await one(f);`},
		"shells in a pool": {30, byShell, `await Promise.all([1, 2, 3, 4].map(async () => { for (let f; (f = paths.shift()); ) await one(f); }));`},
	} {
		t.Run(name, func(t *testing.T) {
			m := newLiteral(t)
			u := newUser(t, m.URL, fmt.Sprintf("mkdir src; for i in $(seq %d); do printf old > src/$i.js; done", c.files))
			u.write("s.ts", fmt.Sprintf(each, c.ask)+c.script)
			m.set(func() { m.broken = []string{"/2.js", "/11.js", "/17.js"} })
			first := u.glmflow(1, "run", "s.ts", "--strict", "--concurrency", "16")
			if first.Status != journal.Completed || first.Nodes.Failed != 3 || len(m.forget()) != c.files {
				t.Fatalf("got %+v", first)
			}
			m.set(func() { m.broken = nil })
			second := u.glmflow(0, "resume", "--retry-failed", "--strict")
			if asked := m.forget(); len(asked) != 3 || second.ResumedFrom != first.RunID || second.Nodes != (journal.Nodes{Executed: 3, Replayed: 2*c.files - 2}) {
				t.Fatalf("asked %q, got %+v", asked, second)
			}
			if left := u.sh("grep -rl old src || true"); left != "" || second.Usage.OutputTokens > 90 {
				t.Errorf("%s is left, after %+v", left, second.Usage)
			}
			// The first run's id now stands for the retry, in which nothing is left to do.
			if again := u.glmflow(0, "resume", first.RunID, "--retry-failed"); again.RunID != second.RunID {
				t.Errorf("got %+v", again)
			}
			m.wasAsked(t)
		})
	}
}

func TestAnEditLosesNothingThatIsTheSame(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	const header = "/* zcode-workflow\ndescription: d\nargs:\n  who: {type: string, required: true}\n  n: {type: number, default: %d}\n*/\n" + mark
	u.write("s.ts", fmt.Sprintf(header, 1)+`const a = agent("a", "terse");
		const out = [await a.ask("one " + args.who), await a.ask("two"), await agent("b").ask("three")];
		await mark("test");
		return [...out, args.n];`)
	first := u.glmflow(0, "run", "s.ts", "--arg", "who=me")
	m.wasAsked(t, "one me", "two", "three")
	u.ran("test")

	u.write("s.ts", fmt.Sprintf(header, 2)+`await agent().ask("inserted");
		await mark("test");
		const third = await agent().ask("three"), a = agent("renamed", {system: "terse"});
		return [await a.ask("one " + args.who), await a.ask("two"), third, args.n, run.resumedFrom];`)
	second := u.glmflow(0, "amend", first.RunID, "s.ts")
	m.wasAsked(t, "inserted")
	u.ran("")
	if want := strings.Replace(compact(first.Result), "1]", `2,"`+first.RunID+`"]`, 1); compact(second.Result) != want || second.Reused != 4 {
		t.Errorf("got %s, want %s", second.Result, want)
	}

	// A run that ends early hides nothing from the next.
	u.write("s.ts", `throw new Error("typo")`)
	third := u.glmflow(1, "amend", second.RunID, "s.ts")
	u.write("s.ts", `const a = agent("a", "terse");
		await a.ask("one me"); await a.ask("between"); await a.ask("two");
		await agent("b", "other persona").ask("three"); await agent("c", {model: "glm-5.2"}).ask("inserted");
		await agent("d").ask("three");
		try { await agent("e").ask<number>("inserted"); } catch {}`)
	u.glmflow(0, "amend", third.RunID, "s.ts")
	if asked := m.forget(); strings.Join(asked[:5], ",") != "between,two,three,inserted,inserted" {
		t.Errorf("asked %q", asked)
	}
}

func TestReuseSeesWhatHasChanged(t *testing.T) {
	const reviewer, fixer, sheller = "read a.txt", "write b.txt fixed", "shell echo made > d.txt"
	const script = mark + `phase("Look"); const seen = [await files.read("c.txt"), await files.read("secret"), await files.glob("*.md"), (await git.log()).length];
		await agent().ask("read a.txt");
		phase("Fix"); await agent().ask("write b.txt fixed"); await agent().ask("shell echo made > d.txt");
		await mark("test"); return seen;`
	for name, c := range map[string]struct {
		edit, from, to string
		flags, asked   []string
		ran, result    string
		shown          string
	}{
		"nothing":                 {edit: "touch a.txt; cp b.txt ~/b; rm b.txt; cp ~/b b.txt", shown: "reused from ask#1@1"},
		"a file that was read":    {edit: "echo x >> a.txt", asked: []string{reviewer}, ran: "test", shown: "a.txt was changed outside the run"},
		"edits that are gone":     {edit: "git checkout -q .", asked: []string{fixer}}, // It makes them again, so the test holds.,
		"a shell's edit is gone":  {edit: "rm d.txt", asked: []string{sheller}},
		"another file":            {edit: "echo > other", ran: "test", shown: "1 reused ask (ask#3@1) also used a shell"},
		"the script's own reads":  {edit: "printf C > c.txt; echo > new.md", ran: "test", result: `["C","s",["new.md"],1]`},
		"an ignored file":         {edit: "printf S > secret", ran: "test", result: `["c","S",[],1]`},
		"a commit":                {edit: "git commit -qam more", ran: "test", result: `["c","s",[],2]`},
		"a forced phase":          {flags: []string{"--rerun", "Look"}, asked: []string{reviewer}, shown: "it was asked to run again"},
		"a live node that reads":  {from: `phase("Look");`, to: `await mark("new", "cat a.txt");`, ran: "new"},
		"a live node that writes": {from: `phase("Look");`, to: `await mark("new", "echo x >> a.txt");`, asked: []string{reviewer}, ran: "new test", shown: "a.txt was changed by"},
		"a write of the same":     {from: `phase("Look");`, to: `await agent().ask("write a.txt a");`, asked: []string{"write a.txt a"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newLiteral(t)
			u := newUser(t, m.URL, "for f in a b c; do printf $f > $f.txt; done; printf s > secret; echo secret > .gitignore; git add .; git commit -qm first")
			u.write("s.ts", script)
			first := u.glmflow(0, "run", "s.ts")
			m.forget()
			u.ran("test")
			u.sh(c.edit)
			u.write("edited.ts", strings.Replace(script, c.from, c.to, 1))
			second := u.glmflow(0, append([]string{"amend", first.RunID, "edited.ts"}, c.flags...)...)
			m.wasAsked(t, c.asked...)
			u.ran(c.ran)
			if got := compact(second.Result); got != c.result && (c.result != "" || got != compact(first.Result)) {
				t.Errorf("got %s", got)
			}
			contains(t, u.sh("glmflow show "+second.RunID), c.shown)
			// What the successor left is the state that the next one compares with.
			u.glmflow(0, "amend", second.RunID, "edited.ts")
			m.wasAsked(t)
			u.ran("")
		})
	}
}

func TestWorkThatMovesPastAnEditRunsAgain(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "printf old > f")
	const look, fix = `const seen = (await mark("cat", "cat f")).stdout + await files.read("f");`, `await agent().ask("write f new");`
	u.write("s.ts", mark+look+fix+"return seen")
	first := u.glmflow(0, "run", "s.ts")
	u.write("s.ts", mark+fix+look+"return seen")
	if second := u.glmflow(0, "amend", first.RunID, "s.ts"); compact(first.Result)+compact(second.Result) != `"oldold""newnew"` {
		t.Errorf("got %s, then %s", first.Result, second.Result)
	}
	m.wasAsked(t, "write f new")
}

func TestAnErroredRunGoesOnWithItsUnfinishedAsks(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	const long = "write a 1 | write b 2 | write c 3"
	deep := make(chan struct{})
	m.set(func() {
		m.broken = []string{"bad"}
		m.hold = func(ctx context.Context, prompt string, step int) {
			if prompt == "bad" {
				<-deep
			} else if step == 2 {
				close(deep)
				<-ctx.Done()
			}
		}
	})
	u.write("s.ts", mark+`await Promise.all([agent().ask("`+long+`"), agent().ask("bad")]);
		if ((await mark("flaky", "test -e ~/mended")).exitCode) throw new Error("tests fail");`)
	u.glmflow(1, "run", "s.ts")
	m.forget()
	m.set(func() { m.broken, m.hold = nil, nil })
	second := u.glmflow(1, "resume")
	m.wasAsked(t, "bad")
	contains(t, u.sh("glmflow show "+second.RunID), "continued from ask#1@1", "it failed")

	// The command that the script gave up on runs again, though no file has changed.
	u.sh("touch ~/mended")
	u.glmflow(0, "resume")
	m.wasAsked(t)
	u.ran("flaky flaky")
}

func TestAResumeWarnsOfEditsAndAnAmendSeesThem(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "printf a > a")
	u.write("s.ts", `await agent().ask("read a"); await agent().ask("two");`)
	id := u.glmflow(3, "run", "s.ts", "--max-asks", "1").RunID
	m.forget()
	u.sh("echo x >> a; echo >> s.ts")
	if got := u.glmflow(0, "resume", "--max-asks", "2"); len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "repeated: a;") {
		t.Errorf("got %q", got.Warnings)
	}
	m.wasAsked(t, "two")
	u.glmflow(0, "amend", id, "s.ts")
	m.wasAsked(t, "read a")
}

func TestACommandThatIsToRunOnceAsksFirst(t *testing.T) {
	u := newUser(t, "", "")
	t.Cleanup(u.stopAll)
	script := `return (await world.run("sh", ["-c", "echo deploy >> ~/ran; test -e ~/quick || { touch ~/began; sleep 100; }; echo ok"], {once: true})).stdout`
	u.write("s.ts", script)
	id := u.glmflow(0, "run", "s.ts", "--detach").RunID
	for range 2 { // Each crash takes another answer.
		u.sh("until test -e ~/began; do sleep 0.02; done; rm ~/began")
		u.killDetached(id)
		u.ran("deploy")
		stopped := u.glmflow(3, "resume", "--no-wait")
		question := stopped.Waiting.Questions()[0]
		if u.ran(""); question.Reason != "approval" {
			t.Fatalf("got %+v", question)
		}
		u.connect(nil).call("ResolveWorkflowQuestion", object{"question_id": question.ID, "answer": "yes"}).has("code", "needs_person")
		u.glmflow(2, "answer", id, "maybe")
		u.glmflow(0, "answer", id, "y")
		u.glmflow(0, "resume", "--detach")
	}
	u.sh("until test -e ~/began; do sleep 0.02; done; touch ~/quick")
	u.glmflow(0, "stop", id)
	u.glmflow(3, "resume", "--no-wait")
	u.glmflow(0, "answer", id, "yes")
	u.glmflow(0, "resume", "--no-wait")
	u.ran("deploy deploy")

	for _, c := range []struct{ edit, answer, result string }{
		{"echo > changed", "no", `"ok\n"`},
		{"sed -i.old 's/once: true/once: true, timeoutMs: 9000/' s.ts", "done", `""`},
	} {
		u.sh(c.edit)
		id = u.glmflow(3, "amend", id, "s.ts", "--no-wait").RunID
		u.glmflow(0, "answer", id, c.answer)
		if got := u.glmflow(0, "resume"); compact(got.Result) != c.result {
			t.Errorf("after %s got %s", c.answer, got.Result)
		}
		u.ran("")
	}
}

func TestAmendOverMCPTakesOverARunningRun(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	u.write("s.ts", `const a = await agent().ask("one " + args.n); await human.ask("stuck"); return a`)
	c := u.connect(nil)
	id := c.call("CreateWorkflow", object{"path": "s.ts", "args": object{"n": 7}, "max_tokens": 5000}).
		has("status", "running", "limits", `{"maxAsks":1000,"maxTokens":5000}`).text("runId")
	c.call("AmendWorkflow", object{"run_id": id, "path": "s.ts"}).has("code", "script_unchanged")
	c.call("AmendWorkflow", object{"run_id": id, "script": "return nope"}).has("code", "compile_failed", "status", "running")
	c.call("AmendWorkflow", object{"run_id": id, "script": "return 1", "max_asks": 1e6}).has("code", "above_ceiling", "status", "running")
	c.call("AmendWorkflow", object{"run_id": id, "max_concurrency": 33}).has("runId", id, "retuned.maxConcurrency", 33)
	// The change is in force when the call returns, however soon the next one comes.
	c.call("AmendWorkflow", object{"run_id": id, "max_concurrency": 33}).has("code", "workflow_retune_unchanged")
	// A model that fills in every parameter must not have the run stopped for that.
	c.call("AmendWorkflow", object{
		"run_id": id, "max_concurrency": 34, "script": "", "args": object{}, "rerun": []string{}, "unconfined": []string{},
	}).has("runId", id, "retuned.maxConcurrency", 34, "retuned.previous", 33)
	c.call("AmendWorkflow", object{"run_id": id, "max_concurrency": 33}).has("retuned.maxConcurrency", 33, "retuned.previous", 34)
	u.sh("until grep -q '33 asks at once' ~/logs/" + id + ".log; do sleep 0.02; done")

	next := c.call("AmendWorkflow", object{"run_id": id, "script": `return agent().ask("one " + args.n)`}).
		has("status", "completed", "resumedFrom", id, "result", "answer 1", "nodes.reused", 1, "limits.maxTokens", 5000).text("runId")
	m.wasAsked(t, "one 7")
	c.call("GetWorkflowRun", object{"run_id": id}).has("stopReason", facade.StopSuperseded, "supersededBy", next)
	c.call("ResumeWorkflowRun", object{"run_id": id}).has("code", "superseded")
}

func TestARunThatWindsDownTakesARetune(t *testing.T) {
	m := newLiteral(t)
	m.set(func() { m.hold = func(ctx context.Context, _ string, _ int) { <-ctx.Done() } })
	u := newUser(t, m.URL, "")
	t.Cleanup(u.stopAll)
	u.write("s.ts", `await Promise.all([agent().ask("a"), agent().ask("b")])`)
	id := u.glmflow(0, "run", "s.ts", "--detach", "--max-asks", "1").RunID
	u.sh("until grep -q 'nothing more starts' ~/logs/" + id + ".log; do sleep 0.02; done")
	u.connect(nil).call("AmendWorkflow", object{"run_id": id, "max_concurrency": 33}).has("retuned.maxConcurrency", 33)
}
