package journal

import (
	"encoding/json"
	"time"

	"github.com/glmflow/glmflow/facade"
)

// Kind says what an event records.
type Kind string

// The kinds of event. Each names the fields of Event that it uses. A node is one call that the script
// makes, and a successor is a new run that retries or amends another, and reuses its work.
const (
	// RunCreated is a run's first event. It has Header.
	RunCreated Kind = "run-created"
	// RunLaunched marks the start and each resume. It has Launch.
	RunLaunched Kind = "run-launched"
	// RunRetuned says that the concurrency was changed while the run was running. It has Launch.
	RunRetuned Kind = "run-retuned"
	// RunStopping says that the launch starts nothing more, and lets running work finish. Text says why.
	RunStopping Kind = "run-stopping"
	// RunSettled is the last event of a launch that was not killed. It has Ending. If a pass has looked for notes
	// to distil, it also has Subagent, and that pass's Usage, Notes, Footprint and Warning.
	RunSettled Kind = "run-settled"

	// WorkspaceChanged says that files have changed. It has Change, and for a change from outside the
	// run, a Text that tells people of it.
	WorkspaceChanged Kind = "workspace-changed"

	// RoleOpened records a call of agent() or fork(). It has Node, the role's name in Label, a fork's parent in Role,
	// and Persona and Model.
	RoleOpened Kind = "role-opened"
	// PhaseEntered records a call of phase(). It has Phase.
	PhaseEntered Kind = "phase-entered"
	// Logged records a call of log(). It has Text.
	Logged Kind = "log"
	// Reported records a call of report(). It has Node and Item, and in Label the id of the artifact
	// that the item is for, if any.
	Reported Kind = "report"
	// ArtifactDeclared records an artifact that is drawn from reports. It has Node and Artifact.
	ArtifactDeclared Kind = "artifact-declared"
	// ChildFailed says that a call of workflow() has thrown, whether or not the script caught that. It has Child.
	// Older runs lack it.
	ChildFailed Kind = "child-failed"

	// NodeQueued says that an ask or a command waits for its turn; other nodes have no such event.
	// It has Node, Op, Role, Phase and Label.
	NodeQueued Kind = "node-queued"
	// NodeStarted says that a node's work has begun. It has what NodeQueued has, and Key. A node that
	// is tried again has one for each try, which Retries counts. A sleep has Until, and an ask
	// Footprint. In a successor, the first one has Match, and Head if the ask goes on from earlier turns.
	NodeStarted Kind = "node-started"
	// NodeProgressed records a step of a running node. It has Node, and some of Head, Usage, Heard, State,
	// Rejections, Subagent, Compacted, Footprint, Text, Warning, Notes, Todo, Switch, Wait, WaitOver, Backoff,
	// BackoffOver and Dispatch.
	NodeProgressed Kind = "node-progress"
	// NodeSteered says that an ask has been sent a message, or is to be skipped. It has Node and Steering.
	NodeSteered Kind = "node-steered"
	// NodeSettled says that a node has ended. It has what NodeStarted has, and Outcome. One that
	// publishes an artifact has Artifact, and one that reads files has Footprint. In a successor, a
	// node with no NodeStarted has Match, a reused ask has Head, and a reused branch has its Warning.
	NodeSettled Kind = "node-settled"

	// QuestionRaised says that a node waits for an answer. It has what NodeQueued has, and Question.
	QuestionRaised Kind = "question-raised"
	// QuestionAnswered says that the node has taken its answer. It has Node, and a Question with only
	// its key. The answer itself is in a Request.
	QuestionAnswered Kind = "question-answered"
)

// An Event is one fact about a run. Its Kind says which of the other fields it uses; the rest are zero.
type Event struct {
	// Run is the id of the run. It is set when the event is committed or read.
	Run string `json:"-"`
	// Seq is the event's position in the run, from 0. It is set when the event is committed or read.
	Seq int64 `json:"-"`
	// At is the time of the commit, in UTC and to the millisecond.
	At time.Time `json:"at"`
	// Kind says what has happened.
	Kind Kind `json:"kind"`

	// Node is the id of the script's call that the event is about, such as "ask#2@5". It is empty for an event
	// about the whole run.
	Node string `json:"node,omitempty"`
	// Op is the kind of that call, such as an ask or a command.
	Op facade.Op `json:"op,omitempty"`
	// Role is the id of the agent() call whose conversation or checkout the node uses. Empty means none.
	Role string `json:"role,omitempty"`
	// Phase is the name that the script had last given to phase(). Empty means none.
	Phase string `json:"phase,omitempty"`
	// Label is a short text for people, such as the start of an ask's instructions.
	Label string `json:"label,omitempty"`
	// Digest tells apart the instructions of asks that have the same Label. A NodeQueued has it if that is not all of them.
	Digest string `json:"digest,omitempty"`
	// Text is a logged line, or a message from the engine to people.
	Text string `json:"text,omitempty"`
	// Place counts the run's awaited calls from 1, in the order in which the script made them. It gives the
	// order of those that have no NodeQueued event.
	Place int `json:"place,omitempty"`
	// Key is the SHA-256 of the node's whole input. A resume demands the same key, and a successor finds
	// earlier work by it.
	Key string `json:"key,omitempty"`
	// Outcome is the value or the failure that the script's call gets.
	Outcome *facade.Outcome `json:"outcome,omitempty"`
	// Item is the value that the script passed to report().
	Item json.RawMessage `json:"item,omitempty"`

	// Persona is the hash of the blob that holds a role's, for Journal.Persona. Empty means that it has none, or
	// that the run is too old to tell.
	Persona string `json:"persona,omitempty"`
	// Model is the one that a role has in place of the run's. Empty means none.
	Model string `json:"model,omitempty"`

	// Command is the SHA-256 of a command with its arguments. It is empty for any other node.
	Command string `json:"command,omitempty"`
	// Once is the command's program, if the script has said that it must not run twice without approval.
	Once string `json:"once,omitempty"`
	// Calling says that an ask may be changing files after this step, as when its model has called a tool.
	Calling bool `json:"calling,omitempty"`

	// Head is the id of the last turn of the role's conversation, from which Journal.Turns reads it. Empty
	// means that the event adds no turn.
	Head string `json:"head,omitempty"`
	// Since is, for a call on a fork, the last turn that the role had before it.
	Since string `json:"since,omitempty"`
	// Usage is what this step spent on models. The run's usage is the sum over its events.
	Usage facade.Usage `json:"usage,omitzero"`
	// Rejections counts the results that the model submitted in this step and that missed their schema.
	Rejections int `json:"rejections,omitempty"`
	// Heard counts the messages from outside that the step's turns pass on to the agent.
	Heard int `json:"heard,omitempty"`
	// State identifies the files in an isolated role's checkout after the step, or when the node settled. It is
	// empty for a node that has no checkout.
	State string `json:"state,omitempty"`
	// Intent is what a merge is about to write, so that a resume can finish a merge that was interrupted.
	Intent string `json:"intent,omitempty"`
	// Subagent says that an ask has started a subagent, or the run its pass for notes. Either counts as one more
	// ask against the budget.
	Subagent bool `json:"subagent,omitempty"`
	// Compacted is "cleared" if old tool results were dropped to make room in the model's window, and
	// "summarised" if old turns were replaced by a summary. Empty means neither.
	Compacted string `json:"compacted,omitempty"`
	// Retries counts the node's earlier starts, and is zero at the first.
	Retries int `json:"retries,omitempty"`
	// Until is when a sleep ends. It is zero for any other node.
	Until time.Time `json:"until,omitzero"`
	// Wait says that the node now waits for a quota or for the network.
	Wait *facade.Wait `json:"wait,omitempty"`
	// WaitOver says that such a wait has ended.
	WaitOver bool `json:"waitOver,omitempty"`
	// Backoff says that the ask now waits to send a request again, for the reason in Text.
	Backoff bool `json:"backoff,omitempty"`
	// BackoffOver says that the request is being sent.
	BackoffOver bool `json:"backoffOver,omitempty"`
	// Warning is something that a node has told people, and that the run's summary repeats.
	Warning string `json:"warning,omitempty"`
	// Notes names those that the step has stored in the project's memory.
	Notes []string `json:"notes,omitempty"`
	// Todo is an ask's whole to-do list, as it stands from now on.
	Todo []facade.Todo `json:"todo,omitempty"`
	// Switch says that an ask goes on with another model.
	Switch *facade.Switch `json:"switch,omitempty"`
	// Active is how long the run has been running, over all launches. Any event may have it, and zero means
	// that this one does not say.
	Active time.Duration `json:"active,omitempty"`
	// LastSign is, on the first event after a kill, the last sign of life of the launch that was killed. Nil means
	// that there is none. It is set when the event is committed.
	LastSign *Sign `json:"lastSign,omitempty"`

	// LongTexts says where the outcome's long texts are stored. Events and Event put those back into the
	// outcome's value, and leave this nil.
	LongTexts []StoredText `json:"longTexts,omitempty"`
	// Footprint holds the files that the step read or wrote. Nil means that none are known.
	Footprint *facade.Footprint `json:"footprint,omitempty"`
	// Match says whether a successor reused earlier work for the node. It is nil in a run that is no
	// successor, unless its launch has Reuse.
	Match *Match `json:"match,omitempty"`
	// Answer is set on the NodeSettled of an ask that later runs of the workflow may reuse.
	Answer *Answer `json:"answer,omitempty"`
	// Change says which files of the workspace have changed, and who changed them.
	Change *Change `json:"change,omitempty"`
	// Dispatch says how far a worker on another machine has got with the node. Nil means no news of that.
	Dispatch *facade.Dispatch `json:"dispatch,omitempty"`

	// Child says which workflow has failed, and how.
	Child *facade.FailedChild `json:"child,omitempty"`
	// Steering is what someone has asked of a node from outside the script.
	Steering *Steering `json:"steering,omitempty"`
	// Question is what the run asks, and waits to have answered.
	Question *facade.Question `json:"question,omitempty"`
	// Header is what the run was created with.
	Header *Header `json:"header,omitempty"`
	// Launch holds the settings that apply from this event on.
	Launch *Launch `json:"launch,omitempty"`
	// Ending says how a launch ended.
	Ending *Ending `json:"ending,omitempty"`
	// Artifact is the version of an output that the script has declared or published.
	Artifact *Artifact `json:"artifact,omitempty"`
}

// StartsAsk reports whether the event is an ask's first start or a subagent's, which counts
// against the budget.
func (e *Event) StartsAsk() bool {
	return e.Subagent || e.Kind == NodeStarted && e.Op == facade.OpAsk && e.Retries == 0
}
