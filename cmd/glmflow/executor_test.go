//go:build unix

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

// A rig is a user whose runs are on one of the executors.
type rig struct {
	*user
	// flags choose the executor, and shared is a folder that commands may write to wherever they run.
	flags  []string
	shared string
}

type newRig func(t *testing.T, m *modeltest.Server, setup string) *rig

func localRig(t *testing.T, m *modeltest.Server, setup string) *rig {
	r := &rig{user: newUser(t, m.URL, setup), shared: t.TempDir()}
	r.environ = append(r.environ, "SHARED="+r.shared)
	r.settings(r.sharing())
	t.Cleanup(r.stopAll)
	return r
}

func (r *rig) sharing() string { return fmt.Sprintf("[sandbox]\nwrite = [%q]\n", r.shared) }

// launch starts a script, in which isolated opens a role with a checkout.
func (r *rig) launch(script string, flags ...string) *process {
	r.write("../s.ts", `const isolated = (name: string) => agent(name, {isolation: "worktree"});`+"\n"+script)
	return r.start(append(append([]string{"run", filepath.Join(r.dir, "../s.ts")}, r.flags...), flags...)...)
}

func (r *rig) run(status int, script string, flags ...string) (summary view.Summary) {
	r.t.Helper()
	r.launch(script, flags...).wait(status, &summary)
	return summary
}

// awaitSleeper returns a function that reports whether the command sleeper is still running.
func (r *rig) awaitSleeper() func() bool {
	pid, _ := strconv.Atoi(strings.TrimSpace(r.sh("until test -s $SHARED/pid; do sleep 0.05; done; cat $SHARED/pid")))
	return func() bool { return syscall.Kill(pid, 0) == nil }
}

// sleeper runs until it is ended, the first time.
const sleeper = "test -e $SHARED/pid || { echo $$ > $SHARED/pid; exec sleep 600; }"

func wantResult(t *testing.T, got view.Summary, want string) {
	t.Helper()
	if compact(got.Result) != want {
		t.Errorf("the result is %.2000s, want %s", compact(got.Result), want)
	}
}

func TestTheLocalExecutor(t *testing.T) {
	t.Parallel()
	testExecutor(t, localRig)
}

// testExecutor is what every executor must do alike.
func testExecutor(t *testing.T, newRig newRig) {
	testSteering(t, newRig)
	t.Run("a role sees the workspace, and its work is diffed, merged or kept", func(t *testing.T) {
		r := newRig(t, newLiteral(t).Server, busyRepository+"; git tag -am one v1 main; echo hidden >> .git/info/exclude; git config user.name Mine")
		before := r.sh(gitState)
		got := r.run(0, `const a = isolated("a"), b = isolated("b");
			const seen = await a.run("sh", ["-c", "cat f g untracked crlf; git log --format=%s v1..HEAD; git branch --show-current; git config user.name; ls .env"]);
			await a.ask("write new one | shell echo > hidden; chmod +x new; ln -s new link; rm g");
			await b.ask("write new other");
			const own = await a.run("cat", ["link"]);
			return [seen.stdout, seen.exitCode > 0, own.stdout, (await a.diff()).match(/^diff.*/gm)]`)
		wantResult(t, got, `["3\nstaged\nnew\na\r\nb\r\nsecond\nahead\nMine\n",true,"one",["diff --git a/g b/g","diff --git a/link b/link","diff --git a/new b/new"]]`)
		if after := r.sh(gitState); after != before || len(got.Branches) != 2 || r.sh("git show "+got.Branches[1].Name+":new") != "other" {
			t.Errorf("the repository was\n%s\nand is\n%s\nwith %+v", before, after, got.Branches)
		}
		got = r.run(0, `const a = isolated("a"), b = isolated("b");
			await Promise.all([a.ask("write new one"), b.ask("write new other")]);
			const first = [await a.merge(), await b.merge()];
			await a.ask("shell echo more > next");
			return [...first, await a.merge()]`)
		wantResult(t, got, `[{"merged":true,"files":["new"],"conflicts":[]},{"merged":false,"files":[],"conflicts":["new"]},{"merged":true,"files":["next"],"conflicts":[]}]`)
		r.sh("test $(cat new next) = onemore")
	})

	for name, setup := range map[string]string{
		"with no commit":     "",
		"of a shallow clone": "git add .; git commit -qm one; git commit -qm two --allow-empty; mv .git ~/full; git clone -q --depth 1 --no-checkout file://$HOME/full ~/clone; mv ~/clone/.git .; git reset -q",
		"with long hashes":   "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm one",
	} {
		t.Run("in a folder of a repository "+name, func(t *testing.T) {
			r := newRig(t, newLiteral(t).Server, "mkdir sub; echo in > sub/f; echo out > top\n"+setup)
			got := r.run(0, `const a = isolated("a"); await a.ask("shell cat f ../top > both"); return a.merge()`, "-C", "sub")
			if wantResult(t, got, `{"merged":true,"files":["both"],"conflicts":[]}`); readFile(t, r.dir, "sub/both") != "in\nout\n" {
				t.Error("the file is not as it was written")
			}
		})
	}

	t.Run("an inner repository is a conflict", func(t *testing.T) {
		r := newRig(t, newLiteral(t).Server, "")
		got := r.run(0, `const a = isolated("a"); await a.run("sh", ["-c", "echo > new; git init -q e; echo > e/x"]); await a.run("true"); return a.merge()`)
		wantResult(t, got, `{"merged":false,"files":[],"conflicts":["e"]}`)
	})

	t.Run("a role remembers, and failures reach the script", func(t *testing.T) {
		m := modeltest.Start(t, func(_ context.Context, request modeltest.Request) modeltest.Reply {
			switch prompt := request.Prompt(); {
			case strings.HasPrefix(prompt, "recall"):
				return modeltest.Submit(object{"first": request.Messages[1].Content, "told": strings.Contains(request.Messages[0].Content, "Be <brief>.")})
			case strings.Contains(prompt, "submit_result"):
				return modeltest.Submit("no number")
			}
			return modeltest.Reply{Text: "a <b> & c"}
		})
		r := newRig(t, m, "echo 'Be <brief>.' > AGENTS.md")
		got := r.run(0, `const a = isolated("a"), code = (e: any) => e.code;
			return [await a.ask("hello"), await a.ask<{first: string, told: boolean}>("recall"), await a.ask<number>("count").then(null, code),
				await a.run("no-such-program").catch(code), (await a.run("sh", ["-c", "exit 7"])).exitCode, await a.run("sleep", ["600"], {timeoutMs: 50}).catch(code)]`)
		wantResult(t, got, `["a <b> & c",{"first":"hello","told":true},"ValidationFailed","DriverError",7,"DriverError"]`)
		if want := int64(len(m.Requests())); got.Usage.InputTokens != 100*want || got.Usage.OutputTokens != 10*want {
			t.Errorf("%d requests have used %+v", want, got.Usage)
		}
	})

	t.Run("a read-only agent reads the workspace as it is now", func(t *testing.T) {
		r := newRig(t, newLiteral(t).Server, "echo old > f")
		got := r.run(0, `const a = agent("a", {access: "read-only"}), first = await a.ask("read f | repeat");
			await world.run("sh", ["-c", "echo new > f"]);
			return [first.includes("old"), (await a.ask("read f | repeat")).includes("new"), (await a.ask("write f mine | repeat")).includes("read-only")]`)
		if wantResult(t, got, `[true,true,true]`); readFile(t, r.dir, "f") != "new\n" {
			t.Error("the file was changed")
		}
	})

	t.Run("files, input and output of many megabytes", func(t *testing.T) {
		r := newRig(t, newLiteral(t).Server, "head -c 5000000 /dev/urandom > big")
		got := r.run(0, `const a = isolated("a"), stdin = "0123456789".repeat(500000);
			return [(await a.run("sh", ["-c", "cat; cat big big > twice"], {stdin})).stdout === stdin, (await a.merge()).files]`)
		wantResult(t, got, `[true,["twice"]]`)
		r.sh("cat big big | cmp - twice")
	})

	t.Run("a stop ends a command, and a resume goes on with the turns and the files", func(t *testing.T) {
		m := newLiteral(t)
		r := newRig(t, m.Server, "")
		const prompt = "shell echo one >> f | shell " + sleeper + " | shell echo two >> f"
		id := r.run(0, `const a = isolated("a"); await a.ask("`+prompt+`"); return a.merge()`, "--detach").RunID
		isRunning := r.awaitSleeper()
		r.until(id, func(s view.Summary) bool { return s.Usage.InputTokens == 200 })
		if got := r.glmflow(0, "stop", id); isRunning() || len(got.Branches) != 1 || r.sh("git show "+got.Branches[0].Name+":f") != "one\n" {
			t.Fatalf("the command runs: %v; %+v", isRunning(), got)
		}
		if got := r.glmflow(0, "resume"); readFile(t, r.dir, "f") != "one\ntwo\n" || len(m.Requests()) != 4 || got.Branches != nil {
			t.Errorf("got %q after %d requests, with %+v", readFile(t, r.dir, "f"), len(m.Requests()), got.Branches)
		}
	})

	t.Run("a budget stops the run, and nothing is paid for twice", func(t *testing.T) {
		m := newLiteral(t)
		r := newRig(t, m.Server, "")
		got := r.run(3, `return Promise.all(["a", "b"].map(async (name) => {
			const role = isolated(name);
			await role.ask(Array(5).fill("shell echo x >> " + name).join(" | "));
			return (await role.run("cat", [name])).stdout.length;
		}))`, "--max-tokens", "500", "--concurrency", "2")
		if sent := len(m.Requests()); got.StopReason != facade.StopLimit || sent < 5 || sent > 6 || got.Usage.InputTokens != int64(100*sent) {
			t.Fatalf("after %d requests: %+v", sent, got)
		}
		if got = r.glmflow(0, "resume", "--max-tokens", "1320"); len(m.Requests()) != 12 || got.Usage.InputTokens != 1200 {
			t.Errorf("%d requests have used %+v", len(m.Requests()), got.Usage)
		}
		wantResult(t, got, `[10,10]`)
	})

	t.Run("a subagent counts as an ask", func(t *testing.T) {
		m := newLiteral(t)
		r := newRig(t, m.Server, "")
		if got := r.run(3, `return isolated("a").ask("explore one | explore two")`, "--max-asks", "2"); got.StopReason != facade.StopLimit || got.Asks != 2 {
			t.Fatalf("got %+v", got)
		}
		m.wasAsked(t, "explore one | explore two", "one")
		if got := r.glmflow(0, "resume", "--max-asks", "3"); got.Asks != 3 {
			t.Errorf("got %+v", got)
		}
		m.wasAsked(t, "two")
	})

	t.Run("questions and approvals wait for a person", func(t *testing.T) {
		m := newLiteral(t)
		r := newRig(t, m.Server, "")
		id := r.run(0, `const a = isolated("a"); return [await a.ask("shell echo x >> f | escalate which? | repeat"), await a.diff()]`, "--confirm", "--detach").RunID
		for _, step := range [][2]string{{"Allow shell", "yes"}, {"which?", "the blue one"}} {
			r.until(id, func(s view.Summary) bool {
				return len(s.Waiting.Questions()) == 1 && strings.Contains(s.Waiting.Questions()[0].Message, step[0])
			})
			r.glmflow(0, "answer", id, step[1])
		}
		if contains(t, compact(r.until(id, over).Result), "the blue one", `@@ -0,0 +1 @@\n+x`); len(m.Requests()) != 3 {
			t.Errorf("there were %d requests", len(m.Requests()))
		}
	})

	t.Run("a provider's refusal stops the run resumably", func(t *testing.T) {
		r := newRig(t, modeltest.Script(t, shell("echo x > f"), modeltest.Error(401, "1000", "bad key"), modeltest.Reply{Text: "done"}), "")
		if got := r.run(3, `const a = isolated("a"); await a.ask("go"); return a.merge()`); got.StopReason != facade.StopProvider || got.Error.ProviderStop.Kind != "auth" {
			t.Fatalf("got %+v", got)
		}
		wantResult(t, r.glmflow(0, "resume"), `{"merged":true,"files":["f"],"conflicts":[]}`)
	})

	t.Run("a successor reuses a role's work", func(t *testing.T) {
		m := newLiteral(t)
		r := newRig(t, m.Server, "")
		id := r.run(1, `const a = isolated("a"); await a.ask("write one 1"); throw new Error()`).RunID
		r.write("../s.ts", strings.Replace(readFile(t, r.dir, "../s.ts"), "throw new Error()", `await a.ask("shell cp one two"); return a.merge()`, 1))
		m.forget()
		wantResult(t, r.glmflow(0, "amend", id, "../s.ts"), `{"merged":true,"files":["one","two"],"conflicts":[]}`)
		m.wasAsked(t, "shell cp one two")
	})
}
