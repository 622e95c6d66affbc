package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/answer"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/memory"
	"github.com/glmflow/glmflow/internal/script/validate"
)

const maxRepairs = 3

// A handle is the Provider field of the engine's turn that names a session.
type handle struct {
	Agent   string `json:"acp"`
	Session string `json:"session"`
	// Run made it. Another run has a conversation that may have gone another way.
	Run string `json:"run"`
	// Role is the node that opened its role. A fork has another, and so gets a session of its own. Empty means
	// that it was not recorded.
	Role string `json:"role,omitempty"`
	// Access is what its role had. Empty means that it was not recorded.
	Access facade.Access `json:"access,omitempty"`
	// Home names the home that holds it. Empty means that the agent was not confined.
	Home string `json:"home,omitempty"`
}

// An attempt is one try at an ask.
type attempt struct {
	*Agents
	opts  Options
	task  facade.Task
	turns []facade.Turn

	process *process
	handle  handle
}

// Ask serves an ask through an agent. It returns as agent.Ask does. Whatever goes wrong with the agent's process
// is a *facade.Stop.
func (a *Agents) Ask(ctx context.Context, opts Options, task facade.Task) (facade.Outcome, error) {
	t := &attempt{Agents: a, opts: opts, task: task, turns: slices.Clone(task.Ask.Turns)}
	outcome, err := t.serve(ctx)
	err = cmp.Or(err, t.saveLogins(ctx))
	if t.process != nil && err == nil && !outcome.Failure.EndsEarly() {
		a.keep(t.process, t.handle)
	} else if t.process != nil {
		t.process.close()
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return outcome, err
}

// saveLogins gives the user the tokens that the agent has renewed, and warns if it cannot.
func (a *attempt) saveLogins(ctx context.Context) error {
	if a.process == nil || a.process.home == nil {
		return nil
	}
	for _, l := range a.process.home.logins {
		if err := a.logins.sync(l); err != nil {
			return a.task.Record(ctx, facade.Progress{Warning: fmt.Sprintf("acp/%s: %v", a.opts.Name, err)})
		}
		if news := l.news(); news != "" {
			_ = a.task.Record(ctx, facade.Progress{Warning: news}) // It is no reason to give up the ask's outcome.
		}
	}
	return nil
}

func (a *attempt) serve(ctx context.Context) (facade.Outcome, error) {
	var schema *validate.Schema
	if a.task.Ask.Schema != nil {
		var err error
		if schema, err = validate.Compile(a.task.Ask.Schema); err != nil {
			return facade.Outcome{Failure: facade.Failf(facade.DriverError, "the type of this ask cannot be checked: %v", err)}, nil
		}
	}
	for {
		outcome, next := a.assess(schema)
		untold := a.task.Ask.Untold(a.turns)
		if outcome != nil && untold == nil {
			return *outcome, nil
		}
		turns, err := a.turnsOf(ctx, untold)
		if outcome == nil {
			turns = slices.Insert(turns, 0, next)
		}
		if err == nil {
			err = a.say(ctx, turns)
		}
		if failure, isFailure := errors.AsType[*facade.Failure](err); isFailure && ctx.Err() == nil {
			return facade.Outcome{Failure: failure}, nil
		} else if err != nil {
			return facade.Outcome{}, err
		}
	}
}

// turnsOf returns the turns that pass messages on.
func (a *attempt) turnsOf(ctx context.Context, messages []facade.Message) (turns []facade.Turn, err error) {
	for _, message := range messages {
		turn, refusal, err := a.opts.Hooks.TurnOf(ctx, message)
		if err == nil && refusal != "" {
			err = a.task.Record(ctx, facade.Progress{Warning: a.clean(refusal)})
		}
		if err != nil {
			return nil, err
		}
		turns = append(turns, turn)
	}
	return turns, nil
}

// mayGoOn says why the agent may not go on to its next request, or returns nil.
func (a *attempt) mayGoOn(ctx context.Context) error {
	replies := 0
	for _, turn := range a.turns {
		if turn.Speaker == facade.SpeakerModel {
			replies++
		}
	}
	if limit := a.task.Ask.MaxTurns; limit > 0 && replies >= limit {
		return facade.TooManyTurns(limit)
	}
	return a.task.Permit(ctx)
}

// assess returns the ask's outcome, or else what to tell the agent next.
func (a *attempt) assess(schema *validate.Schema) (*facade.Outcome, facade.Turn) {
	next := facade.Turn{Speaker: facade.SpeakerUser, Text: taskPrompt(a.task.Ask)}
	var last facade.Turn
	rejections, retries := 0, 0
	for _, turn := range a.turns {
		if turn.Speaker != facade.SpeakerEngine {
			last = turn
		}
		switch turn.Mark {
		case facade.MarkRejected:
			rejections++
		case facade.MarkRetry:
			retries++
		case facade.MarkSteer:
			rejections, retries = 0, 0
		}
	}
	switch {
	case last.Speaker == "":
		return nil, next
	case last.Speaker != facade.SpeakerModel || last.ToolCalls != nil:
		next.Text = interrupted + "\n\n" + next.Text
		for _, turn := range a.turns {
			if turn.Mark == facade.MarkSteer { // They still outrank the task.
				next.Text += "\n\n" + turn.Text
			}
		}
		return nil, next
	case last.Failed:
		failure := facade.Failf(facade.DriverError, "acp/%s did not finish: %s", a.opts.Name, last.Text)
		return &facade.Outcome{Failure: failure}, next
	case schema == nil:
		return a.takeText(last.Text, retries)
	}
	value, violations := extract(last.Text, schema, a.task.Ask.Exact)
	if value != nil {
		return &facade.Outcome{Value: value}, next
	}
	if next.Text, next.Mark = fmt.Sprintf(repairNote, listViolations(violations)), facade.MarkRejected; rejections < maxRepairs {
		return nil, next
	}
	failure := facade.Failf(facade.ValidationFailed, "the result did not fit its type in %d attempts; the last was rejected for:%s", rejections+1, listViolations(violations))
	if failure.Violations = violations; violations == nil {
		failure.Code, failure.FinalText = facade.ResultNotSubmitted, last.Text
	}
	return &facade.Outcome{Failure: failure}, next
}

// takeText is assess for the last message of an untyped ask, which may only look like an answer.
func (a *attempt) takeText(message string, retries int) (*facade.Outcome, facade.Turn) {
	text, flaw := answer.Of(message, "", nil)
	switch {
	case flaw == "":
		value, _ := json.Marshal(text) // A string always has a JSON form.
		return &facade.Outcome{Value: value}, facade.Turn{}
	case retries < maxRepairs:
		return nil, facade.Turn{Speaker: facade.SpeakerUser, Text: fmt.Sprintf(retryNote, flaw), Mark: facade.MarkRetry}
	}
	failure := facade.Failf(facade.DriverError, "acp/%s gave no answer in %d messages in a row; the last %s",
		a.opts.Name, retries+1, flaw)
	return &facade.Outcome{Failure: failure}, facade.Turn{}
}

// say records a user's turns, and has the agent answer them.
func (a *attempt) say(ctx context.Context, said []facade.Turn) error {
	if err := a.mayGoOn(ctx); err != nil {
		return err
	}
	earlier, parts, turns := slices.Concat(a.task.Ask.History, a.turns), []string{}, said
	if a.process == nil {
		known := a.knownSession(earlier)
		if err := a.attach(ctx, known); err != nil {
			return a.stop(err)
		}
		if a.process.remembers {
			a.process.cost = lastTotal(earlier, known)
			if last := earlier[len(earlier)-1]; last.Mark == facade.MarkEnded {
				parts = append(parts, last.Text)
			}
		} else {
			parts = briefing(a.task.Ask.System, earlier)
			if notes := memory.Briefing(a.task.Ask.Memory); notes != "" && !a.task.Ask.ReadOnly {
				parts = append(parts, notes)
			}
			a.process.remembers = true
		}
		data, _ := json.Marshal(a.handle) // It is text.
		turns = append([]facade.Turn{{Speaker: facade.SpeakerEngine, Provider: data}}, said...)
	}
	if err := a.add(ctx, facade.Progress{Acts: true}, turns...); err != nil {
		return err
	}
	for _, turn := range said {
		parts = append(parts, turn.Text)
	}
	return a.prompt(ctx, a.clean(strings.Join(parts, "\n\n")))
}

// attach gets the attempt a process, with the known session if it can.
func (a *attempt) attach(ctx context.Context, known handle) (err error) {
	a.process = a.take(known, a.opts.Workspace.Root())
	if a.process == nil {
		if a.process, err = a.connect(ctx, a.opts, known); err != nil {
			return err
		}
	}
	a.handle = handle{
		Agent: a.opts.Name, Session: a.process.session, Run: a.task.Run, Access: a.opts.Access, Home: a.process.homeName,
		Role: a.task.Call.Role,
	}
	return nil
}

// knownSession returns the handle of a session that has heard all of the conversation, if there is one. The
// session of a role with another access does not count, so neither its process nor its home is used again.
func (a *attempt) knownSession(conversation []facade.Turn) (known handle) {
	var latest handle
	for _, turn := range conversation {
		switch {
		case turn.Speaker == facade.SpeakerEngine && turn.Provider != nil:
			latest = handle{}
			_ = json.Unmarshal(turn.Provider, &latest) // say has written it.
		case turn.Speaker == facade.SpeakerModel && !turn.IsOfInstalledAgent():
			known, latest = handle{}, handle{}
		case turn.Speaker == facade.SpeakerModel:
			known = latest // A session that never answered may not have had its briefing.
		}
	}
	hasOtherAccess := known.Access != "" && known.Access != a.opts.Access
	hasOddHome := strings.ContainsAny(known.Home, `./\`)
	isFork := known.Role != "" && known.Role != a.task.Call.Role
	if known.Agent != a.opts.Name || known.Run != a.task.Run || hasOtherAccess || hasOddHome || isFork {
		return handle{}
	}
	return known
}

func (a *attempt) add(ctx context.Context, progress facade.Progress, turns ...facade.Turn) error {
	for i := range turns {
		if turns[i].Text = a.clean(turns[i].Text); turns[i].Speaker == facade.SpeakerModel {
			turns[i].Provider = json.RawMessage(facade.OfInstalledAgent)
		}
	}
	progress.Turns, a.turns = turns, append(a.turns, turns...)
	return a.task.Record(ctx, progress)
}

func (a *attempt) stop(err error) error {
	const message = "acp/%s: %s\nglmflow doctor tries the agent. A resume goes on with its work."
	return &facade.Stop{
		Reason:   facade.StopProvider,
		Provider: &facade.ProviderFault{Kind: "other", ProviderID: config.ACP, ModelID: a.opts.Name},
		Message:  fmt.Sprintf(message, a.opts.Name, a.describe(a.opts, err)),
	}
}
