// Package chat is a conversation with one agent, as a front on an ordinary run.
//
// The run's script, chat.ts, asks a person for a message and its role for the reply, in turn. This package only
// answers those questions and shows the replies. So whatever works on a run works on a chat.
package chat

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// exitMessage is the answer at which the script returns.
const exitMessage = "/exit"

// Options say which conversation to have. With none set, it is a new one.
type Options struct {
	// Run is the start of a run's id. With Role, the chat is with a copy of that role. Alone, it names a chat to go on with.
	Run string
	// Role is a role's name, or the node of one of its asks.
	Role string
	// Continue goes on with the workspace's latest chat.
	Continue bool
	// Plan keeps the agent read-only until the person approves its plan.
	Plan bool
	// Launch holds the model and the limits.
	Launch journal.Launch
}

// A Console is where the person is. Say and Note may be called from any goroutine.
type Console interface {
	// Read starts to read one message. With fresh, what was typed ahead is dropped first.
	Read(fresh bool) <-chan Input
	// Say shows a piece of a reply, as clean text.
	Say(text string)
	// Note shows a clean line that is not the agent's.
	Note(line string)
	// Interrupts has a value for each Ctrl-C.
	Interrupts() <-chan struct{}
	// IsTerminal reports whether a person types the messages.
	IsTerminal() bool
}

// An Input is a message, or why there is none. After io.EOF there are no more.
type Input struct {
	// Text is the message.
	Text string
	// Err is set instead.
	Err error
	// Began is when its first key was pressed, or when it was read from a pipe.
	Began time.Time
}

// A Result says how a chat has ended.
type Result struct {
	// Report is that of its last run.
	*app.Report
	// Unanswered counts the messages that were not sent, the replies that failed, and the runs in the background
	// that the budget has stopped.
	Unanswered int
}

// A launcher starts or resumes one of a chat's runs, and returns once that has ended or stopped.
type launcher func(context.Context, app.Launch) (*app.Report, error)

// A session is one use of glmflow chat. One goroutine owns it.
type session struct {
	// app serves the chat's workspace.
	app *app.App
	// console is where the person is.
	console Console
	// asked holds the settings that were asked for.
	asked journal.Launch
	// narrator shows the agent's work.
	narrator *narrator
	// background holds the workflows that the agent has started.
	background *background

	// run is the id of the run that is attended.
	run string
	// stop ends that.
	stop context.CancelCauseFunc
	// next is what to launch once it has ended, or nil.
	next launcher
	// open is the question that it waits at, or nil.
	open *view.Question
	// shown is when that was shown.
	shown time.Time
	// decided is when the last question that wanted a decision was answered.
	decided time.Time
	// reading brings the message that is being read. It is nil if none is.
	reading <-chan Input
	// isInputOver says that there are no more messages.
	isInputOver bool
	// unsent counts the messages that were refused.
	unsent int
}

// Talk has the conversation, until the person leaves or its run stops. An error means that nothing ran.
func Talk(ctx context.Context, a *app.App, opts Options, console Console) (Result, error) {
	s := &session{app: a, console: console, asked: opts.Launch, narrator: &narrator{console: console}}
	s.background = newBackground(ctx, a, console)
	defer s.background.stopAll()
	first, err := s.opening(ctx, opts)
	if err != nil {
		return Result{}, err
	}
	var report *app.Report
	for s.next = first; s.next != nil; {
		if report, err = s.attend(ctx); err != nil {
			return Result{}, err
		}
	}
	return Result{Report: report, Unanswered: s.unsent + s.narrator.failures() + len(s.background.unpaid)}, nil
}

// attend launches the next run, and serves it until it has ended or stopped.
func (s *session) attend(ctx context.Context) (report *app.Report, err error) {
	launch := s.next
	s.next, s.open, s.run = nil, nil, ""
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.stop = stop
	questions, done := make(chan string, 1), make(chan struct{})
	go func() {
		defer close(done)
		report, err = launch(running, s.listeners(questions))
	}()
	for {
		var input <-chan Input
		var finished <-chan struct{}
		if s.open != nil {
			input = s.reading
		}
		if s.isAtPrompt() {
			finished = s.background.news
		}
		select {
		case <-done:
			s.narrator.endLine()
			return report, err
		case s.run = <-questions:
			s.look()
		case in := <-input:
			s.reading = nil
			s.take(ctx, in)
		case <-finished:
		case <-s.console.Interrupts():
			s.interrupt(ctx)
		}
		s.goOn(ctx)
	}
}

// listeners returns the launch of one of the chat's runs. questions gets its id whenever it may have a new question.
func (s *session) listeners(questions chan string) app.Launch {
	tell := func(run string) {
		select {
		case questions <- run:
		default: // The session has yet to look.
		}
	}
	asked := s.asked
	asked.ThisBranch = true // The person who switches is the one who chats.
	return app.Launch{
		Launch: asked, Attended: true, Asked: tell, Launched: tell,
		Event: func(event journal.Event) {
			s.background.account.count(event, true)
			s.narrator.tell(event)
		},
		Around: s.around,
	}
}

// around carries out a task of the chat's own run.
func (s *session) around(ctx context.Context, task facade.Task, next workflow.Executor) (facade.Outcome, error) {
	task.Keeper = "" // The person may switch branches between messages.
	if task.Ask == nil {
		return next.Execute(ctx, task)
	}
	if task.Ask.Distils { // Its reply is not for the person.
		return s.background.account.around(ctx, task, next)
	}
	outcome, err := s.background.account.around(ctx, s.narrator.follow(s.background.offerTools(task)), next)
	// The same request would be refused after a resume too, and the person has to get back to the prompt.
	if stop, ok := errors.AsType[*facade.Stop](err); ok && stop.Provider != nil && stop.Provider.Kind == "invalid_request" {
		refused := facade.Failf(facade.DriverError, "%s\n/rewind takes your message back.", stop.Message)
		return facade.Outcome{Failure: refused, State: outcome.State}, nil
	}
	return outcome, err
}

// isAtPrompt reports whether the script waits for a message.
func (s *session) isAtPrompt() bool { return s.open != nil && s.open.From == "script" }

// wantsDecision reports whether the open question is one that only what is typed after it may answer.
func (s *session) wantsDecision() bool {
	return !s.isAtPrompt() || strings.HasSuffix(s.open.Message, approvalHint)
}

// look finds the question that the run waits at, and shows it if it is new.
func (s *session) look() {
	report, err := s.app.Show(s.run)
	if err != nil {
		s.stop(err)
		return
	}
	open := report.Waiting.Questions()
	if open == nil || s.open != nil && slices.ContainsFunc(open, func(q view.Question) bool { return q.ID == s.open.ID }) {
		return
	}
	last := s.decided
	if s.open != nil { // It has ended without an answer from here, which may be on its way.
		last = time.Now()
		if decision, err := s.app.Decision(s.run, s.open.ID); err == nil {
			s.console.Note(decision.Text)
		}
	}
	s.open = &open[0]
	if s.wantsDecision() && s.console.IsTerminal() {
		time.Sleep(app.QuietAfterAnswer - time.Since(last)) // What is typed meanwhile is dropped or refused.
	}
	s.narrator.ask(*s.open)
	s.shown = time.Now()
	if s.isAtPrompt() {
		if err := s.background.follow(s.run); err != nil {
			s.stop(err)
		}
	}
}

// goOn answers the open question with what needs no person, or else sees that a message is being read.
func (s *session) goOn(ctx context.Context) {
	if s.isAtPrompt() {
		if result := s.background.takeResult(); result != "" {
			s.answer(ctx, result)
		}
	}
	switch {
	case s.open == nil, s.reading != nil:
	case !s.isInputOver:
		s.reading = s.console.Read(s.wantsDecision())
	case !s.isAtPrompt():
		s.open = nil
		s.stop(&facade.Stop{Reason: facade.StopUser, Message: "the agent has a question, and the input has ended"})
	case s.console.IsTerminal() || s.background.isIdle(): // A pipe cannot stay for the results, so the chat does.
		s.answer(ctx, exitMessage)
	}
}

// take deals with what was read.
func (s *session) take(ctx context.Context, in Input) {
	text := strings.TrimSpace(in.Text)
	switch {
	case errors.Is(in.Err, io.EOF):
		s.isInputOver = true
	case in.Err != nil:
		s.refuse(in.Err)
	case text == "":
	case text == exitMessage && !s.isAtPrompt():
		s.open = nil
		s.stop(&facade.Stop{Reason: facade.StopUser, Message: "you left while the agent had a question"})
	case s.wantsDecision() && in.Began.Before(s.shown): // A result from the background has started a turn meanwhile.
		s.refuse(errors.New("you began that line before this question was shown, so it was not sent"))
	case !s.isAtPrompt():
		if s.answer(ctx, text); s.open != nil && !s.console.IsTerminal() {
			s.open = nil // The next lines are messages too, and are not to be used up.
			s.stop(&facade.Stop{Reason: facade.StopUser, Message: "the agent has a question, and the input is no answer"})
		}
	case isCommand(text):
		if err := s.obey(ctx, text); err != nil {
			s.refuse(err)
		}
	default:
		if text, err := s.withAttachments(text); err != nil {
			s.refuse(err)
		} else {
			s.answer(ctx, text)
		}
	}
}

func (s *session) answer(ctx context.Context, text string) {
	if _, err := s.app.Answer(ctx, s.run, s.open.ID, text, app.Origin{}); err != nil {
		s.refuse(err)
		if app.CodeOf(err) == refusal.AlreadyResolved {
			s.open, s.decided = nil, time.Now()
		} else if text == exitMessage { // It must not be tried for ever.
			s.open = nil
			s.stop(err)
		}
		return
	}
	if s.wantsDecision() {
		s.decided = time.Now()
	}
	s.open = nil
}

func (s *session) refuse(err error) {
	s.unsent++
	s.console.Note("glmflow: " + view.Clean(err.Error()))
}

// interrupt ends the reply that is under way.
func (s *session) interrupt(ctx context.Context) {
	switch ask := s.narrator.current(); {
	case ask != "" && s.run != "":
		if _, err := s.app.Skip(ctx, s.run, ask); err == nil {
			s.open = nil
		}
	case s.console.IsTerminal() && s.run != "":
		s.console.Note("To leave, type /exit or press Ctrl-D.")
	default:
		s.stop(&facade.Stop{Reason: facade.StopUser, Message: "Ctrl-C"})
	}
}
