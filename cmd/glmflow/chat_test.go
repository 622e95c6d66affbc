//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

// chat pipes lines to glmflow chat, and returns all that it printed.
func (u *user) chat(status int, lines string, args ...string) string {
	u.t.Helper()
	cmd := u.command("glmflow", append([]string{"chat"}, args...)...)
	cmd.Stdin = strings.NewReader(lines)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		u.t.Fatalf("%v, want status %d:\n%s", cmd.ProcessState, status, out)
	}
	return string(out)
}

// openChat starts one that waits for what is written to it.
func (u *user) openChat(args ...string) (*process, io.WriteCloser) {
	p := &process{Cmd: u.command("glmflow", append([]string{"chat", "--json"}, args...)...), t: u.t}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	input, err := p.StdinPipe()
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		u.t.Fatal(err)
	}
	return p, input
}

func (m *literal) wasLastTold(t *testing.T, want string) {
	t.Helper()
	if told := said(lastRequest(m.Server)); told != want {
		t.Fatalf("the model was told %q, want %q", told, want)
	}
}

func TestAChatIsARun(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "printf '\\357\\273\\277in the note' > 'a note'; printf '\\0\\377' > binary")
	contains(t, u.chat(2, "", "--continue"), "no chat to continue")
	cmd := u.command("glmflow", "chat")
	cmd.Stdin = bytes.NewBufferString("\uFEFFwrite f 1\r\n\nsee @\"a note\", @nobody\n")
	if out, err := cmd.Output(); err != nil || string(out) != "answer 2\nanswer 3\n" {
		t.Fatalf("got %q, %v", out, err)
	}
	m.wasLastTold(t, "write f 1\nin the note")
	first := u.latestRun()

	contains(t, u.chat(0, "write g 1\nshell echo > h\n/rewind 2\nthird\n", "--continue"), "back to before you said: write g 1", "put back: h")
	m.wasLastTold(t, "write f 1\nin the note\nthird")
	u.sh("test -e f; test ! -e g; test ! -e h")
	u.chat(0, "/fork\nin the copy\n", first)
	m.wasLastTold(t, "write f 1\nin the note\nthird\nin the copy")
	u.chat(0, "in the original\n", first)
	m.wasLastTold(t, "write f 1\nin the note\nthird\nin the original")

	contains(t, u.chat(1, "/what\n/rewind 9\n/rewind x\nsee @binary\n", "--continue"), "is no command", "only 4 messages", "such as /rewind 2", "was not sent")
	u.sh("glmflow undo " + first + "; test ! -e f")
}

func TestAChatGoesOnAfterAKillAndAnInterruption(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "")
	reached, _ := m.holdAt(1)
	p, input := r.openChat()
	_, _ = io.WriteString(input, "write f 1\n")
	<-reached
	contains(t, r.chat(2, "", "--continue"), "open in another process")
	_ = p.Process.Signal(syscall.SIGKILL)
	_ = p.Wait()

	p, input = r.openChat("--continue")
	_, _ = io.WriteString(input, "shell "+sleeper+"\n")
	isAlive := r.awaitSleeper()
	_ = p.Process.Signal(syscall.SIGINT)
	eventually(t, "the end of the command", func() bool { return !isAlive() })
	_, _ = io.WriteString(input, "still here\n")
	_ = input.Close()
	p.wait(0, &view.Summary{})
	contains(t, p.stderr.String(), "answer 3", "The reply was interrupted.")
	contains(t, said(lastRequest(m.Server)), "write f 1\nshell test", "still here")
}

func TestAChatWithACopyOfARole(t *testing.T) {
	m := newLiteral(t)
	r := localRig(t, m.Server, "")
	got := r.run(0, `const system = await agent().ask("first"); const a = agent("a", {system: "Be " + system, isolation: "worktree"});
		await a.ask("write f inside"); await a.fork("b").ask("second")`)
	before := r.sh("glmflow show " + got.RunID)
	contains(t, r.chat(0, "shell cat f; echo > g | repeat\n", got.RunID, "b"), "inside", "not merged: 2 files")
	m.wasLastTold(t, "write f inside\nsecond\nshell cat f; echo > g | repeat")
	contains(t, lastRequest(m.Server).Messages[0].Content, "Be answer 1")
	contains(t, r.chat(2, "", got.RunID, "c"), "completed a:", " ask#2@1]")
	contains(t, r.chat(2, "", got.RunID), "is no chat")
	if r.sh("ls; glmflow show "+got.RunID) != before {
		t.Error("the run or the workspace has changed")
	}
}

// delegator starts work when it is told to, and otherwise is a literal of one step.
func delegator(_ context.Context, request modeltest.Request) modeltest.Reply {
	verb, rest, _ := strings.Cut(request.Prompt(), " ")
	switch {
	case request.Last().Role == "tool":
		return modeltest.Reply{Text: request.Last().Content}
	case verb == "workflow":
		return modeltest.Call("start_workflow", object{"script": strings.Split(rest, "\n")[0]})
	case verb == "role":
		return modeltest.Call("start_role", object{"role": rest, "task": "shell echo by-the-role"})
	case verb == "shell":
		return shell(rest)
	}
	return modeltest.Reply{Text: "I read: " + request.Prompt()}
}

func TestAChatsAgentStartsWorkInTheBackground(t *testing.T) {
	m := modeltest.Start(t, delegator)
	r := localRig(t, m, "mkdir -p .glmflow/agents; printf -- '---\\nname: helper\\ndescription: Helps\\n---\\nHelp.' > .glmflow/agents/helper.md")
	out := r.chat(0, "workflow return 6 * 7\nrole helper\nrole nobody\nworkflow return nothing\n")
	contains(t, out, "which you started, has completed", "\n42\n", "by-the-role", "the roles are: helper", "Cannot find name 'nothing'")

	const slow = `workflow await world.run("sh", ["-c", "` + sleeper + `"]); return "late"` + "\n"
	p, input := r.openChat()
	_, _ = io.WriteString(input, slow)
	isAlive := r.awaitSleeper()
	_, _ = io.WriteString(input, "/rewind\n")
	_ = input.Close()
	if p.wait(0, &view.Summary{}); isAlive() || strings.Contains(p.stderr.String(), "which you started") {
		t.Errorf("the work of a rewound turn went on:\n%s", &p.stderr)
	}

	r.sh("rm $SHARED/pid")
	contains(t, r.chat(0, slow+"shell until test -s $SHARED/pid; do sleep 0.02; done\n/exit\n"), "takes it up again")
	contains(t, r.chat(0, "", "--continue"), "\nlate\n")
}

func TestBackgroundWorkIsWithinTheChatsBudgetAndAccess(t *testing.T) {
	m := modeltest.Start(t, delegator)
	u := newUser(t, m.URL, "")
	out := u.chat(1, `workflow for (let i = 0; i < 12; i++) await agent().ask("hello"); return "through"`+"\n", "--max-tokens", "1000")
	u.chat(3, "/fork\nmore\n", "--continue")
	u.chat(3, "", "--continue")
	if contains(t, out, "of its 1000 tokens"); len(m.Requests()) > 11 {
		t.Errorf("%d requests of 110 tokens were made", len(m.Requests()))
	}
	contains(t, u.chat(0, "", "--continue", "--max-tokens", "9000"), "\nthrough\n")
	u.chat(0, `workflow await agent().ask("shell echo > f"); await world.run("touch", ["g"])`+"\n", "--plan")
	u.sh("test ! -e f; test ! -e g")
}

func TestAChatsPlanNeedsAPerson(t *testing.T) {
	m := newLiteral(t)
	u := newUser(t, m.URL, "")
	p, input := u.openChat("--plan")
	_, _ = io.WriteString(input, "write f 1 | shell echo > g\nno, shorter\n")
	var question view.Question
	eventually(t, "the second plan", func() bool {
		if len(m.Requests()) < 4 {
			return false
		}
		open := u.glmflow(0, "show", u.latestRun()).Waiting.Questions()
		question = append(open, view.Question{})[0]
		return strings.HasPrefix(question.Message, "answer 4")
	})
	contains(t, fmt.Sprint(u.connect(nil).call("ResolveWorkflowQuestion", object{"question_id": question.ID, "answer": "yes"}).value), "needs_person")
	u.sh("test ! -e f; test ! -e g")
	_, _ = io.WriteString(input, "Yes\nwrite f 1\n")
	_ = input.Close()
	var got view.Summary
	if p.wait(0, &got); readFile(t, got.Artifacts[0].Path) != "answer 4" || readFile(t, u.dir, "f") != "1" {
		t.Errorf("got %+v", got)
	}
}

func TestAGoalsPlanNeedsAPerson(t *testing.T) {
	m := modeltest.Script(t, shell("echo > done"), modeltest.Reply{Text: "Plan A"}, modeltest.Reply{Text: "Plan B"},
		shell("echo > done"), modeltest.Reply{Text: "did it"})
	u := newUser(t, m.URL, "")
	var g view.Goal
	u.start("goal", "start", "make done", "--check", "test -e done", "--plan", "--no-wait").wait(3, &g)
	run := u.latestRun()
	question := g.Waiting.Questions()[0]
	contains(t, question.Message, "Plan A")
	contains(t, fmt.Sprint(u.connect(nil).call("ResolveWorkflowQuestion", object{"question_id": question.ID, "answer": "yes"}).value), "needs_person")
	u.glmflow(0, "answer", run, "yes, but use B")
	u.start("goal", "resume", "--no-wait").wait(3, &g)
	u.sh("test ! -e done")
	u.glmflow(0, "answer", run, "yes")
	if u.start("goal", "resume").wait(0, &g); g.Plan != "Plan B" || g.Rounds != 1 || g.Usage.InputTokens != 500 {
		t.Errorf("got %+v", g)
	}
	contains(t, string(lastRequest(m).Body), "yes, but use B", `Plan B\n`)
	if kept := readFile(t, u.glmflow(0, "show", run).Artifacts[0].Path); kept != "Plan B" {
		t.Errorf("the artifact is %q", kept)
	}
}

func TestAChatKeepsItsSettingsAndOutlivesARefusal(t *testing.T) {
	m := &literal{Server: modeltest.Start(t, func(ctx context.Context, request modeltest.Request) modeltest.Reply {
		if request.Prompt() == "forbidden" {
			return modeltest.Error(400, "1214", "the messages are not valid")
		}
		return delegator(ctx, request)
	})}
	u := newUser(t, m.URL, "")
	contains(t, u.chat(1, "forbidden\n/rewind\ncaf\xe9\rhello\r", "--confirm"), "/rewind takes your message back", "is not UTF-8")
	m.wasLastTold(t, "hello")
	u.chat(0, "\xff\xfeh\x00i\x00\n\x00", "--continue")
	m.wasLastTold(t, "hello\nhi")
	u.write("s.ts", "return 1")
	contains(t, u.refusal("amend", u.latestRun(), "s.ts"), "is a chat")
	u.sh("glmflow undo " + u.latestRun())
	contains(t, u.chat(3, "/fork\n/fork\nshell true\nanother message\n", "--continue"), "Allow shell", "the input is no answer")
	m.wasLastTold(t, "hello\nhi\nshell true")
}

func TestWorkInTheBackgroundWaitsWhileItsChatHasLessAccess(t *testing.T) {
	r := localRig(t, modeltest.Start(t, delegator), "")
	r.chat(0, `workflow await world.run("sh", ["-c", "`+sleeper+`; touch made"])`+"\nshell until test -s $SHARED/pid; do sleep 0.02; done\n/exit\n")
	contains(t, r.chat(0, "", "--continue", "--plan"), "stays stopped")
	r.sh("test ! -e made")
	r.chat(0, "hello\nyes\n", "--continue")
	r.sh("test -e made")
}
