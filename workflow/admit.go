package workflow

import (
	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/dialect"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/runtime"
)

// accept takes in what the script did in one step: its new calls, and perhaps its end.
func (l *loop) accept(step runtime.Step, err error) {
	l.status.halt(err)
	for _, call := range step.Calls {
		if call.Op.IsAwaited() {
			l.enqueue(call)
		} else if failure := l.admitNote(call); failure != nil {
			l.fail(call.Site, failure)
			return
		}
	}
	for _, child := range step.FailedChildren {
		child.Child = textfile.Clip(child.Child, maxLabelBytes)
		child.Error.Message = textfile.Clip(child.Error.Message, maxLogBytes)
		child.Error.FinalText = "" // The ask that it is from has it.
		l.log.append(journal.Event{Kind: journal.ChildFailed, Child: &child})
	}
	if !step.Done {
		return
	}
	l.status.ending = &journal.Ending{
		Status:    journal.Completed,
		Result:    step.Result,
		Failure:   step.Failure,
		Unhandled: step.Unhandled,
	}
	if step.Failure != nil {
		l.status.ending.Status = journal.Errored
	}
}

// enqueue makes a node of an awaited call, and puts it in its queue.
func (l *loop) enqueue(call facade.Call) {
	n := l.calls.openNode(call)
	n.order = l.calls.awaited
	n.options = optionsOf(call, l.script.siteOf(n))
	if l.opts.Rehearsal && call.Op == facade.OpSleep && l.script.siteOf(n).Dialect == facade.DialectClaude {
		l.timers.add(n)
		return
	}
	l.queues.add(n)
	if n.isNext() {
		l.matcher.offer(n)
	}
	if n.isCostly() {
		event := n.event(journal.NodeQueued)
		event.Digest = n.digest()
		l.log.append(event)
	}
}

// admitNote journals a call that the script does not wait for. A failure ends the run.
func (l *loop) admitNote(call facade.Call) *facade.Failure {
	event := journal.Event{Node: call.Node, Phase: call.Phase}
	var failure *facade.Failure
	switch call.Op {
	case facade.OpPhase:
		event.Kind = journal.PhaseEntered
	case facade.OpLog:
		event.Kind = journal.Logged
		event.Text = textfile.Clip(textArg(call, 0), maxLogBytes)
	case facade.OpAgent:
		event.Kind = journal.RoleOpened
		event.Label = textfile.Clip(textArg(call, 0), maxLabelBytes)
		failure = l.calls.openRole(call, l.script.sites[call.Site])
	case facade.OpFork:
		event.Kind = journal.RoleOpened
		event.Label = textfile.Clip(textArg(call, 0), maxLabelBytes)
		event.Role = call.Role
		failure = l.openFork(call)
	case facade.OpReport:
		event.Kind = journal.Reported
		event.Item = call.Args[0]
		event.Label = textArg(call, 1)
		failure = l.artifacts.report(event.Item, event.Label)
	default: // It declares a preset.
		event.Kind = journal.ArtifactDeclared
		event.Artifact, failure = l.artifacts.declare(call, &l.log.batch)
		if event.Artifact == nil {
			return failure // Nil means that the same is declared already.
		}
	}
	if failure != nil {
		return failure
	}
	if event.Kind == journal.RoleOpened {
		l.describeRole(call, &event)
	}
	if call.Node != "" {
		event.Key = keyOf(call.Op, call.Args...)
	}
	l.log.append(event)
	return nil
}

// describeRole adds its persona to the event of a role that a call has opened.
func (l *loop) describeRole(call facade.Call, event *journal.Event) {
	p := l.calls.roles[call.Node].persona
	event.Persona = l.log.batch.AddPersona(journal.Persona{Persona: p.Persona, AgentType: p.Role})
	if l.script.sites[call.Site].Dialect != facade.DialectClaude || dialect.IsHonoured(p.Model, l.header.Aliases) {
		event.Model = textfile.Clip(p.Model, maxLabelBytes)
	}
}

// fail ends the run with a failure that the script cannot catch.
func (l *loop) fail(site string, failure *facade.Failure) {
	if at := l.script.sites[site]; at != nil {
		failure.Line, failure.Column = at.Line, at.Column
	}
	l.status.ending = &journal.Ending{Status: journal.Errored, Failure: failure}
}
