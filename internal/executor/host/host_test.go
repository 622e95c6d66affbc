//go:build unix

package host_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/executor/host"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/workspace/versions"
)

func TestReadsGiveTheirValueAndWhatItDependsOn(t *testing.T) {
	r := newRig(t, `mkdir src; printf '\377\376h\0i\0' > wide
		echo needle > src/a.go; echo hay > src/b.go; ln -s src/b.go link`)
	rules := facade.Fact{Kind: facade.FactIgnoreRules}
	repository := facade.Fact{Kind: facade.FactRepository}
	for _, c := range []struct {
		task      facade.Task
		value     string
		footprint *facade.Footprint
	}{
		{r.task(facade.OpRead, "wide"), `"hi"`, &facade.Footprint{Read: []string{"wide"}}},
		{r.task(facade.OpRead, "link"), `"hay\n"`, &facade.Footprint{Read: []string{"src/b.go"}, Via: []string{"link"}}},
		{
			r.task(facade.OpGlob, "src/*.go"), `["src/a.go","src/b.go"]`,
			&facade.Footprint{
				Pattern: "src/*.go", NamesOnly: true, Read: []string{"src/a.go", "src/b.go"}, Via: []string{"src"},
				Facts: []facade.Fact{rules, {Kind: facade.FactIgnoredMatches, Name: "src/*.go"}},
			},
		},
		{
			r.task(facade.OpGrep, "need"), `[{"path":"src/a.go","line":1,"text":"needle"}]`,
			&facade.Footprint{
				Pattern: "**", Read: []string{"src/a.go"}, Via: []string{"link", "src/b.go"}, Facts: []facade.Fact{rules},
			},
		},
		{
			r.task(facade.OpGitChangedFiles), `["link","src/a.go","src/b.go","wide"]`,
			&facade.Footprint{Facts: []facade.Fact{repository}},
		},
		{r.task(facade.OpGitDiff), `""`, &facade.Footprint{Facts: []facade.Fact{repository}}},
	} {
		for i, fact := range c.footprint.Facts { // Nothing changes, so each is recorded as it is now.
			c.footprint.Facts[i].Digest = r.DigestOf(t.Context(), c.task.Workspace, fact)
		}
		if got := r.want(c.task, c.value).Footprint; !reflect.DeepEqual(got, c.footprint) {
			t.Errorf("%s %s depends on %+v, want %+v", c.task.Call.Op, c.task.Call.Args, got, c.footprint)
		}
	}
}

func TestAFaultOfTheScriptIsAFailure(t *testing.T) {
	r := newRig(t, `echo x > ../outside; yes needle | head -2001 > many`)
	r.wantFailure(r.task(facade.OpRead, "missing"), string(facade.DriverError), "missing")
	r.wantFailure(r.task(facade.OpRead, "../outside"), "outside the workspace")
	r.wantFailure(r.task(facade.OpRead, ""), "not empty")
	r.wantFailure(r.task(facade.OpGrep, "needle"), string(facade.WorldReadCapExceeded))
	r.wantFailure(r.task(facade.OpGitLog, 1.5), "whole number")
	r.wantFailure(r.task(facade.OpFile, "id", "missing"), string(facade.ArtifactSourceMissing))
	r.wantFailure(r.task(facade.OpFile, "id", "../outside"), string(facade.ArtifactPathOutsideWorkspace))
	r.wantFailure(r.task(facade.OpRun, "no-such-program"), "not on the PATH")
	r.wantFailure(r.task(facade.OpRun, "echo", []any{"a", nil}), "item 1 of the arguments")
	r.wantFailure(r.shell("true", object{"env": object{"A=B": ""}}), "cannot name an environment variable")
	r.wantFailure(r.shell("true", object{"timeoutMs": 0}), "timeoutMs must be")
	r.wantFailure(r.shell("true", object{"output": object{"tail": 0}}), "output must be")
	r.wantFailure(r.shell("exec tail -f /dev/null", object{"timeoutMs": 1}), "pass a larger timeoutMs")
}

func TestAStopOrAMissingWorkspaceIsNoFailure(t *testing.T) {
	r := newRig(t, "")
	r.do(r.shell("true"))
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if outcome, err := r.Execute(stopped, r.shell("true")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v, %v", outcome, err)
	}
	elsewhere := r.task(facade.OpRead, "a")
	elsewhere.Workspace = r.dir + "/gone"
	if outcome, err := r.Execute(t.Context(), elsewhere); err == nil {
		t.Errorf("got %+v", outcome)
	}
}

func TestACommandGetsItsOptions(t *testing.T) {
	r := newRig(t, "mkdir sub")
	options := object{"cwd": "sub", "env": object{"WORD": "one"}, "stdin": "two"}
	r.want(r.shell(`echo $WORD $(cat) ${PWD##*/}; echo no >&2; exit 3`, options),
		`{"exitCode":3,"stdout":"one two sub\n","stderr":"no\n"}`)
	r.want(r.shell("printf abcdef", object{"output": object{"tail": 2}}), `{"exitCode":0,"stdout":"ef","stderr":""}`)
	r.want(r.shell("printf abcdef", object{"output": "discard"}), `{"exitCode":0,"stdout":"","stderr":""}`)
}

func TestTheKeyReachesNeitherCommandsNorOutcomes(t *testing.T) {
	r := newRig(t, `printf "a $ZAI_API_KEY b" > leak`)
	r.want(r.shell(`printf "${ZAI_API_KEY-unset}"`), `{"exitCode":0,"stdout":"unset","stderr":""}`)
	r.want(r.task(facade.OpRead, "leak"), `"a [redacted] b"`)
	// The last 10 bytes start inside the key.
	r.want(r.shell("cat leak", object{"output": object{"tail": 10}}),
		`{"exitCode":0,"stdout":"[redacted] b","stderr":""}`)
	r.wantFailure(r.task(facade.OpRead, key), "[redacted]")
}

func TestAccessDecidesWhereACommandMayWrite(t *testing.T) {
	r := newRig(t, "")
	if err := host.Unconfined(r.settings); err != nil {
		t.Skip(err)
	}
	for _, c := range []struct {
		access  facade.Access
		script  string
		allowed bool
	}{
		{facade.AccessReadOnly, `: > "$TMPDIR/a"`, true},
		{facade.AccessReadOnly, ": > a", false},
		{facade.AccessWorkspace, ": > a; git add a", true},
		{facade.AccessWorkspace, ": > ~/a", false},
		{facade.AccessWorkspace, "ls ~/state", false},
		{facade.AccessFull, ": > ~/a", true},
	} {
		r.notices = nil
		task := r.shell(c.script)
		task.Access = c.access
		outcome := r.do(task)
		if allowed := *outcome.ExitCode() == 0; allowed != c.allowed {
			t.Errorf("%s, with %s access: %s", c.script, c.access, outcome.Value)
		}
		if told := strings.Contains(strings.Join(r.notices, ""), "may be the sandbox"); told == c.allowed {
			t.Errorf("%s, with %s access: the notices are %q", c.script, c.access, r.notices)
		}
	}
}

func TestASurveySeesChangesAndKeepsVersions(t *testing.T) {
	r := newRig(t, "echo ignored > .gitignore; echo 1 > a; echo 1 > ignored; git add .; git commit -qm first")
	survey := func(paths ...string) map[string]string {
		digests, err := r.Survey(t.Context(), facade.Survey{Workspace: r.dir, Whole: true, Keep: true, Paths: paths})
		if err != nil {
			t.Fatal(err)
		}
		return digests
	}
	before := survey()
	r.sh("echo 22 > a; git commit -qam second")
	after := survey("ignored")
	if before["a"] == after["a"] || before[facade.SurveyHead] == after[facade.SurveyHead] {
		t.Errorf("a change went unnoticed: %v, then %v", before, after)
	}
	if before["ignored"] != "" || after["ignored"] == "" {
		t.Errorf("an ignored file counts only if it is named: %v, then %v", before, after)
	}
	if kept, err := versions.In(r.settings.StateDir).Get(before["a"]); string(kept.Data) != "1\n" {
		t.Errorf("the first version is %q, %v", kept.Data, err)
	}
}

func TestAnIsolatedRoleChangesTheWorkspaceOnlyByAMerge(t *testing.T) {
	r := newRig(t, "echo old > a; git add .; git commit -qm first")
	worked := r.do(isolated(r.shell("echo new > a"), ""))
	if r.sh("cat a") != "old\n" || !slices.Equal(worked.Footprint.Read, []string{"a"}) {
		t.Fatalf("got %+v", worked)
	}
	patch := r.do(isolated(r.task(facade.OpDiff), worked.State)).Value
	if !strings.Contains(string(patch), `-old\n+new\n`) {
		t.Errorf("the diff is %s", patch)
	}
	merge := isolated(r.task(facade.OpMerge), worked.State)
	merge.Access = facade.AccessReadOnly
	r.wantFailure(merge, "read-only")
	merge.Access = facade.AccessWorkspace
	merged := r.want(merge, `{"merged":true,"files":["a"],"conflicts":[]}`)
	if r.sh("cat a") != "new\n" {
		t.Error("the merge wrote nothing")
	}

	r.do(isolated(r.shell("echo later > b"), merged.State))
	branches := r.Release(t.Context(), runID, true)
	if len(branches) != 1 || branches[0].Files != 1 || r.sh("git show "+branches[0].Name+":b") != "later\n" {
		t.Errorf("the work that was not merged is in %+v", branches)
	}
}

func TestIsolationNeedsARepository(t *testing.T) {
	r := newRig(t, "rm -rf .git")
	r.wantFailure(isolated(r.shell("true"), ""), "needs a git repository")
}

func TestOnlyWorkThatLeavesTheWorkspaceAloneTravels(t *testing.T) {
	r := newRig(t, "")
	reader := r.task(facade.OpAsk)
	reader.Access = facade.AccessReadOnly
	check := func(name string, task facade.Task, want bool) {
		if store, err := r.Travels(t.Context(), task); err != nil || (store != nil) != want {
			t.Errorf("%s: got %v, %v", name, store, err)
		}
	}
	check("an ask that may write", r.task(facade.OpAsk), false)
	check("a read-only ask", reader, true)
	check("the script's command", r.shell("true"), false)
	check("an isolated command", isolated(r.shell("true"), ""), true)
	check("a merge", isolated(r.task(facade.OpMerge), ""), false)
	r.do(isolated(r.shell("true"), ""))
	check("a role whose checkout is here", isolated(r.shell("true"), ""), false)
}

func TestAsksShareTheInstructionsAsTheyFirstWere(t *testing.T) {
	model := modeltest.Script(t, modeltest.Reply{Text: "one"}, modeltest.Reply{Text: "two"})
	r := newRig(t, "echo Be brief. > AGENTS.md", "GLMFLOW_BASE_URL="+model.URL, "GLMFLOW_MODEL=glm-5.3")
	task := r.task(facade.OpAsk, "hello")
	task.Ask = &facade.Ask{Instructions: "hello"}
	task.Permit = func(context.Context) error { return nil }
	r.want(task, `"one"`)
	r.sh("echo Be verbose. > AGENTS.md")
	r.want(task, `"two"`)
	for i, request := range model.Requests() {
		if !strings.Contains(string(request.Body), "Be brief.") {
			t.Errorf("request %d lacks the instructions: %s", i, request.Body)
		}
	}
}
