package view

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// Standing is where a run is at one moment. It shares nothing that its State goes on to change.
type Standing struct {
	// Phases holds those that were entered, in that order, and then the rest of the plan's.
	Phases []PhaseProgress
	// Working holds the nodes that run, the oldest first.
	Working []Activity
	// QueuedAsks and QueuedCommands wait for a slot, and QueuedForRole for earlier work of their own role.
	QueuedAsks, QueuedCommands, QueuedForRole int
	// Concurrency and MaxCommands are the numbers of slots.
	Concurrency, MaxCommands int
	// Stopping says that the launch starts nothing more.
	Stopping bool
	// LastFailure tells of the node that failed last. Empty means none.
	LastFailure string
	// FailedChild tells of the last workflow to have thrown. Empty means none.
	FailedChild string
	Logs        []string
	// Active is the time that counts against the run's timeout.
	Active time.Duration
}

// PhaseProgress counts a phase's asks, commands and merges. Name is empty for those in none.
type PhaseProgress struct {
	Name string
	// Done includes Failed, and Exited, which are the commands whose exit code is not 0.
	Total, Done, Failed, Exited int
	// Entered says that the script has been in it, and Current that it was the last.
	Entered, Current bool
}

// An Activity is what one node is doing.
type Activity struct {
	// Who is the role, or for other nodes the op. What is the tool, the command, or the delay.
	Who, What string
	// Waits says that it does nothing for now.
	Waits bool
	// For is how long it has been at that, and Total how long the node has run.
	For, Total time.Duration
}

// Standing describes a run with that plan as of now.
func (s *State) Standing(plan facade.Plan, now time.Time) Standing {
	st := Standing{
		Concurrency: s.launch.Concurrency, MaxCommands: s.launch.MaxCommands, Stopping: s.stopping,
		Logs: slices.Clone(s.Logs), Active: max(s.active, s.watch.Active()),
	}
	if n := s.lastFailed; n != nil {
		who := n.Role
		if who == "" || n.hasUnnamedRole() {
			who = n.words()
		}
		st.LastFailure = who + ": " + Line(n.Failure.Message, lineWidth)
	}
	if last := len(s.failedChildren) - 1; last >= 0 {
		st.FailedChild = s.failedChildren[last].line()
	}
	places := map[string]int{}
	phase := func(name string) *PhaseProgress {
		if _, known := places[name]; !known {
			places[name], st.Phases = len(st.Phases), append(st.Phases,
				PhaseProgress{Name: name, Current: name == s.Phase})
		}
		return &st.Phases[places[name]]
	}
	for _, name := range s.phases {
		phase(name).Entered = true
	}
	busy := map[string]bool{}
	for _, n := range s.Nodes {
		isRunning := n.Status == NodeRunning && !n.started.Before(s.launched)
		if n.Op == facade.OpSleep && isRunning {
			st.Working = append(st.Working, n.activity(now, st.Active))
		}
		if n.Op.Effect() != facade.Acts {
			continue
		}
		p := phase(n.Phase)
		p.Entered, p.Total = true, p.Total+1
		switch {
		case n.Status == NodeFailed:
			p.Done, p.Failed = p.Done+1, p.Failed+1
			continue
		case n.ExitedNonzero():
			p.Done, p.Exited = p.Done+1, p.Exited+1
			continue
		case n.Status == NodeCompleted:
			p.Done++
			continue
		case n.Status == NodeWaiting:
		case isRunning:
			st.Working = append(st.Working, n.activity(now, st.Active))
		case busy[n.Role]:
			st.QueuedForRole++
		case n.Op == facade.OpAsk:
			st.QueuedAsks++
		case n.Op == facade.OpRun:
			st.QueuedCommands++
		}
		busy[n.Role] = n.Role != ""
	}
	for _, name := range plan.Phases {
		phase(name)
	}
	return st
}

// applyActivity notes what a node does from this event on.
func (n *Node) applyActivity(event journal.Event) {
	switch {
	case event.Kind == journal.NodeStarted:
		n.doing, n.notice, n.until = "", false, event.Until
	case event.Kind != journal.NodeProgressed:
		return
	case event.Label != "":
		n.doing, n.notice = event.Label, false
	case event.Text != "":
		n.doing, n.notice = event.Text, true
	case event.Switch != nil:
		n.doing, n.notice = switchText(*event.Switch), true
	case event.Head != "" && (!event.Calling || n.notice), event.WaitOver, event.BackoffOver:
		n.doing, n.notice = "", false
	default:
		return
	}
	n.doingSince = event.At
}

// activity tells what the node does now, when the run has been active for that long.
func (n *Node) activity(now time.Time, active time.Duration) Activity {
	a := Activity{Who: cmp.Or(n.Role, verb(n.Op)), What: n.Label, For: now.Sub(n.doingSince), Total: n.tookBy(active)}
	switch {
	case n.delay != nil:
		a.What, a.Waits = "waits for the "+string(n.delay.Reason), true
	case n.Backoff != "":
		a.What, a.Waits = "backs off: "+n.Backoff, true
	case n.Op == facade.OpSleep:
		a.What, a.Waits = "until "+n.until.Local().Format(time.DateTime), true
	case n.Op.NeedsCheckout():
		a.What = string(n.Op)
	case n.Op != facade.OpAsk:
	case n.notice:
		a.What, a.Waits = n.doing, true
	case n.doing != "":
		a.What = ToolText(n.doing)
	default:
		a.What = "thinking"
	}
	if todo := n.TodoText(); todo != "" && !a.Waits {
		a.What = "[" + todo + "] " + a.What
	}
	// A role with no name is known by its task.
	if n.Op == facade.OpAsk && n.hasUnnamedRole() {
		a.Who = n.Label
	} else if n.hasUnnamedRole() {
		a.Who = "agent"
	}
	return a
}

// mainArgument finds, in JSON that may be cut short, the argument that says most about a tool call.
var mainArgument = regexp.MustCompile(
	`"(?:command|path|pattern|query|url|name|task|question)"\s*:\s*"((?:[^"\\]|\\[^u]|\\u[[:xdigit:]]{4})*)`)

// ToolText shortens an event's label, which is a tool's name and the start of its arguments.
func ToolText(label string) string {
	name, arguments, _ := strings.Cut(label, " ")
	var text string
	if found := mainArgument.FindStringSubmatch(arguments); found != nil &&
		json.Unmarshal([]byte(`"`+found[1]+`"`), &text) == nil {
		return name + " " + text
	} else if strings.HasPrefix(arguments, "{") {
		return name
	}
	return label
}
