package main

import (
	"context"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

// A window is an interactive shell on a pseudo-terminal, and the screen that a person would see.
type window struct {
	t   *testing.T
	pty *os.File

	mu     sync.Mutex
	screen *vt.Emulator
	raw    strings.Builder
}

// window opens one of 80 by 24 cells, and types a command.
func (u *user) window(command string) *window {
	shell := u.command("sh", "-i")
	shell.Env = append([]string{"TERM=xterm-256color", "PS1=ready$ "}, shell.Env...)
	file, err := pty.StartWithSize(shell, &pty.Winsize{Cols: 80, Rows: 24})
	if err != nil {
		u.t.Fatal(err)
	}
	w := &window{t: u.t, pty: file, screen: vt.NewEmulator(80, 24)}
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = io.Copy(w, file) })
	u.t.Cleanup(func() {
		u.stopAll()
		_, _ = file.Close(), shell.Wait()
		reading.Wait()
	})
	w.shows("ready$")
	w.press(command + "\n")
	return w
}

func (w *window) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.raw.Write(p)
	return w.screen.Write(p)
}

func (w *window) press(keys string) {
	if _, err := w.pty.WriteString(keys); err != nil {
		w.t.Fatal(err)
	}
}

func (w *window) resize(width, height uint16) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.screen.Resize(int(width), int(height))
	if err := pty.Setsize(w.pty, &pty.Winsize{Cols: width, Rows: height}); err != nil {
		w.t.Fatal(err)
	}
}

// shows waits until the screen has each text, and none that starts with "!". In a text, * is any part of a line.
func (w *window) shows(texts ...string) {
	w.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
		w.mu.Lock()
		screen := regexp.MustCompile(` +\n`).ReplaceAllString(w.screen.String()+"\n", "\n")
		w.mu.Unlock()
		missed := ""
		for _, text := range texts {
			pattern, unwanted := strings.CutPrefix(text, "!")
			if regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")).MatchString(screen) == unwanted {
				missed = text
			}
		}
		if missed == "" {
			return
		} else if time.Now().After(deadline) {
			w.t.Fatalf("want %q on the screen:\n%s", missed, screen)
		}
	}
}

func (w *window) written() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.raw.String()
}

func (w *window) modes() unix.Termios {
	modes, err := unix.IoctlGetTermios(int(w.pty.Fd()), unix.TCGETS)
	if err != nil {
		w.t.Fatal(err)
	}
	return *modes
}

// untilOpened is a command that ends once the test has made ~/open.
const untilOpened = "until [ -e ~/open ]; do sleep 0.05; done"

func TestTheLiveViewOfAThousandAgents(t *testing.T) {
	m := modeltest.Start(t, func(ctx context.Context, r modeltest.Request) modeltest.Reply {
		switch firstLine(r.Prompt()) {
		case "0":
			return modeltest.Reply{Text: "fine \x1b[2J\x1b]0;owned\a"}
		case "1":
			return modeltest.Error(400, "1301", "filtered")
		case "2":
			return modeltest.Call("shell", object{"command": "sleep 600"})
		}
		<-ctx.Done()
		return modeltest.Reply{}
	})
	u := newUser(t, m.URL, "")
	u.write("s.ts", `phase("审查代码"); await Promise.allSettled(Array.from({length: 1000}, async (_, i) => log(await agent("审查员 " + i).ask(String(i)))));
		phase("Report"); await world.run("true");`)
	w := u.window("true")
	before := w.modes()
	w.press("glmflow run s.ts --concurrency 50 --max-tokens 5000\n")
	whole := []string{"tokens 220/5k", "▸ 审查代码 * 2/1000  1 failed", "审查员 2 * shell sleep 600", "queued  948 asks: at most 50", `log     fine \x1b[2J\x1b]0;owned\x07`}
	w.shows(append(whole, "· Report", "审查员 3 * thinking", "more running", "failed  审查员 1: the content filter")...)

	w.resize(40, 10)
	w.shows("s.ts  running", "▸ 审查代码 * 2/1000", "queued  948 asks*…\n", "log     fine")
	w.resize(100, 30)
	w.shows(whole...)

	w.press("\x1a")
	w.shows("Stopped", "ready$", "!queued", "!s.ts  running")
	if w.modes() != before {
		t.Error("Ctrl-Z leaves the terminal changed")
	}
	w.press("fg\n")
	w.shows(whole...)

	w.press("\x03")
	w.shows("stopped (user)", "To go on: glmflow resume *\nready$", "!thinking", "!at most 50")
	w.press("echo status $?\n")
	w.shows("status 130")
	raw := w.written()
	if w.modes() != before || strings.Count(raw, "\x1b[?7l") != strings.Count(raw, "\x1b[?7h") {
		t.Error("Ctrl-C leaves the terminal changed")
	}
	if strings.Contains(raw, "\x1b[2J") || strings.Contains(raw, "\x1b]") || !strings.Contains(raw, "\x1b[36m") {
		t.Errorf("got raw text from the model, or no colour: %q", raw)
	}

	w.press("NO_COLOR=1 glmflow resume\n")
	w.shows("▸ 审查代码 * 2/1000  1 failed", "queued  948 asks: at most 50")
	if colour := regexp.MustCompile(`\x1b\[[0-9;]*m`).FindString(w.written()[len(raw):]); colour != "" {
		t.Errorf("got %q with NO_COLOR", colour)
	}
}

func TestAQuestionIsAnsweredWhileTheViewGoesOn(t *testing.T) {
	u := newUser(t, "", "")
	u.write("s.ts", `phase("Ask"); const [a] = await Promise.all([human.ask("哪一个?\nThink well."),
		world.run("sh", ["-c", "`+untilOpened+`"]).then(() => log("opened"))]);
		await world.run("sh", ["-c", "until [ -e ~/last ]; do sleep 0.05; done"]);
		return a + " and " + await human.ask<number>("How many?");`)
	w := u.window("glmflow run s.ts")
	w.shows("asking  哪一个?\n        Think well.\nType the answer*\n>\ns.ts  needs an answer", "0/1")
	w.press("第二")
	w.shows("> 第二")
	u.sh("touch ~/open")
	w.shows("\n> 第二\ns.ts  needs an answer", "log     opened", "1/1")
	w.press("个\n")
	w.shows("\n> 第二个\n", "s.ts  running", "!needs an answer")

	// In the background it goes on, and leaves the screen and the keys to the shell.
	w.press("\x1a")
	w.shows("Stopped*\nready$")
	w.press("bg\n")
	u.sh("touch ~/last")
	w.shows("to answer: glmflow answer", "!needs an answer")
	w.press("fg\n")
	w.shows("(number)\nType the answer*\n>\ns.ts  needs an answer")
	w.press("lots\n")
	w.shows("must fit number", "Type the answer*\n>\ns.ts  needs an answer")
	w.press("1" + strings.Repeat(" ", 4200) + "2\n")
	w.shows("has cut that line short", "Type the answer*\n>\ns.ts  needs an answer")
	w.press("2\n")
	w.shows("✓ Ask * 2/2\nlog     opened\n第二个 and 2\ns.ts [*] completed", "To see each step: glmflow show", "!needs an answer")
}

func TestWatchAtATerminal(t *testing.T) {
	u := newUser(t, "", "")
	u.write("s.ts", `phase("Wait"); await world.run("sh", ["-c", "`+untilOpened+`"]); return "got " + await human.ask("Well?");`)
	id := u.glmflow(0, "run", "s.ts", "--detach").RunID
	w := u.window("glmflow watch")
	w.shows("s.ts  running  "+view.ShortID(id), "run  sh -c until")
	w.press("\x03")
	w.shows("It goes on. To stop it*\nready$", "!run  sh -c until")
	w.press("glmflow watch " + view.ShortID(id) + "; echo status $?\n")
	u.sh("touch ~/open")
	w.shows("asking  Well?\nType the answer")
	w.press("yes\n")
	w.shows("got yes\ns.ts [*] completed", "status 0")
}

func TestTheLiveViewOfAGoal(t *testing.T) {
	m := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		if r.Last().Role == "tool" {
			return modeltest.Reply{Text: "made it"}
		}
		return modeltest.Call("shell", object{"command": "until [ -e open ]; do sleep 0.05; done; touch made"})
	})
	u := newUser(t, m.URL, "")
	w := u.window("glmflow goal start 'make the file' --check 'test -e made' --max-rounds 3")
	live := []string{"make the file  round 1 of 3", "tokens 110", "shell until [ -e open ]"}
	w.shows(live...)
	other := u.window("glmflow watch; echo status $?")
	other.shows(live...)
	u.sh("touch open")
	w.shows("] complete: ", "!shell until")
	other.shows("] complete: ", "status 0", "!shell until")
}

func TestPlainLinesAtATerminal(t *testing.T) {
	u := newUser(t, "", "")
	u.write("s.ts", `await world.run("true")`)
	w := u.window("TERM=dumb glmflow run s.ts; glmflow run s.ts | cat; glmflow run s.ts --plain; echo status $?")
	w.shows("status 0")
	if raw := w.written(); strings.Contains(raw, "\x1b") || strings.Count(raw, "\nstart ") != 3 {
		t.Errorf("got %q", raw)
	}
}
