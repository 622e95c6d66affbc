package view

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/ordered"
	"github.com/glmflow/glmflow/journal"
)

const (
	// keptLogs and keptReportBytes bound the memory of a State. The journal has the rest.
	keptLogs        = 20
	keptReportBytes = 1 << 20
)

// NodeStatus is how far a node has come.
type NodeStatus string

// The states of a node. In a run that is not running, the first three mean unfinished.
const (
	NodeQueued    NodeStatus = "queued"
	NodeRunning   NodeStatus = "running"
	NodeWaiting   NodeStatus = "waiting"
	NodeCompleted NodeStatus = "completed"
	NodeFailed    NodeStatus = "failed"
)

// A Node is the state of one awaited call.
type Node struct {
	ID     string     `json:"node"`
	Op     facade.Op  `json:"op"`
	Status NodeStatus `json:"status"`
	// Role is the name of an ask's role, or its node if it has none.
	Role  string `json:"role,omitempty"`
	Phase string `json:"phase,omitempty"`
	Label string `json:"label,omitempty"`
	// ExitCode is set for a command that ran to its end.
	ExitCode *int            `json:"exitCode,omitempty"`
	Failure  *facade.Failure `json:"error,omitempty"`
	// Rejections counts the submitted results that missed their schema.
	Rejections int    `json:"rejections,omitempty"`
	Usage      *Usage `json:"usage,omitempty"`
	// Model is the one that an ask goes to: its role's, or else the run's.
	Model string `json:"model,omitempty"`
	// Backoff says why a running ask waits to send its request again. Empty means that it does not.
	Backoff string `json:"backoff,omitempty"`
	// Fallback is the last model that served an ask in place of its own.
	Fallback string `json:"fallback,omitempty"`
	// Todo is the list that an ask's agent has last set, if any.
	Todo []facade.Todo `json:"todo,omitempty"`
	// Unread counts the messages that an ask has been sent, and has yet to read.
	Unread int `json:"unreadMessages,omitempty"`
	// Skipping says that it is to be skipped, and has not ended yet.
	Skipping bool `json:"skipping,omitempty"`
	// Match says, in a successor, why the node was reused or ran.
	Match *journal.Match `json:"match,omitempty"`
	// Took adds up the time of the node's tries that have ended. Zero means unknown.
	Took time.Duration `json:"-"`
	// isTimed says that a try is going on, since the run's active time was timedFrom.
	isTimed   bool
	timedFrom time.Duration
	// tookSoFar includes that try, as of the last CountTo.
	tookSoFar time.Duration
	// started is the time of its latest start.
	started time.Time
	usage   facade.Usage
	// roleNode is the node that opened its role.
	roleNode string
	// place is the file and line of its call. Empty means unknown.
	place string
	// delay is what a running ask waits for.
	delay *facade.Wait
	// question is the index of the one that a waiting node has raised.
	question int
	// doing is an ask's tool calls, or with notice its delay. Empty means that it waits for the model.
	doing      string
	notice     bool
	doingSince time.Time
	// until is when a sleep ends.
	until time.Time
}

// State is the fold of a run's events. The zero value is a run with none.
type State struct {
	// Nodes are in the order of their first event.
	Nodes []*Node
	// Logs holds the latest lines, and Reports the first items.
	Logs    []string
	Reports []json.RawMessage
	// Phase is the latest that was entered.
	Phase string
	// Events is how many have been folded in.
	Events int64

	questions   []Question
	byID        map[string]*Node
	roles       map[string]*openedRole
	reportBytes int
	// program is the one that Locate was given, or nil. places holds the file and line of its sites that have nodes.
	program *facade.Program
	places  map[string]string
	// queued counts the nodes with that status, and delays those that wait, by message.
	queued int
	delays map[string]int
	// news says that the last event began or ended a delay for the whole run.
	news  bool
	usage facade.Usage
	// launch is the latest, which began at launched. controls holds the changed hooks and git settings of all.
	launch   journal.Launch
	launched time.Time
	controls []string
	// settled counts the nodes that have. edits holds the changes from outside that came after one.
	settled int
	edits   []string
	// phases holds those that were entered, and entered the same as a set.
	phases  []string
	entered map[string]bool
	// watch has the run's active time at the latest event, and active that which CountTo was last given.
	watch  journal.Stopwatch
	active time.Duration
	// stopping says that the launch starts nothing more.
	stopping   bool
	lastFailed *Node
	// failedChildren holds the workflows that have thrown, in the order of their first failures.
	failedChildren []FailedChild
	// saved is the usage of the nodes that the latest launch did not have to run.
	saved facade.Usage
	// fallbacks are in the order of their first use.
	fallbacks []Fallback
	// told holds the warnings that nodes have given, each once.
	told []string
	// remembered names the notes that the run has stored, each once.
	remembered []string
	// distilling is what the pass for notes has used.
	distilling facade.Usage
	// distillingWarning says what went wrong in that pass, if anything.
	distillingWarning string
	// rewind is the one that the run begins with, or nil.
	rewind *journal.Rewind
	// isOver says that the run has completed or errored.
	isOver bool
	// outlook projects the run's cost. isCostNews says that the last event made its warning due.
	outlook    outlook
	isCostNews bool
}

// Apply folds in the next event, and returns the node that it is about, if any.
func (s *State) Apply(event journal.Event) *Node {
	if s.byID == nil {
		s.byID, s.roles = map[string]*Node{}, map[string]*openedRole{}
		s.delays, s.entered = map[string]int{}, map[string]bool{}
	}
	s.Events = event.Seq + 1
	s.watch.Read(&event)
	ordered.AddOnce(&s.remembered, event.Notes...)
	if s.isCostNews = s.outlook.apply(event); s.isCostNews {
		s.told = append(s.told, s.outlook.warning)
	}
	switch event.Kind {
	case journal.RunCreated:
		s.rewind = event.Header.Rewind
	case journal.PhaseEntered:
		if s.Phase = event.Phase; !s.entered[s.Phase] {
			s.entered[s.Phase], s.phases = true, append(s.phases, s.Phase)
		}
	case journal.RunRetuned:
		s.launch.Concurrency = event.Launch.Concurrency
	case journal.RunStopping:
		s.stopping = true
	case journal.RunLaunched:
		s.launch, s.launched, s.stopping, s.saved = *event.Launch, event.At, false, facade.Usage{}
		s.timeLaunch()
		clear(s.delays)
		for _, n := range s.Nodes {
			if n.delay, n.Backoff = nil, ""; n.Status == NodeCompleted || n.Status == NodeFailed {
				s.saved = s.saved.Add(n.usage).Add(n.spared())
			}
		}
	case journal.RunSettled:
		s.controls = append(s.controls, event.Ending.Controls...)
		s.usage, s.distilling = s.usage.Add(event.Usage), s.distilling.Add(event.Usage)
		s.distillingWarning = cmp.Or(Clean(event.Warning), s.distillingWarning)
		s.isOver = event.Ending.Status.IsFinal()
	case journal.WorkspaceChanged:
		if event.Text != "" && s.settled > 0 {
			s.edits = append(s.edits, event.Text)
		}
	case journal.QuestionRaised:
		n := s.applyToNode(event)
		s.setStatus(n, NodeWaiting)
		n.question = len(s.questions)
		s.questions = append(s.questions, s.withDeadline(newQuestion(event, n)))
		return n
	case journal.QuestionAnswered:
		n := s.applyToNode(event)
		s.noteAnswer(event)
		s.setStatus(n, NodeRunning)
		return n
	case journal.RoleOpened:
		s.roles[event.Node] = &openedRole{name: event.Label, parent: event.Role, persona: event.Persona, model: event.Model}
	case journal.ChildFailed:
		s.noteFailedChild(*event.Child)
	case journal.Logged:
		s.Logs = append(s.Logs[max(0, len(s.Logs)-keptLogs+1):], event.Text)
	case journal.Reported:
		if s.reportBytes += len(event.Item); s.reportBytes <= keptReportBytes {
			s.Reports = append(s.Reports, event.Item)
		}
	case journal.NodeQueued, journal.NodeStarted, journal.NodeProgressed, journal.NodeSteered, journal.NodeSettled:
		return s.applyToNode(event)
	}
	return nil
}

func (s *State) applyToNode(event journal.Event) *Node {
	if warning := Clean(event.Warning); warning != "" && !slices.Contains(s.told, warning) {
		s.told = append(s.told, warning)
	}
	n := s.byID[event.Node]
	if n == nil {
		n = &Node{
			ID:     event.Node,
			Op:     event.Op,
			Status: NodeQueued,
			Role:   s.roleName(event.Role),
			Phase:  event.Phase,
			Label:  event.Label,

			roleNode: event.Role,
			place:    s.placeOf(event.Node),
		}
		if s.byID[n.ID] = n; n.ID != journal.LaunchNode {
			s.Nodes = append(s.Nodes, n)
		}
		s.queued++
	}
	if event.Usage != (facade.Usage{}) {
		s.usage, n.usage = s.usage.Add(event.Usage), n.usage.Add(event.Usage)
		n.Usage = new(usageOf(n.usage))
	}
	n.applySteering(event)
	n.applyBackoff(event)
	n.applyTime(event, s.watch.Active())
	s.applyModel(n, event)
	if event.Todo != nil {
		n.Todo = event.Todo
	}
	if event.Switch != nil {
		s.noteSwitch(n, *event.Switch)
	}
	n.Rejections, n.Match, s.news = n.Rejections+event.Rejections, cmp.Or(event.Match, n.Match), s.applyDelay(n, event)
	if n.applyActivity(event); event.Kind == journal.NodeStarted {
		n.started = event.At
		// An ask that is resumed goes back to the question that it was waiting on.
		if n.Status != NodeWaiting {
			s.setStatus(n, NodeRunning)
		}
	}
	if event.Kind != journal.NodeSettled {
		return n
	}
	s.setStatus(n, NodeCompleted)
	s.saved = s.saved.Add(n.spared())
	if s.settled, n.Failure = s.settled+1, event.Outcome.Failure; n.Failure != nil {
		n.Status, s.lastFailed = NodeFailed, n
	} else if n.Op == facade.OpRun {
		n.ExitCode = event.Outcome.ExitCode()
	}
	return n
}

func (s *State) setStatus(n *Node, status NodeStatus) {
	if n.Status == NodeQueued {
		s.queued--
	}
	n.Status = status
}

// hasUnnamedRole reports whether the node's Role is the id of the call that opened it.
func (n *Node) hasUnnamedRole() bool {
	id := n.Role[strings.LastIndex(n.Role, "/")+1:]
	return strings.HasPrefix(id, "actor#") || strings.HasPrefix(id, "fork#")
}

// Title says what a node does.
func (n *Node) Title() string {
	const width = 100
	if n.Op == facade.OpAsk {
		return Line(n.Role+": "+n.Label, width)
	}
	if n.Role != "" {
		return Line(n.Role+": "+verb(n.Op)+" "+n.Label, width)
	}
	return Line(verb(n.Op)+" "+n.Label, width)
}

func verb(op facade.Op) string {
	return strings.NewReplacer("artifact-", "", "git-", "git ", "memory-", "memory ").Replace(string(op))
}
