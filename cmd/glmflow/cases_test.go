//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// testCases returns the faults of each case, by its file's name.
func (u *user) testCases(status int, args ...string) map[string]string {
	u.t.Helper()
	var reply struct {
		Cases []struct {
			Path   string
			Faults []string
		}
	}
	u.start(append([]string{"test"}, args...)...).wait(status, &reply)
	faults := map[string]string{}
	for _, c := range reply.Cases {
		faults[filepath.Base(c.Path)] = strings.Join(c.Faults, "\n")
	}
	return faults
}

func TestEveryExampleHasACaseThatPasses(t *testing.T) {
	u := newUser(t, "", "rm -r .git")
	cases := u.testCases(0, example(""))
	scripts, _ := filepath.Glob(example("*.[jt]s"))
	for _, script := range scripts {
		if _, ok := cases[strings.TrimSuffix(filepath.Base(script), filepath.Ext(script))+".test.json"]; !ok {
			t.Errorf("%s has no case", script)
		}
	}
	if len(scripts) == 0 {
		t.Error("found no examples")
	}
	u.sh(`test -z "$(ls -A)" -a ! -e ~/journal.db`)
}

func TestACaseSaysHowItWasMissed(t *testing.T) {
	u := newUser(t, "", "")
	u.write("s.ts", `const got = await Promise.all(["a", "b"].map((n) => Promise.resolve(agent(n).ask<number>("count " + n)).catch(() => -1)));
await sleep(1e9);
if ((await world.run("touch", ["ran"])).exitCode) throw new Error("it broke");
return {got};`)
	const a, b, run = `{"call":"ask","role":"a","gives":1},`, `{"call":"ask","prompt":"count b","gives":2},`, `{"call":"run","gives":{}}`
	const right, broken = `"result":{"got":[1,2]}`, `{"call":"run","gives":{"exitCode":1}}`
	cases := [][3]string{
		{b + a + run, right, ""},
		{a + b + broken, `"error":"broke"`, ""},
		{a + run, right, `s.ts:1: no answer is given for {"call":"ask","role":"b","prompt":"count b"}`},
		{a + strings.TrimSuffix(b, ","), right, `s.ts:3: no answer is given for {"call":"run","args":["touch","ran"]}`},
		{a + a + b + run, right, "calls[1] was never used"},
		{`{"call":"ask","role":"a","gives":"one"},` + b + run, right, "calls[0] misses the call's type"},
		{a + b + `{"call":"run","gives":{"exit":1}}`, right, `"exit"`},
		{a + b + run, `"result":{"got":[1,3],"more":null}`, "result.got[1]: want 3, got 2\nresult.more: want null, got nothing"},
		{a + b + broken, right, "s.ts:3: the script errored"},
		{a + b + broken, `"error":"other"`, `want "other"`},
		{a + b + run, `"error":"broke"`, "should have errored"},
		{`{"call":"ask","gives":1},{"call":"ask","gives":2},` + run, right, "tell them apart"},
		{`{"call":"ask","gives":1},` + run, right, "no answer is left"},
		{`{"call":"ask","prompt":"cou","gives":1},{"call":"ask","prompt":"unt","gives":2},` + run, right, "equally well"},
	}
	for i, c := range cases {
		u.write(fmt.Sprint(i, ".test.json"), fmt.Sprintf("\ufeff{\"script\":\"s.ts\",\r\n\"calls\":[%s],%s}", c[0], c[1]))
	}
	faults := u.testCases(1, ".")
	for i, c := range cases {
		if got, ran := faults[fmt.Sprint(i, ".test.json")]; !ran || !strings.Contains(got, c[2]) || c[2] == "" && got != "" {
			t.Errorf("case %d: want %q, got %q", i, c[2], got)
		}
	}
	contains(t, u.sh("glmflow test 0.test.json 4.test.json || test ! -e ran"), "ok   0.test.json", "FAIL 4.test.json", "never used", "1 of 2 passed")
}

func TestACaseThatCannotBeReadIsRefused(t *testing.T) {
	u := newUser(t, "", "")
	for text, want := range map[string]string{
		`{"script":"s.ts","reslt":1}`:                          `unknown key "reslt"`,
		`{"script":"s.ts","calls":[{"call":"ask","give":1}]}`:  `unknown key "give"`,
		`{"script":"s.ts","calls":[{"call":"asc","gives":1}]}`: `unknown call "asc"`,
		`{"script":"s.ts","calls":[{"call":"ask"}]}`:           `needs either`,
		"{\n\"script\":1}":                                     "line 2",
		"\xff\xfe{\x00}\x00":                                   `needs "script"`,
		`{"script":"s.ts"}`:                                    "no such file",
	} {
		u.write("c.json", text)
		contains(t, u.testCases(2, "c.json")["c.json"], want)
	}
	contains(t, u.glmflow(2, "test").Error.Message, "--export")
}

func TestAnExportedRunPassesWithoutItsRepositoryOrItsKey(t *testing.T) {
	const key = "sk-0123456789abcdefghij"
	server := modeltest.Start(t, reviewer)
	u := newUser(t, server.URL, changedRepository+"\necho "+key+" >> c.txt")
	plain := u.environ
	u.write(".git/review.ts", readFile(t, example("review.ts")))
	id := u.glmflow(0, "run", ".git/review.ts").RunID
	asked := len(server.Requests())
	u.environ = append(u.environ, "GLMFLOW_API_KEY="+key)
	if warnings := u.sh("glmflow test --export " + id + " 2>&1 > r.test.json"); warnings != "" {
		t.Error(warnings)
	}
	text := readFile(t, u.dir, "r.test.json")
	if contains(t, text, "git.changedFiles", "reviewer of a.txt", "[redacted]"); strings.Contains(text, key) {
		t.Errorf("the key is in %s", text)
	}
	u.environ = plain
	u.sh("rm *.txt .git/HEAD")
	if u.testCases(0, "r.test.json"); len(server.Requests()) != asked {
		t.Error("the model was asked")
	}
	u.sh("sed -i.old 's/=> finding.confirmed/=> !finding.confirmed/' .git/review.ts")
	contains(t, u.testCases(1, "r.test.json")["r.test.json"], "result.findings")
}

func TestAnErroredRunIsExportedWithTheFailuresThatItCaught(t *testing.T) {
	u := newUser(t, "", "")
	u.write("s.ts", `try { await files.read("missing"); } catch (error) { await world.run("echo", [(error as any).code]); }
throw new Error("it broke on " + args.word);`)
	u.sh("mkdir -p .glmflow/workflows; glmflow test --export " + u.glmflow(1, "run", "s.ts", "--arg", "word=this").RunID + " > .glmflow/workflows/s.test.json")
	contains(t, readFile(t, u.dir, ".glmflow/workflows/s.test.json"), `"fails"`, `"echo"`, "it broke on this")
	if faults := u.testCases(0); len(faults) != 1 {
		t.Errorf("got %v", faults)
	}
}
