package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/hooks"
	"github.com/glmflow/glmflow/internal/agent/knowledge"
	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/workspace"
)

const (
	defaultMaxTurns = 1000
	// maxContinuations bounds the replies in a row that may end at the output limit and go on.
	maxContinuations = 3
	// maxRepairs is how many more attempts a model gets after its first result is rejected.
	maxRepairs = 3
	// maxFailures ends an agent that gets nothing done, long before the limit on turns would.
	maxFailures = 20
	// maxNudges is how often a model that answers a typed ask in text is reminded to submit a result.
	maxNudges = 1
)

// Options say what an ask works with. Models and Workspace are required.
type Options struct {
	// Models resolves the ask's model, and sends its requests.
	Models *llm.Client
	// Workspace is where the tools read, write and run commands.
	Workspace *workspace.Workspace
	// Drafts notes the files that the tools are about to rename into place. Zero notes none.
	Drafts atomicfile.Drafts
	// Redact blanks secrets out of text before it is recorded or sent. Nil changes nothing.
	Redact func(string) string
	// MaxTurns limits the model's turns in one ask. Zero means 1,000.
	MaxTurns int
	// Inquire puts a question to whoever started the run, and waits for the answer. If it is nil, the
	// agent cannot escalate, and a call that needs an approval is refused.
	Inquire func(context.Context, facade.Question) (json.RawMessage, error)
	// Permit is called before each request to a model, and an error stops it. Nil permits every request.
	Permit func(context.Context) error
	// MayWrite, if set, is called before each tool call that may write. An error stops the ask, and leaves the
	// call for a resume.
	MayWrite func(context.Context) error
	// Stream is facade.Task's, and may be nil.
	Stream func(soFar string)

	// Library holds the instructions and skills of the user and the project. Zero means none.
	Library knowledge.Library
	// Hooks runs the user's hooks. Nil means that there are none.
	Hooks *hooks.Runner
	// External, if set, gives the further tools of a persona with these Tools, and warnings for people.
	External func(ctx context.Context, tools []string) (externals []External, warnings []string, err error)
	// Readable holds further folders that the file tools may read in.
	Readable []string
	// ReadOnly takes away the tools that write, and the shell too unless the workspace is confined.
	ReadOnly bool
	// Confirm has a person approve each call that may write or run a command.
	Confirm bool
	// Explain, if set, says what a command with this output seems to have been refused, or returns "".
	Explain func(command, output string) string
	// Surroundings say what the agent may touch, and where its temporary folder is.
	Surroundings Surroundings
	// Outputs is the folder in which outputs that are cut are saved, and must be among Readable. Empty saves none.
	Outputs string

	// notebook is nil unless the ask has memory.
	notebook *notebook
}

// Surroundings are what an agent has to know of the place that it works in.
type Surroundings struct {
	// Text is for the system prompt. It names nothing of one run, so that a successor's requests start the same.
	Text string
	// Temp is the folder that $TMPDIR stands for in a path.
	Temp string
	// IsTmpPrivate says that commands see that folder as /tmp too.
	IsTmpPrivate bool
}

// A loop is one attempt at an ask, or at the task of one of its subagents.
type loop struct {
	// opts say what it works with.
	opts Options
	// ask says what it is to do.
	ask facade.Ask
	// record stores a step, and returns once that is durable.
	record func(context.Context, facade.Progress) error
	// subagent is the id of the tool call that started this loop, and marks its turns. It is empty
	// for the loop of the ask itself.
	subagent string
	// tools are those that the model is offered, apart from the one that takes a typed result.
	tools []tool
	// result is nil for an untyped ask.
	result *resultType
	// history holds the turns of the role's earlier asks, without those of their subagents.
	history []facade.Turn
	// turns holds this loop's own turns so far.
	turns []facade.Turn
	// inherited is how many of the turns an earlier attempt made, before a resume.
	inherited int
	// seen holds, by path, the digests of files as the model knows them.
	seen map[string]string
	// limit is how many tokens the model took at the last request. Zero means unknown.
	limit int
	// serving is the model that the last request went to, which may be a fallback.
	serving string
}

// Ask serves one ask, going on from ask.Turns. What the script may catch comes back in the
// outcome. An error is a *facade.Stop, or that of ctx or of record, and leaves the ask unfinished.
func Ask(
	ctx context.Context, opts Options, ask facade.Ask, record func(context.Context, facade.Progress) error,
) (facade.Outcome, error) {
	if failure := checkToolNames(ask.Tools); failure != nil {
		return facade.Outcome{Failure: failure}, nil
	}
	if ask.ReadOnly || ask.Distils {
		opts.Library = knowledge.Library{}
	}
	if ask.Distils {
		opts.Hooks = nil
	}
	opts.notebook = newNotebook(ask)
	// Subagents run side by side, and a task makes one record and has one question at a time.
	var recording, inquiring sync.Mutex
	if inquire := opts.Inquire; inquire != nil {
		opts.Inquire = func(ctx context.Context, question facade.Question) (json.RawMessage, error) {
			inquiring.Lock()
			defer inquiring.Unlock()
			return inquire(ctx, question)
		}
	}
	return newLoop(opts, ask, "", func(ctx context.Context, progress facade.Progress) error {
		recording.Lock()
		defer recording.Unlock()
		return record(ctx, progress)
	}).serve(ctx)
}

func newLoop(opts Options, ask facade.Ask, subagent string, record func(context.Context, facade.Progress) error) *loop {
	own := func(turns []facade.Turn) []facade.Turn {
		return slices.DeleteFunc(slices.Clone(turns), func(turn facade.Turn) bool { return turn.Subagent != subagent })
	}
	l := &loop{opts: opts, ask: ask, record: record, subagent: subagent}
	l.history, l.turns = own(ask.History), own(ask.Turns)
	l.inherited = len(l.turns)
	l.ask.MixedResults = l.takesAnyResult()
	l.seen = seenIn(l.history, l.turns)
	return l
}

func (l *loop) serve(ctx context.Context) (facade.Outcome, error) {
	if l.ask.Schema != nil {
		var err error
		l.result, err = newResultType(l.ask.Schema, l.ask.Exact)
		if err != nil {
			failure := facade.Failf(facade.DriverError, "the type of this ask cannot be checked: %v", err)
			return facade.Outcome{Failure: failure}, nil
		}
	}
	if err := l.gatherTools(ctx); err != nil {
		return facade.Outcome{}, err
	}
	if l.ask.MixedResults {
		l.offerAnyResult()
	}
	for {
		outcome, err := l.step(ctx)
		if err != nil {
			return facade.Outcome{}, err
		}
		if outcome != nil {
			return *outcome, nil
		}
	}
}

// step records more turns, or returns the outcome.
func (l *loop) step(ctx context.Context) (*facade.Outcome, error) {
	if len(l.turns) == 0 {
		return l.begin(ctx)
	}
	s := readState(l.turns)
	untold := l.ask.Untold(l.turns)
	switch {
	case len(s.open) > 0:
		return nil, l.answer(ctx, s)
	case untold != nil && !l.isOutOfTurns(s):
		return nil, l.passOn(ctx, untold[0])
	case untold != nil:
		return failed(facade.TooManyTurns(l.ask.MaxTurns))
	case s.accepted != nil && l.result != nil:
		value, violations := l.result.judge(s.accepted.Arguments)
		if violations != nil {
			return failed(validationFailed(violations, s.rejections+1))
		}
		return l.conclude(ctx, s, value, string(value))
	case s.accepted != nil && submittedText(*s.accepted) != "":
		text := l.clean(submittedText(*s.accepted))
		return l.conclude(ctx, s, []byte(plainjson.Text(text)), text)
	case s.rejections > maxRepairs:
		return failed(validationFailed(l.lastViolations(s), s.rejections))
	case s.cuts > maxContinuations:
		return failed(facade.Failf(facade.DriverError,
			"the model's reply was cut at its output limit %d times in a row; "+
				"ask for less at once, lower the effort, or raise max_tokens in the settings", s.cuts))
	case s.last.Speaker != facade.SpeakerModel:
		return l.proceed(ctx, s)
	case s.cuts > 0:
		return nil, l.say(ctx, continuePrompt, "")
	}
	return l.takeReply(ctx, s)
}

func failed(failure *facade.Failure) (*facade.Outcome, error) {
	return &facade.Outcome{Failure: failure}, nil
}

func (l *loop) lastViolations(s state) []facade.Violation {
	if s.rejected == nil || l.result == nil {
		return nil
	}
	_, violations := l.result.judge(s.rejected.Arguments)
	return violations
}

// proceed has the model go on, unless the agent is getting nowhere.
func (l *loop) proceed(ctx context.Context, s state) (*facade.Outcome, error) {
	limit := cmp.Or(l.ask.MaxTurns, l.opts.MaxTurns, defaultMaxTurns)
	switch {
	case l.isOutOfTurns(s):
		return failed(facade.TooManyTurns(limit))
	case s.modelTurns >= limit:
		return failed(facade.Failf(facade.DriverError,
			"the agent did not finish in %d turns, the limit for one ask; split the work into smaller asks", limit))
	case s.stuck != nil:
		return failed(facade.Failf(facade.DriverError,
			"the agent made the same failing call %d times: %s %s. The last result: %s",
			maxRepeats, s.stuck.Name, textfile.Clip(s.stuck.Arguments, 200), textfile.Clip(s.last.Text, 500)))
	case s.failures >= maxFailures:
		return failed(facade.Failf(facade.DriverError, "%d tool calls in a row were refused or failed. The last: %s",
			s.failures, textfile.Clip(s.last.Text, 500)))
	case s.rut.length >= maxRut:
		return failed(facade.Failf(facade.DriverError, "the agent was in a loop, and stayed in it when it was told: "+
			"for %d turns it repeated calls and got the same results. The last: %s %s",
			s.rut.length, s.rut.call.Name, textfile.Clip(s.rut.call.Arguments, 200)))
	}
	err := l.request(ctx, s)
	if failure, ok := errors.AsType[*facade.Failure](err); ok {
		return failed(failure)
	}
	return nil, err
}

// isOutOfTurns reports whether the model has had all the replies that the script gives it.
func (l *loop) isOutOfTurns(s state) bool {
	return l.ask.MaxTurns > 0 && s.modelTurns >= l.ask.MaxTurns
}

// conversation returns all of the role's turns.
func (l *loop) conversation() []facade.Turn { return slices.Concat(l.history, l.turns) }

func (l *loop) notify(ctx context.Context, notices ...string) error {
	for _, notice := range notices {
		if err := l.record(ctx, facade.Progress{Notice: l.clean(notice)}); err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) say(ctx context.Context, text string, mark facade.Mark) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	progress := facade.Progress{StartsSubagent: l.subagent != "" && len(l.turns) == 0}
	turn := facade.Turn{Speaker: facade.SpeakerUser, Text: text, Mark: mark}
	turn.AnyResult = len(l.turns) == 0 && l.ask.MixedResults
	return l.add(ctx, progress, turn)
}

// add cleans turns before their first use, so that the loop acts on just what a resume will read.
func (l *loop) add(ctx context.Context, progress facade.Progress, turns ...facade.Turn) error {
	for _, turn := range turns {
		turn.Text = l.clean(turn.Text)
		turn.Reasoning = l.clean(turn.Reasoning)
		turn.Subagent = l.subagent
		for i, call := range turn.ToolCalls {
			turn.ToolCalls[i] = facade.ToolCall{
				ID:        validText(call.ID),
				Name:      l.clean(call.Name),
				Arguments: l.clean(call.Arguments),
			}
			if !l.mayWrite(call.Name) {
				progress.ReadOnlyTools = append(progress.ReadOnlyTools, l.clean(call.Name))
			}
		}
		if kept := json.RawMessage(l.clean(string(turn.Provider))); json.Valid(kept) {
			turn.Provider = kept
		}
		progress.Turns = append(progress.Turns, turn)
	}
	if err := l.record(ctx, progress); err != nil {
		return err
	}
	l.turns = append(l.turns, progress.Turns...)
	maps.Copy(l.seen, seenIn(progress.Turns))
	l.opts.notebook.learn(progress.Turns)
	return nil
}

func (l *loop) clean(text string) string {
	if l.opts.Redact != nil {
		text = l.opts.Redact(text)
	}
	return validText(text)
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
