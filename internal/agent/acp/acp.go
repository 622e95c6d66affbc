// Package acp serves an ask through an installed coding agent that speaks the Agent Client Protocol.
//
// As with the built-in agent, the recorded turns are the only state. They name the agent's session, which
// a later ask or a resume of the same run goes on with. Where that cannot be done, a new session is given the record.
package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/answer"
	"github.com/glmflow/glmflow/internal/agent/hooks"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/script/validate"
	"github.com/glmflow/glmflow/internal/workspace"
)

const (
	maxRepairs = 3
	// maxIdle is how many agents stay running between the asks of their roles.
	maxIdle = 4
)

// Agents starts the agents of one set of settings. It is safe for concurrent use.
type Agents struct {
	settings config.Settings
	redact   func(string) string

	mu   sync.Mutex
	idle []idleProcess
}

type idleProcess struct {
	*process
	handle handle
}

// A handle is the Provider field of the engine's turn that names a session.
type handle struct {
	Agent   string `json:"acp"`
	Session string `json:"session"`
	// Run made it. Another run has a conversation that may have gone another way.
	Run string `json:"run"`
}

// New returns Agents. Call Close when its runs have ended.
func New(settings config.Settings, redact func(string) string) *Agents {
	return &Agents{settings: settings, redact: redact}
}

// Close ends the agents that are waiting for another ask.
func (a *Agents) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	var closing sync.WaitGroup
	for _, p := range a.idle {
		closing.Go(p.close)
	}
	closing.Wait()
	a.idle = nil
}

// commandOf returns what starts the agent with a name, and for one that glmflow knows, its npm package.
func commandOf(settings config.Settings, name string) (command workspace.Command, npm string) {
	known := map[string][]string{
		"claude":   {"@agentclientprotocol/claude-agent-acp", "claude-agent-acp"},
		"codex":    {"@agentclientprotocol/codex-acp", "codex-acp"},
		"gemini":   {"@google/gemini-cli", "gemini", "--acp"},
		"opencode": {"opencode-ai", "opencode", "acp"},
	}[name]
	program := settings.Agents[name]
	command = workspace.Command{Name: cmp.Or(program.Command, name), Args: program.Args, Env: settings.Named(program)}
	// Gemini's own agent needs its key also in a run that keeps that from commands.
	if name == config.Gemini {
		command.Env = append(settings.Named(config.Program{PassEnv: config.UsualVariables(config.Gemini)}), command.Env...)
	}
	if known != nil && program.Command == "" {
		npm, command.Name, command.Args = known[0], known[1], append(known[2:], program.Args...)
	}
	return command, npm
}

// Probe starts an agent and opens a session, which sends no prompt. It returns why that failed.
func (a *Agents) Probe(ctx context.Context, w *workspace.Workspace, name string) error {
	p, err := a.connect(ctx, w, name, "", "")
	if err != nil {
		return errors.New(a.redact(err.Error()))
	}
	p.close()
	return nil
}

func (a *Agents) connect(ctx context.Context, w *workspace.Workspace, name, model, session string) (*process, error) {
	command, npm := commandOf(a.settings, name)
	p, err := start(ctx, w, command)
	if err != nil && npm != "" && strings.Contains(err.Error(), "not on the PATH") {
		return nil, fmt.Errorf("%s is not on the PATH; install it with: npm install -g %s", command.Name, npm)
	} else if err != nil {
		return nil, err
	}
	if err := p.open(ctx, w.Root(), session, model); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (a *Agents) take(h handle) *process {
	a.mu.Lock()
	defer a.mu.Unlock()
	at := slices.IndexFunc(a.idle, func(p idleProcess) bool { return p.handle == h && p.isAlive() })
	if at < 0 {
		return nil
	}
	p := a.idle[at].process
	a.idle = slices.Delete(a.idle, at, at+1)
	return p
}

func (a *Agents) keep(p *process, h handle) {
	a.mu.Lock()
	a.idle = append(a.idle, idleProcess{p, h})
	surplus := slices.Clone(a.idle[:max(0, len(a.idle)-maxIdle)])
	a.idle = slices.Delete(a.idle, 0, len(surplus))
	a.mu.Unlock()
	for _, p := range surplus {
		p.close()
	}
}

// An attempt is one try at an ask.
type attempt struct {
	*Agents
	task        facade.Task
	workspace   *workspace.Workspace
	hooks       *hooks.Runner
	name, model string
	turns       []facade.Turn

	process *process
	handle  handle
}

// Ask serves an ask through the agent with a name, on a model of its own or else on model. It returns as
// agent.Ask does. Whatever goes wrong with the agent's process is a *facade.Stop.
func (a *Agents) Ask(ctx context.Context, w *workspace.Workspace, runner *hooks.Runner, name, model string, task facade.Task) (outcome facade.Outcome, err error) {
	t := &attempt{Agents: a, task: task, workspace: w, hooks: runner, name: name, model: model, turns: slices.Clone(task.Ask.Turns)}
	outcome, err = t.serve(ctx)
	if t.process != nil && err == nil {
		a.keep(t.process, t.handle)
	} else if t.process != nil {
		t.process.close()
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return outcome, err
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
		if outcome != nil {
			return *outcome, nil
		}
		if err := a.say(ctx, next); err != nil {
			return facade.Outcome{}, err
		}
	}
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
		}
	}
	switch {
	case last.Speaker == "":
		return nil, next
	case last.Speaker != facade.SpeakerModel || last.ToolCalls != nil:
		next.Text = interrupted + "\n\n" + next.Text
		return nil, next
	case last.Failed:
		return &facade.Outcome{Failure: facade.Failf(facade.DriverError, "acp/%s did not finish: %s", a.name, last.Text)}, next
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
	failure := facade.Failf(facade.DriverError, "acp/%s gave no answer in %d messages in a row; the last %s", a.name, retries+1, flaw)
	return &facade.Outcome{Failure: failure}, facade.Turn{}
}

// say records a user's turn, and has the agent answer it.
func (a *attempt) say(ctx context.Context, turn facade.Turn) error {
	if err := a.task.Permit(ctx); err != nil {
		return err
	}
	earlier, parts, turns := slices.Concat(a.task.Ask.History, a.turns), []string{}, []facade.Turn{turn}
	if a.process == nil {
		known := a.knownSession(earlier)
		if a.process = a.take(known); a.process == nil {
			var err error
			if a.process, err = a.connect(ctx, a.workspace, a.name, a.model, known.Session); err != nil {
				return a.stop(err)
			}
		}
		if a.handle = (handle{a.name, a.process.session, a.task.Run}); !a.process.remembers {
			parts, a.process.remembers = briefing(a.task.Ask.System, earlier), true
		} else {
			a.process.cost = lastTotal(earlier, a.handle)
		}
		data, _ := json.Marshal(a.handle) // It is text.
		turns = []facade.Turn{{Speaker: facade.SpeakerEngine, Provider: data}, turn}
	}
	if err := a.add(ctx, facade.Progress{Acts: true}, turns...); err != nil {
		return err
	}
	return a.prompt(ctx, a.clean(strings.Join(append(parts, turn.Text), "\n\n")))
}

// knownSession returns the handle of a session that has heard all of the conversation, if there is one.
func (a *attempt) knownSession(conversation []facade.Turn) (known handle) {
	var latest handle
	for _, turn := range conversation {
		switch {
		case turn.Speaker == facade.SpeakerEngine && turn.Provider != nil:
			_ = json.Unmarshal(turn.Provider, &latest) // say has written it.
		case turn.Speaker == facade.SpeakerModel && string(turn.Provider) != madeHere:
			known, latest = handle{}, handle{}
		case turn.Speaker == facade.SpeakerModel:
			known = latest // A session that never answered may not have had its briefing.
		}
	}
	if known.Agent != a.name || known.Run != a.task.Run {
		return handle{}
	}
	return known
}

// madeHere is the Provider field of an installed agent's turns.
const madeHere = `{"provider":"acp"}`

func (a *attempt) add(ctx context.Context, progress facade.Progress, turns ...facade.Turn) error {
	for i := range turns {
		if turns[i].Text = a.clean(turns[i].Text); turns[i].Speaker == facade.SpeakerModel {
			turns[i].Provider = json.RawMessage(madeHere)
		}
	}
	progress.Turns, a.turns = turns, append(a.turns, turns...)
	return a.task.Record(ctx, progress)
}

func (a *attempt) clean(text string) string { return strings.ToValidUTF8(a.redact(text), "\uFFFD") }

func (a *attempt) stop(err error) error {
	return &facade.Stop{
		Reason: facade.StopProvider, Provider: &facade.ProviderFault{Kind: "other", ProviderID: config.ACP, ModelID: a.name},
		Message: a.clean(fmt.Sprintf("acp/%s: %v\nglmflow doctor tries the agent. A resume goes on with its work.", a.name, err)),
	}
}
