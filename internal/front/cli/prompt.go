package cli

import (
	"bufio"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/front/live"
	"github.com/glmflow/glmflow/internal/view"
)

// prompter lets a person at the terminal answer the questions of the run in this process. It
// returns app.Launch's Asked, which is nil if nobody is there, and a function that ends it. With whole,
// it shows all of a question, as nothing else has. With key, the person can steer the run too.
func (c *cli) prompter(
	ctx context.Context, a *app.App, whole bool, key steeringKey,
) (asked func(run string), stop func()) {
	if !c.interactive {
		return nil, func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	runs := make(chan string, 1)
	var prompts sync.WaitGroup
	prompts.Go(func() {
		// Nothing is read before there is a question, since that input is meant for the shell.
		lines := sync.OnceValue(c.readLines)
		p := prompting{cli: c, app: a, whole: whole, key: key, lines: lines}
		for {
			select {
			case <-ctx.Done():
				return
			case <-key.pressed:
				c.promptToSteer(ctx, a, key.run(), lines)
			case run := <-runs:
				for p.prompt(ctx, run) {
				}
			}
		}
	})
	asked = func(run string) {
		select {
		case runs <- run:
		default: // The prompter has yet to look.
		}
	}
	return asked, func() {
		cancel()
		prompts.Wait()
	}
}

// headlineWidth is how much of a question one line repeats.
const headlineWidth = 100

// maxTypedBytes is where Linux's terminals drop the rest of a line, without a sign.
const maxTypedBytes = 4095

// A typedLine is a line of input, and when it was read.
type typedLine struct {
	text string
	at   time.Time
}

// A keyboard reads standard input only while the process is in the foreground.
type keyboard struct{}

func (keyboard) Read(p []byte) (int, error) {
	live.AwaitInput(os.Stdin)
	return os.Stdin.Read(p)
}

// readLines reads standard input for the rest of the process, as a read cannot be cancelled.
func (c *cli) readLines() <-chan typedLine {
	lines, screen := make(chan typedLine, 1024), c.screen
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(keyboard{}); scanner.Scan(); {
			line := typedLine{scanner.Text(), time.Now()}
			if screen != nil {
				screen.Entered(line.text)
			}
			lines <- line
		}
	}()
	return lines
}

// A prompting puts a run's questions to the person at the terminal, one at a time.
type prompting struct {
	// cli has the terminal.
	cli *cli
	// app takes the answers.
	app *app.App
	// whole says that nothing else shows the questions.
	whole bool
	// key steers the run meanwhile.
	key steeringKey
	// lines starts to read the terminal, if nothing has yet.
	lines func() <-chan typedLine
	// pace knows how the last question ended.
	pace pace
}

// prompt asks the first open question, and reports whether to look for another.
func (p *prompting) prompt(ctx context.Context, run string) bool {
	report, err := p.app.Show(run)
	if err != nil || report.Waiting.Questions() == nil {
		return false
	}
	question := firstOrSame(report.Waiting.Questions(), p.pace.last)
	var typed <-chan typedLine
	var shown time.Time
	answered := func() {}
	defer func() { answered() }()
	if (p.whole || question.Details != nil) && !live.InForeground(os.Stdin) {
		p.cli.note(question.Prompt())
	}
	needsEnter := p.pace.mayBeMidAnswer()
	look := time.NewTicker(time.Second)
	defer look.Stop()
	for {
		if typed == nil && live.InForeground(os.Stdin) {
			typed = p.lines()
			p.pace.awaitQuiet(ctx, question.ID, typed)
			// What was typed before this question showed, even half a line, must not answer it.
			discardTyped()
			shown = time.Now()
			answered = p.ask(question, needsEnter)
		}
		select {
		case <-ctx.Done():
			return false
		case <-p.key.pressed:
			p.cli.promptToSteer(ctx, p.app, run, p.lines)
			return true
		case <-look.C: // Another process may have answered.
			decision, err := p.app.DecisionSince(report, question.ID)
			if err != nil {
				return false
			}
			if decision.Open {
				continue
			}
			if typed != nil {
				p.pace.lost = time.Now()
				p.cli.note(view.Line(question.Message, headlineWidth) + "  " + decision.Text)
			}
			return true
		case line, open := <-typed:
			switch {
			case !open:
				return false
			case line.at.Before(shown):
			case needsEnter:
				p.pace = pace{answered: time.Now()}
				return true
			case strings.TrimSpace(line.text) != "":
				p.take(ctx, question, line.text)
				return true
			}
		}
	}
}

// firstOrSame stays with the question that has that id while it is open, even if one of an earlier call has come.
func firstOrSame(open []view.Question, id string) view.Question {
	return open[max(0, slices.IndexFunc(open, func(q view.Question) bool { return q.ID == id }))]
}

// take answers a question with a line, or says why not.
func (p *prompting) take(ctx context.Context, question view.Question, line string) {
	defer func() { p.pace.answered = time.Now() }()
	if len(line) >= maxTypedBytes {
		p.cli.note("The terminal has cut that line short, so it is not taken. " +
			"Give a long answer on standard input: " + question.Command("-"))
		return
	}
	if _, err := p.app.Answer(ctx, question.Run, question.ID, line, app.Origin{}); err != nil {
		if faults, ok := errors.AsType[*app.ScriptError](err); ok {
			p.cli.note(view.Diagnostics(faults.Program.Name, faults.Diagnostics))
		}
		p.cli.note(view.Clean(err.Error()))
	}
}

// ask shows a question, and returns what to call once it is no longer open. With needsEnter it asks only for that key.
func (p *prompting) ask(question view.Question, needsEnter bool) (answered func()) {
	how := "> Type the answer on one line, and press Enter."
	if question.IsHole() {
		how = "> Type the answer as TypeScript statements on one line, such as return 1, and press Enter."
	}
	line := view.Line(question.Message, headlineWidth)
	text := "> " + line
	switch isAllOfIt := line == view.Clean(question.Message) && question.Choices == nil; {
	case needsEnter:
		text = "Another question waits. The next line is not taken, in case it was meant for the last one."
		how = "> Press Enter to see it."
	case p.whole || !isAllOfIt:
		text = question.Text()
	case question.Type != "":
		text += " (" + view.Line(question.Type, headlineWidth) + ")"
	}
	if p.cli.screen != nil {
		return p.cli.screen.Ask(text + "\n" + how[2:])
	}
	p.cli.note(text + "\n" + how)
	return func() {}
}
