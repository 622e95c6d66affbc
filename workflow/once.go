package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/approval"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/journal"
)

// Two kinds of node ask a person before they run: a command with {once: true} that may have run
// already, and a merge in a launch that confirms writes. The node's first task puts the question.
// After a yes the node goes back to its queue, and its second task does the work.

// commandIdentity returns the hash of a command's program and arguments, without its options, and the
// program if the command is to run once. Both are empty for any other node, and until the input is fixed.
func (n *node) commandIdentity() (command, once string) {
	if n.call.Op != facade.OpRun || n.key == "" {
		return "", ""
	}
	program := textArg(n.call, 0)
	var args []string
	_ = n.call.Arg(1, &args) // The executor refuses malformed arguments.
	if n.call.IsOnce() {
		once = program
	}
	return keyOf(n.call.Op, fmt.Appendf(nil, "%q %q", program, args)), once
}

// needsApproval reports whether a person must be asked before the node starts. confirm says that
// the launch confirms writes.
func (n *node) needsApproval(confirm bool) bool {
	if n.approved || n.isAway() {
		return false
	}
	if n.call.Op == facade.OpMerge {
		return confirm && n.isIsolated()
	}
	return (n.starts > 0 || n.repeats) && n.call.IsOnce()
}

// hasEarlierOutcome reports whether an earlier run finished this very command.
func (n *node) hasEarlierOutcome() bool {
	return n.starts == 0 && n.earlier != nil && n.earlier.isFinished()
}

// approvalJob returns the job that asks whether a node may run. Its value is the person's choice, or a
// facade.Failure that says why nobody was asked.
func (l *loop) approvalJob(n *node, task facade.Task) job {
	question, execute := approvalOf(n), l.executor.execute
	refuse := func(why string) (facade.Outcome, error) {
		value, err := json.Marshal(facade.Failf(facade.DriverError, "this needs approval, and was not done: %s", why))
		return facade.Outcome{Value: value}, err
	}
	return func(ctx context.Context) (facade.Outcome, error) {
		if task.Call.Op == facade.OpMerge {
			reading := task
			reading.Call.Op = facade.OpDiff
			diff, err := execute(ctx, reading)
			if err != nil {
				return facade.Outcome{}, err
			}
			if diff.Failure != nil {
				return refuse(diff.Failure.Message)
			}
			patch, _ := plainjson.Unquote(diff.Value)
			question = question.Showing(facade.Detail{Name: "change", Text: cmp.Or(patch, "(none)\n"), Patch: true})
		}
		if err := question.CheckSize(); err != nil {
			return refuse(err.Error())
		}
		return inquiry(task, question)(ctx)
	}
}

// commandDetails returns all of a command, as a shell would be given it, and its options.
func commandDetails(call facade.Call) []facade.Detail {
	var args []string
	_ = call.Arg(1, &args) // The executor refuses malformed arguments.
	line := approval.CommandLine(append([]string{textArg(call, 0)}, args...))
	details := []facade.Detail{{Name: "command", Text: line}}
	if len(call.Args) > 2 {
		details = append(details, approval.Arguments(call.Args[2])...)
	}
	return slices.DeleteFunc(details, func(detail facade.Detail) bool { return detail.Name == "once" })
}

// approvalOf returns the question whether to merge, or to repeat a command. The second has a new
// key after each start, so that an old yes does not hold for another try.
func approvalOf(n *node) facade.Question {
	if n.call.Op == facade.OpMerge {
		return facade.Question{
			Key:     "merge",
			Text:    fmt.Sprintf("Merge the work of %s into the workspace?", cmp.Or(n.role.name, n.call.Role)),
			Context: "no makes the merge fail in the script, and keeps the work on a branch.",
			Choices: []string{"yes", "no"},
		}
	}
	past := "was started before, but how it ended is not known"
	if n.starts == 0 {
		past = "an earlier run started it, but " + n.match.Reason
	}
	choices := "yes runs it again. no makes it fail in the script. " +
		"done says that it did its job, and gives the script exit code 0 with no output."
	if n.hasEarlierOutcome() {
		choices = "yes runs it again. no gives the script its earlier outcome. " +
			"done gives it exit code 0 with no output."
	}
	return facade.Question{
		Key:     fmt.Sprint("once ", n.starts),
		Text:    fmt.Sprintf("Run `%s` again? It is to run only once, and %s.", n.label, past),
		Context: choices,
		Choices: []string{"yes", "no", "done"},
	}.Showing(commandDetails(n.call)...)
}

// decide acts on the value of approvalJob. It returns the node's outcome, or nil if it is to run.
func (l *loop) decide(n *node, answer json.RawMessage) *facade.Outcome {
	var refusal facade.Failure
	if json.Unmarshal(answer, &refusal) == nil && refusal.Code != "" {
		return &facade.Outcome{Failure: &refusal}
	}
	var choice string
	_ = json.Unmarshal(answer, &choice) // Anything else is a no.
	if choice == "yes" {
		n.approved = true
		n.parked = false
		if n.role != nil {
			l.queues.offer(n.role) // The node is still its role's next.
		} else {
			l.queues.add(n)
		}
		return nil
	}
	if n.call.Op == facade.OpMerge {
		return &facade.Outcome{Failure: facade.Failf(facade.DriverError, "a person chose not to merge")}
	}

	// This match names no earlier work, which so stays unused, and a successor asks about it again.
	if n.match != nil {
		n.match = &journal.Match{Verdict: journal.Ran, Reason: "a person chose not to run it again"}
	}
	switch {
	case choice == "done":
		return &facade.Outcome{Value: json.RawMessage(`{"exitCode":0,"stdout":"","stderr":""}`)}
	case n.hasEarlierOutcome():
		n.match.Verdict = journal.Reused
		n.match.Run, n.match.Node = n.earlier.run, n.earlier.node
		outcome, err := l.log.history.outcomeOf(n.earlier)
		l.status.halt(err)
		return outcome
	}
	failure := facade.Failf(facade.DriverError,
		"%s was started before, and a person chose not to run it again", n.label)
	return &facade.Outcome{Failure: failure}
}
