package workflow

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/clock"
)

// A job is what a node's goroutine does. It must not touch the loop or the node.
type job func(context.Context) (facade.Outcome, error)

// jobOf completes a node's task, and returns the job that carries it out. Most go to the executor.
func (l *loop) jobOf(n *node, task facade.Task) job {
	op := n.call.Op
	var refusal *facade.Failure
	task.Access, refusal = l.permissions.accessOf(n)
	// Where nothing confines a command, it can write whatever its access. A read-only agent has no shell there.
	n.readOnly = task.Access == facade.AccessReadOnly && (op == facade.OpAsk || !l.permissions.rules.NoSandbox)
	if n.isIsolated() {
		task.Predecessors = l.log.history.predecessors
		task.Checkout = &facade.Checkout{
			Role:   n.call.Role,
			Name:   n.role.name,
			State:  cmp.Or(n.dispatch.State, n.role.state),
			Intent: n.intent,
		}
	} else if op.NeedsCheckout() {
		refusal = facade.Failf(facade.DriverError,
			`%s is for a role with a checkout of its own; give its persona isolation: "worktree"`, op)
	}

	switch {
	case n == l.permissions.gate:
		return inquiry(task, l.permissions.gateQuestion())
	case n.asking:
		return l.approvalJob(n, task)
	case refusal != nil || n.options.refusal != nil:
		return given(facade.Outcome{Failure: cmp.Or(refusal, n.options.refusal)})
	case n.skipped && n.starts == 0:
		return given(facade.Outcome{Failure: skippedFailure()})
	case op == facade.OpAsk:
		return l.askJob(n, task)
	case op.UsesMemory():
		return l.valueJob(n, task)
	case op == facade.OpWorkflow:
		return given(facade.Outcome{}) // The loop does the work itself, in reach.
	case op == facade.OpMarkdown:
		return given(facade.Outcome{}) // Its content is among its arguments.
	case op.Effect() == facade.Waits:
		return l.waitJob(n, task)
	case op == facade.OpRun && len(n.call.Args) > 1:
		n.acting = string(n.call.Args[1])
	}
	return l.execution(task)
}

// execution returns the job that gives a task to the executor.
func (l *loop) execution(task facade.Task) job {
	execute := l.executor.execute
	return func(ctx context.Context) (facade.Outcome, error) { return execute(ctx, task) }
}

// given returns the job whose outcome is known already.
func given(outcome facade.Outcome) job {
	return func(context.Context) (facade.Outcome, error) { return outcome, nil }
}

// inquiry returns the job whose outcome is the answer to a question.
func inquiry(task facade.Task, question facade.Question) job {
	return func(ctx context.Context) (facade.Outcome, error) {
		answer, err := task.Inquire(ctx, question)
		if task.Call.Op == facade.OpHole {
			answer = nil // The answer is the hole's body, which is in the script by now.
		}
		return facade.Outcome{Value: answer}, err
	}
}

// waitJob returns the job of a sleep, a hole or a question to a person. A rehearsal waits for none of them.
func (l *loop) waitJob(n *node, task facade.Task) job {
	if n.call.Op == facade.OpSleep {
		_, failure := sleepOf(n.call)
		if l.opts.Rehearsal && failure == nil {
			return l.execution(task)
		}
		until := n.until
		return func(ctx context.Context) (facade.Outcome, error) {
			return facade.Outcome{Failure: failure}, clock.Until(ctx, until)
		}
	}
	switch {
	case l.opts.Rehearsal && !l.script.isFilled(n):
		return l.execution(task)
	case n.call.Op == facade.OpHole:
		return inquiry(task, facade.Question{Text: textArg(n.call, 1)})
	}
	var options struct{ PersonOnly bool }
	isMalformed := n.call.Arg(1, &options) != nil
	question := facade.Question{Text: textArg(n.call, 0), PersonOnly: options.PersonOnly || isMalformed}
	if err := question.CheckSize(); err != nil {
		return given(facade.Outcome{Failure: facade.Failf(facade.DriverError, "the question was not asked: %v", err)})
	}
	return inquiry(task, question)
}

// askJob returns the job that reads an ask's conversation from the journal, and gives it to the executor.
func (l *loop) askJob(n *node, task facade.Task) job {
	p := n.role.persona
	ask := &facade.Ask{
		Role:         n.role.name,
		AgentType:    p.Role,
		System:       p.System,
		Model:        cmp.Or(p.Model, l.launch.Model),
		Fallback:     l.launch.Fallback,
		Effort:       p.Effort,
		Tools:        p.Tools,
		Denied:       p.Denied,
		WebSearches:  p.Budget.WebSearch,
		Instructions: textArg(n.call, 0),
		Schema:       l.script.siteOf(n).Schema,
		MixedResults: l.script.mixesResults(n),
		Urgent:       n.options.timeout > 0 && n.options.timeout <= urgentTimeout,
		MaxTurns:     n.maxTurns(),
		MaxCost:      n.options.maxCost,
		Memory:       l.notebook.notes(),
		Messages:     slices.Clone(n.messages),
	}
	task.Ask = ask
	isClaude := l.script.isClaude(n)
	if isClaude {
		if failure := adaptToClaude(n, ask, l.launch.Model, l.header.Aliases); failure != nil {
			return given(facade.Outcome{Failure: failure})
		}
	}
	if strings.TrimSpace(ask.Instructions) == "" {
		failure := facade.Failf(facade.DriverError, "ask needs instructions: a string that is not blank")
		return given(facade.Outcome{Failure: failure})
	}

	if n.recheck != nil {
		return l.recheckJob(n, task)
	}
	j, execute := l.opts.Journal, l.execution(task)
	// The role's earlier asks end at the first turn, and an earlier try of this one at the second.
	historyEnd, ownEnd := n.role.head, n.head
	return func(ctx context.Context) (outcome facade.Outcome, err error) {
		if ask.History, err = j.Turns("", historyEnd); err != nil {
			return outcome, err
		}
		if ask.Turns, err = j.Turns(historyEnd, ownEnd); err != nil {
			return outcome, err
		}
		if isClaude {
			return failIfRefused(execute(ctx))
		}
		return execute(ctx)
	}
}
