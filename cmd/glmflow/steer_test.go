//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

// holdAt keeps the first request for a step from its reply, until release is called or the client goes.
func (m *literal) holdAt(step int) (reached <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	var first sync.Once
	m.set(func() {
		m.hold = func(ctx context.Context, _ string, at int) {
			holds := false
			if at == step {
				first.Do(func() { holds = true })
			}
			if holds {
				close(arrived)
				select {
				case <-ctx.Done():
				case <-released:
				}
			}
		}
	})
	return arrived, func() { close(released) }
}

// latestRun returns the id of the workspace's.
func (u *user) latestRun() string {
	var runs []view.Summary
	u.start("runs").wait(0, &runs)
	return runs[0].RunID
}

// deliver runs glmflow steer or skip, and demands what became of that.
func (u *user) deliver(want view.DeliveryStatus, args ...string) {
	u.t.Helper()
	var delivery view.Delivery
	if u.start(args...).wait(0, &delivery); delivery.Status != want {
		u.t.Fatalf("%v: got %+v, want %s", args, delivery, want)
	}
}

// refusal returns the message with which a command is refused.
func (u *user) refusal(args ...string) string {
	u.t.Helper()
	return u.glmflow(2, args...).Error.Message
}

// said returns what the user's side has said in a request, a message on each line.
func said(request modeltest.Request) string {
	var lines []string
	for _, message := range request.Messages {
		if message.Role == "user" {
			lines = append(lines, message.Content[strings.LastIndex("\n"+message.Content, "\n"):])
		}
	}
	return strings.Join(lines, "\n")
}

func lastRequest(m *modeltest.Server) modeltest.Request { return m.Requests()[len(m.Requests())-1] }

// testSteering is the part of testExecutor that is about one agent.
func testSteering(t *testing.T, newRig newRig) {
	for name, step := range map[string]int{"between its tools": 0, "that was about to finish": 2} {
		t.Run("a message reaches an agent "+name, func(t *testing.T) {
			m := newLiteral(t)
			r := newRig(t, m.Server, "")
			reached, release := m.holdAt(step)
			const script = `const a = isolated("a"); await a.ask("write one 1 | write two 2"); return (await a.merge()).files`
			p := r.launch(script)
			<-reached
			r.deliver(view.Delivered, "steer", r.latestRun(), "a", "write three 3")
			release()
			var got view.Summary
			p.wait(0, &got)
			contains(t, compact(got.Result), `"one"`, `"three"`)
			if told := said(lastRequest(m.Server)); told != "write one 1 | write two 2\nwrite three 3" {
				t.Errorf("the model was told %q", told)
			}
			requests := len(m.Requests())
			if again := r.glmflow(0, "amend", got.RunID, "../s.ts"); again.Reused != 2 || len(m.Requests()) != requests {
				t.Errorf("a successor reused %d nodes", again.Reused)
			}
		})
	}

	t.Run("a skip ends the ask and its commands, and the role goes on", func(t *testing.T) {
		m := newLiteral(t)
		r := newRig(t, m.Server, "")
		p := r.launch(`const a = isolated("a");
			const code = await a.ask("write kept 1 | shell ` + sleeper + `").then(null, (e) => e.code);
			return [code, await a.ask("shell cat kept | repeat")]`)
		isAlive := r.awaitSleeper()
		if r.deliver(view.Ended, "skip", r.latestRun(), "ask#1@1"); isAlive() {
			t.Error("its command is still running")
		}
		var got view.Summary
		p.wait(0, &got)
		wantResult(t, got, `["Skipped","1\n(exit code 0)"]`)
	})

	t.Run("an ask that passes a limit has ended, with what it left running", func(t *testing.T) {
		m := newLiteral(t)
		r := newRig(t, m.Server, "")
		got := r.run(0, `const code = (e: any) => e.code, steps = "write a 1 | write b 2 | write c 3";
			const turns = isolated("turns"), cost = isolated("cost");
			return [
				await turns.ask("shell sleep 600 > /dev/null 2>&1 & echo $! > $SHARED/left | " + steps, {maxTurns: 2}).then(null, code),
				(await world.run("sh", ["-c", "kill -0 $(cat $SHARED/left)"])).exitCode > 0, (await turns.diff()).match(/^diff/gm)?.length,
				await cost.ask(steps, {maxCost: 0.000001}).then(null, code), (await cost.diff()).match(/^diff/gm)?.length,
				await isolated("time").ask("shell sleep 600", {timeoutMs: 3000}).then(null, code),
				typeof await isolated("enough").ask(steps, {maxTurns: 4, maxCost: 5, timeoutMs: 600000}),
			]`)
		wantResult(t, got, `["AskLimitExceeded",true,1,"AskLimitExceeded",1,"AskLimitExceeded","string"]`)
	})

	t.Run("a fork has its parent's conversation and files, as of its place in the queue", func(t *testing.T) {
		m := newLiteral(t)
		r := newRig(t, m.Server, "")
		got := r.run(0, `const a = isolated("a");
			void a.ask("write before 1");
			const b = a.fork("b"), c = b.fork();
			void a.ask("write after 2");
			await b.ask("write of-b 3");
			const listed = await c.ask("shell ls | repeat");
			return [listed, (await b.merge()).files, (await a.merge()).merged]`)
		wantResult(t, got, `["before\n(exit code 0)",["before","of-b"],true]`)
		for _, request := range m.Requests() {
			if told := said(request); strings.Contains(told, "shell ls") && told != "write before 1\nshell ls | repeat" {
				t.Errorf("the fork was told %q", told)
			}
		}
		var own view.Conversation
		if r.start("show", got.RunID, "ask#3@1").wait(0, &own); len(own.Messages) != 4 {
			t.Errorf("the fork's ask shows %+v", own.Messages)
		}
	})

	t.Run("a rewind puts an isolated role's checkout and its merge back", func(t *testing.T) {
		m := newLiteral(t)
		r := newRig(t, m.Server, "")
		got := r.run(0, `const a = isolated("a"); await a.ask("write f good | shell echo bad > f; echo > junk"); return (await a.merge()).files`)
		rewind := append([]string{"rewind", got.RunID, "a", "--turn", "1", "--say", "write g new"}, r.flags...)
		wantResult(t, r.glmflow(0, rewind...), `["f","g"]`)
		r.sh("test $(cat f g) = goodnew; test ! -e junk")
	})
}

func TestSteeringOutlivesAKill(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "")
	reached, _ := m.holdAt(0)
	p := r.launch(`const code = (e: any) => e.code;
		return Promise.all(["a", "b", "c", "d"].map((name) => agent(name).ask("read " + name).then(() => name, code)))`, "--concurrency", "1")
	<-reached
	run := r.latestRun()
	contains(t, r.refusal("steer", run, "nobody", "hello"), "running   a: read a", " ask#1@1]", "queued    ", " ask#1@4]")
	contains(t, r.refusal("steer", run, "a", " "), "must not be blank")
	r.deliver(view.Delivered, "steer", run, "a", "write first 1")
	r.deliver(view.Delivered, "steer", run, "b", "write queued 1")
	r.sh("glmflow skip " + run + " c")
	_ = p.Process.Signal(syscall.SIGKILL)
	_ = p.Wait()
	r.deliver(view.Pending, "steer", run, "a", "write second 2")
	r.deliver(view.Pending, "skip", run, "d")

	got := r.glmflow(0, "resume")
	if wantResult(t, got, `["a","b","Skipped","Skipped"]`); got.Asks != 2 {
		t.Errorf("%d asks were counted", got.Asks)
	}
	contains(t, said(m.Requests()[1]), "read a\nwrite first 1\nwrite second 2")
	r.sh("test -e second; test -e queued")
	contains(t, r.refusal("skip", run, "a"), "is over")
}

func TestAnAmendmentKeepsAnUnreadMessage(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "")
	reached, _ := m.holdAt(1)
	p := r.launch(`return agent("a").ask("write one 1")`)
	<-reached
	run := r.latestRun()
	r.glmflow(0, "stop", run)
	_ = p.Wait()
	r.deliver(view.Pending, "steer", run, "a", "write two 2")
	r.glmflow(0, "amend", run, "../s.ts")
	r.sh("test -e two")
}

func TestATypedResultDoesNotOvertakeAMessage(t *testing.T) {
	reached, release := make(chan struct{}), make(chan struct{})
	m := modeltest.Start(t, func(_ context.Context, request modeltest.Request) modeltest.Reply {
		if strings.Contains(request.Prompt(), "make it 2") {
			return modeltest.Submit(2)
		}
		close(reached)
		<-release
		return modeltest.Submit(1)
	})
	r := localRig(t, m, "")
	p := r.launch(`return agent("a").ask<number>("count")`)
	<-reached
	r.connect(nil).call("SteerWorkflowAgent", object{"run_id": r.latestRun(), "target": "a", "message": "make it 2"}).has("status", "delivered")
	close(release)
	var got view.Summary
	p.wait(0, &got)
	wantResult(t, got, "2")
}

func TestAModelSkipsButCannotSteerARunWithFullAccess(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	u.write("s.js", "export const meta = {name: 'n', description: 'd'}\nreturn [await agent('escalate why', {label: 'a'})]")
	p := u.start("run", "s.js", "--access", "full")
	eventually(t, "the question", func() bool { return len(m.Requests()) > 0 && u.glmflow(0, "show", u.latestRun()).Waiting != nil })
	client, run := u.connect(nil), u.latestRun()
	contains(t, fmt.Sprint(client.call("SteerWorkflowAgent", object{"run_id": run, "target": "a", "message": "x"}).value), "needs_person")
	client.call("SkipWorkflowAgent", object{"run_id": run, "target": "a"}).has("status", "ended")
	var got view.Summary
	p.wait(0, &got)
	wantResult(t, got, "[null]")
}

func TestTheOptionsOfAnAskAreChecked(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "")
	got := r.run(0, `const bad: any[] = [{timeoutMs: 0}, {maxTurns: 1.5}, {maxCost: NaN}, {turns: 1}, {access: "full"}, 5];
		await agent().ask("write f 1", {access: "read-only", maxTurns: undefined});
		return Promise.all(bad.map((options) => agent().ask("hello", options).then(null, (e) => e.code + ": " + e.message)))`)
	contains(t, string(got.Result), "timeoutMs must be a finite number above zero", "whole number", "maxCost must be", "the options of an ask are", "can only be")
	m.wasAsked(t, "write f 1")
	r.sh("test ! -e f")
}

func TestAnEditToALimitOutdatesNothing(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "")
	got := r.run(0, `return agent().ask("hello")`)
	r.write("t.ts", `return agent().ask("hello", {maxTurns: 5})`)
	if again := r.glmflow(0, "amend", got.RunID, "t.ts"); again.Reused != 1 {
		t.Errorf("got %+v", again)
	}
}

func TestAnInstalledAgentIsSteeredLimitedForkedAndRewound(t *testing.T) {
	u := newAgentUser(t, "", "sh touch ~/began; until test -e ~/onward; do sleep 0.02; done | hang", "say steered",
		"say forked", "sh true | sh true | hang", "sh echo bad > f | say done", "say again")
	u.write("s.ts", `const a = agent("a"), code = (e: any) => e.code;
		return [await a.ask("one"), await a.fork().ask("two"), await agent().ask("three", {maxTurns: 2}).then(null, code),
			await agent().ask("four", {maxCost: 1}).then(null, code), await agent("last").ask("five")]`)
	p := u.start("run", "s.ts")
	u.sh("until test -e ~/began; do sleep 0.02; done")
	u.deliver(view.Delivered, "steer", u.latestRun(), "a", "Turn left.")
	u.sh("touch ~/onward")
	var got view.Summary
	p.wait(0, &got)
	contains(t, compact(got.Result), `["steered","forked","AskLimitExceeded","DriverError",`)
	heard := u.heard("initialize new prompt cancel initialize load prompt initialize new prompt initialize new prompt cancel initialize new prompt")
	contains(t, heard, "Turn left.", "[model] steered")

	contains(t, u.refusal("rewind", got.RunID, "last", "--turn", "1"), "use turn 0, or 2")
	contains(t, compact(u.glmflow(0, "rewind", got.RunID, "last", "--turn", "0", "--say", "Not f.").Result), `"again"]`)
	contains(t, u.sh("test ! -e f; cat ~/heard"), "Not f.")
}

// uncachedBytes sums, over requests, the bytes of messages past the longest start that an earlier request had too.
func uncachedBytes(requests []modeltest.Request) (uncached, all int) {
	var earlier []string
	for _, request := range requests {
		data, _ := json.Marshal([]any{request.Tools, request.Messages})
		shared := 0
		for _, other := range earlier {
			n := 0
			for n < min(len(other), len(data)) && other[n] == data[n] {
				n++
			}
			shared = max(shared, n)
		}
		earlier = append(earlier, string(data))
		uncached, all = uncached+len(data)-shared, all+len(data)
	}
	return uncached, all
}

// The figures in docs/performance.md are what this test logs.
func TestForksSaveTokens(t *testing.T) {
	const files, questions = 10, 20
	m := modeltest.Start(t, func(_ context.Context, request modeltest.Request) modeltest.Reply {
		if read := strings.Count(string(request.Body), `"role":"tool"`); read < files {
			return modeltest.Call("read_file", object{"path": fmt.Sprint("f", read)})
		}
		return modeltest.Reply{Text: "Ready"}
	})
	u := newUser(t, m.URL, "for i in 0 1 2 3 4 5 6 7 8 9; do seq -f \"line %g of the file $i, with some words to fill it\" 200 > f$i; done")
	var lines []string
	for i := range questions {
		lines = append(lines, fmt.Sprint("Question ", i, "?"))
	}
	arguments := "questions=" + strings.Join(lines, "\n")
	got := u.glmflow(0, "run", example("study-once.ts"), "--arg", arguments)
	contains(t, compact(got.Result), `"unanswered":[]`)
	withForks := m.Requests()
	u.write("apart.ts", `return Promise.all(String(args.questions).split("\n").map((question) =>
		agent(undefined, {access: "read-only"}).ask("Answer only this, with paths and lines: " + question)))`)
	u.glmflow(0, "run", "apart.ts", "--arg", arguments)
	apart := m.Requests()[len(withForks):]

	forked, forkedAll := uncachedBytes(withForks)
	alone, aloneAll := uncachedBytes(apart)
	t.Logf("with forks: %d requests, %d bytes, %d uncached; without: %d, %d, %d", len(withForks), forkedAll, forked, len(apart), aloneAll, alone)
	if len(withForks) != files+1+questions || forked*10 > alone {
		t.Error("the forks did not start from what their parent had read")
	}
}
