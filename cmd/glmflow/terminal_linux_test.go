package main

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
)

func TestAPersonAnswersAtTheTerminal(t *testing.T) {
	u := newUser(t, "", "")
	u.write("s.ts", `const n = await human.ask<number>("How many?\x1b[2J"); return "got " + await hole<number>("double", "Double n");`)
	cmd := u.command("glmflow", "run", "s.ts")
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = terminal.Close() }()
	var screen strings.Builder
	answers := []string{"lots", "21", "return m", "return 2 * n"}
	for lines := bufio.NewScanner(terminal); lines.Scan(); {
		if screen.WriteString(lines.Text() + "\n"); strings.HasPrefix(lines.Text(), "> Type the answer") && len(answers) > 0 {
			_, _ = terminal.WriteString(answers[0] + "\n")
			answers = answers[1:]
		}
	}
	if err := cmd.Wait(); err != nil || strings.Contains(screen.String(), "\x1b") {
		t.Errorf("got %v, %q", err, &screen)
	}
	contains(t, screen.String(), `> How many?\x1b[2J (number)`, "must fit number", "Cannot find name 'm'", "\ngot 42\n")
}

func TestHalfALineDoesNotAnswerTheNextQuestion(t *testing.T) {
	u := newUser(t, "", "")
	u.write("s.ts", `await human.ask("First?"); return "got " + await human.ask("Second?");`)
	cmd := u.command("glmflow", "run", "s.ts")
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = terminal.Close(), cmd.Wait() }()
	last := ""
	for lines := bufio.NewScanner(terminal); lines.Scan() && !strings.HasPrefix(last, "got"); {
		if last = lines.Text(); strings.HasSuffix(last, "> First?") {
			_, _ = terminal.WriteString("yes")
			var runs []view.Summary
			u.start("runs").wait(0, &runs)
			u.glmflow(0, "answer", runs[0].RunID, "from elsewhere")
		} else if strings.HasSuffix(last, "Press Enter to see it.") {
			_, _ = terminal.WriteString(", please\n")
		} else if strings.HasSuffix(last, "> Second?") {
			_, _ = terminal.WriteString("no\n")
		}
	}
	if last != "got no" {
		t.Errorf("the screen ends with %q", last)
	}
}

func TestALineThatIsEnteredTwiceAnswersOnce(t *testing.T) {
	u := newUser(t, "", "")
	u.write("s.ts", `return "got " + await Promise.all([human.ask("First?"), human.ask("Second?")]);`)
	var last string
	// On a busy machine the second line may come late enough to be an answer, and such a try proves nothing.
	eventually(t, "the line is entered twice in quick succession", func() bool {
		var gap time.Duration
		last, gap = u.enterFirstAnswerTwice()
		return gap < app.QuietAfterAnswer
	})
	if last != "got y,n" && last != "got n,y" {
		t.Errorf("the screen ends with %q", last)
	}
}

// enterFirstAnswerTwice runs s.ts at a terminal, and answers y, y again, and then n. It returns the last line of the
// screen, and at most how long after the first y the second was entered.
func (u *user) enterFirstAnswerTwice() (last string, gap time.Duration) {
	cmd := u.command("glmflow", "run", "s.ts")
	terminal, err := pty.Start(cmd)
	if err != nil {
		u.t.Fatal(err)
	}
	defer func() { _, _ = terminal.Close(), cmd.Wait() }()
	var first time.Time
	for lines := bufio.NewScanner(terminal); !strings.HasPrefix(last, "got") && lines.Scan(); {
		last = lines.Text()
		switch isPrompt := strings.HasPrefix(last, "> Type the answer"); {
		case isPrompt && first.IsZero():
			first = time.Now()
			_, _ = terminal.WriteString("y\n")
		case isPrompt:
			_, _ = terminal.WriteString("n\n")
		case strings.Contains(last, "it goes on") && gap == 0: // The first answer has just been taken.
			time.Sleep(app.QuietAfterAnswer / 4) // With no quiet time, the next question would show meanwhile.
			_, _ = terminal.WriteString("y\n")
			gap = time.Since(first)
		}
	}
	if gap == 0 {
		u.t.Fatalf("no answer was taken, and the screen ends with %q", last)
	}
	return last, gap
}

func TestAnswerRunTwiceAtATerminalAnswersOnce(t *testing.T) {
	u := newUser(t, "", "")
	u.write("s.ts", `for (const what of ["Build?", "Deploy?", "Again?"]) await human.ask<boolean>(what);`)
	id := u.glmflow(3, "run", "s.ts", "--no-wait").RunID
	u.glmflow(0, "answer", id, "yes")
	u.glmflow(3, "resume", "--no-wait")
	cmd := u.command("glmflow", "answer", id, "yes")
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = terminal.Close() }()
	screen, _ := io.ReadAll(terminal) // It ends with an error when the command does.
	if cmd.Wait() == nil {
		t.Error("it took the answer")
	}
	contains(t, string(screen), "your answer was not used", "Deploy?", "--question")
	u.glmflow(0, "answer", id, "yes") // A program may.
}
