package journal

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/glmflow/glmflow/facade"
)

// Kind says what an event records.
type Kind string

// The kinds of event. Each names the fields of Event that it uses.
const (
	// RunCreated has Header, and is a run's first event.
	RunCreated Kind = "run-created"
	// RunLaunched has Launch. It marks the start and each resume.
	RunLaunched Kind = "run-launched"
	// RunRetuned has Launch, whose concurrency was changed while it ran.
	RunRetuned Kind = "run-retuned"
	// RunStopping has Text. The launch starts nothing more, and lets running work finish.
	RunStopping Kind = "run-stopping"
	// RunSettled has Ending.
	RunSettled Kind = "run-settled"

	// WorkspaceChanged has Change. For one from outside the run, Text tells of it.
	WorkspaceChanged Kind = "workspace-changed"

	// RoleOpened has Node, and the role's name in Label.
	RoleOpened Kind = "role-opened"
	// PhaseEntered has Phase.
	PhaseEntered Kind = "phase-entered"
	// Logged has Text.
	Logged Kind = "log"
	// Reported has Node and Item, and in Label the artifact that it feeds.
	Reported Kind = "report"
	// ArtifactDeclared has Node and Artifact.
	ArtifactDeclared Kind = "artifact-declared"

	// NodeQueued has Node, Op, Role, Phase and Label. Only asks and commands have one.
	NodeQueued Kind = "node-queued"
	// NodeStarted has the same, and Key. A node that is tried again has one for each try, which
	// Retries counts. A sleep has Until. In a successor the first has Match, and perhaps Head.
	NodeStarted Kind = "node-started"
	// NodeProgressed has Node, and some of Head, Usage, Rejections, Subagent, Compacted, Footprint, Text, Switch, Wait, WaitOver and Dispatch.
	NodeProgressed Kind = "node-progress"
	// NodeSettled has what NodeStarted has, and Outcome. A published artifact has Artifact, and a
	// read Footprint. In a successor, a node with no NodeStarted has Match, and a reused ask Head.
	NodeSettled Kind = "node-settled"

	// QuestionRaised has what NodeQueued has, and Question.
	QuestionRaised Kind = "question-raised"
	// QuestionAnswered has Node and the Question's key. The answer is in its request.
	QuestionAnswered Kind = "question-answered"
)

// An Event is one fact about a run.
type Event struct {
	// Run and Seq, which counts from 0, are set when the event is appended or read.
	Run  string    `json:"-"`
	Seq  int64     `json:"-"`
	At   time.Time `json:"at"`
	Kind Kind      `json:"kind"`

	Node string    `json:"node,omitempty"`
	Op   facade.Op `json:"op,omitempty"`
	// Role is the node that opened an ask's role.
	Role  string `json:"role,omitempty"`
	Phase string `json:"phase,omitempty"`
	// Label is a short text for people.
	Label string `json:"label,omitempty"`
	Text  string `json:"text,omitempty"`
	// Place counts the run's awaited calls from 1. It gives the order of those that have no NodeQueued.
	Place int `json:"place,omitempty"`
	// Key is the SHA-256 of the node's whole input.
	Key     string          `json:"key,omitempty"`
	Outcome *facade.Outcome `json:"outcome,omitempty"`
	Item    json.RawMessage `json:"item,omitempty"`

	// Command is the SHA-256 of a command with its arguments, and Once its program if it is to run once.
	Command string `json:"command,omitempty"`
	Once    string `json:"once,omitempty"`
	// Calling says that an ask may be changing files after this step.
	Calling bool `json:"calling,omitempty"`

	// Head is the last turn of the role's conversation.
	Head  string       `json:"head,omitempty"`
	Usage facade.Usage `json:"usage,omitzero"`
	// Rejections counts submitted results that missed their schema.
	Rejections int `json:"rejections,omitempty"`
	// State is that of an isolated role's checkout when a node has settled. Intent is a merge's progress.
	State  string `json:"state,omitempty"`
	Intent string `json:"intent,omitempty"`
	// Subagent says that an ask has begun one. Compacted is "cleared" or "summarised".
	Subagent  bool         `json:"subagent,omitempty"`
	Compacted string       `json:"compacted,omitempty"`
	Retries   int          `json:"retries,omitempty"`
	Until     time.Time    `json:"until,omitzero"`
	Wait      *facade.Wait `json:"wait,omitempty"`
	WaitOver  bool         `json:"waitOver,omitempty"`
	// Switch says that an ask goes on with another model.
	Switch *facade.Switch `json:"switch,omitempty"`
	// Active is how long the run has been running, over all launches. Any event may have it.
	Active time.Duration `json:"active,omitempty"`

	Footprint *facade.Footprint `json:"footprint,omitempty"`
	Match     *Match            `json:"match,omitempty"`
	Change    *Change           `json:"change,omitempty"`
	Dispatch  *facade.Dispatch  `json:"dispatch,omitempty"`

	Question *facade.Question `json:"question,omitempty"`
	Header   *Header          `json:"header,omitempty"`
	Launch   *Launch          `json:"launch,omitempty"`
	Ending   *Ending          `json:"ending,omitempty"`
	Artifact *Artifact        `json:"artifact,omitempty"`
}

// StartsAsk reports whether the event is an ask's first start or a subagent's, which counts against the budget.
func (e *Event) StartsAsk() bool {
	return e.Subagent || e.Kind == NodeStarted && e.Op == facade.OpAsk && e.Retries == 0
}

// A Header is what stays the same through all of a run's launches.
type Header struct {
	Name      string `json:"name"`
	Workspace string `json:"workspace"`
	// Program is the blob that holds the facade.Program.
	Program    string          `json:"program"`
	ScriptHash string          `json:"scriptHash"`
	Args       json.RawMessage `json:"args,omitempty"`
	// SearchPath is the PATH of the first launch.
	SearchPath string `json:"searchPath,omitempty"`
	// Goal is the one that the run does a round's work or judging for.
	Goal string `json:"goal,omitempty"`
	// Conversations holds, by role name, the turn that the role goes on from.
	Conversations map[string]string `json:"conversations,omitempty"`
	// Start is equal for runs that were started in the same way.
	Start string `json:"start,omitempty"`
	// Roles holds the defined roles that the script may name, as they were at the start.
	Roles map[string]facade.Persona `json:"roles,omitempty"`
	// Aliases holds the names of the user's, for a script in Claude Code's dialect.
	Aliases []string `json:"aliases,omitempty"`
	// MaxTokens is the first launch's limit, which such a script sees as budget.total.
	MaxTokens int64 `json:"maxTokens,omitempty"`
	// Untrusted says that the script came from a model, so that its commands are confined. Unconfined
	// are those that it asks to have freed, which is only recorded.
	Untrusted  bool     `json:"untrusted,omitempty"`
	Unconfined []string `json:"unconfined,omitempty"`
	// NoProject says that what the checkout supplies is to be ignored. It is only recorded.
	NoProject bool `json:"noProject,omitempty"`
	// ScriptPath is the script's file, if that is in the workspace, and relative to it.
	ScriptPath string `json:"scriptPath,omitempty"`

	// ResumedFrom is the run that this one retries or amends. A run and its successors form one
	// line, in which Follows is the run before this one. They differ if ResumedFrom had a successor.
	ResumedFrom string `json:"resumedFrom,omitempty"`
	Follows     string `json:"follows,omitempty"`
	// Rerun names the phases, sites and nodes that reuse nothing.
	Rerun []string `json:"rerun,omitempty"`
}

// A Launch holds the settings of one start or resume.
type Launch struct {
	// Model is empty if the run has none of its own.
	Model string `json:"model,omitempty"`
	// Fallback is facade.Ask's.
	Fallback    []string `json:"fallback,omitempty"`
	Concurrency int      `json:"concurrency"`
	MaxCommands int      `json:"maxCommands"`
	Budget      Budget   `json:"budget,omitzero"`
	// Workers is zero for a run on one machine.
	Workers Workers `json:"workers,omitzero"`
	// NoWait stops the launch where it would wait for a quota, the network or a person.
	NoWait bool `json:"noWait,omitempty"`

	// Access is the most that agents get. Confirm has them ask before each write or command.
	Access  facade.Access `json:"access,omitempty"`
	Confirm *bool         `json:"confirm,omitempty"`
	// The rest is for this launch alone. ApprovalTimeout that is zero means DefaultApprovalTimeout.
	ApprovalTimeout time.Duration `json:"approvalTimeout,omitempty"`
	Commands        CommandRules  `json:"commands,omitzero"`
	// Gateways names the providers that a variable has moved to a gateway.
	Gateways []string `json:"gateways,omitempty"`
	// Cautions tell people where confinement does not hold, and where requests go to an unusual address.
	Cautions []string `json:"cautions,omitempty"`
}

// Confirms reports whether Confirm is set and true.
func (l Launch) Confirms() bool { return l.Confirm != nil && *l.Confirm }

// Workers says how a run reaches the machines that serve it. It holds no key.
type Workers struct {
	// Temporal is the server's address, and Store that of a git remote.
	Temporal string `json:"temporal,omitempty"`
	Queue    string `json:"queue,omitempty"`
	Store    string `json:"store,omitempty"`
}

// A Budget is the most that a run may use, over all its launches. Zero means no limit.
type Budget struct {
	Asks int `json:"asks,omitempty"`
	// Tokens counts input and output.
	Tokens  int64   `json:"tokens,omitempty"`
	CostUSD float64 `json:"costUsd,omitempty"`
	// Time counts while a process runs the run, and the machine is awake.
	Time time.Duration `json:"time,omitempty"`
}

// Or fills the fields that are zero from other.
func (b Budget) Or(other Budget) Budget {
	return Budget{cmp.Or(b.Asks, other.Asks), cmp.Or(b.Tokens, other.Tokens), cmp.Or(b.CostUSD, other.CostUSD), cmp.Or(b.Time, other.Time)}
}

// Status is the state of a run.
type Status string

// The states of a run. A stopped run can be resumed, and any run can have a successor.
const (
	Running   Status = "running"
	Completed Status = "completed"
	Errored   Status = "errored"
	Stopped   Status = "stopped"
)

// IsFinal reports whether a run with this status will never do more.
func (s Status) IsFinal() bool { return s == Completed || s == Errored }

// An Ending says how a launch ended.
type Ending struct {
	Status     Status            `json:"status"`
	StopReason facade.StopReason `json:"stopReason,omitempty"`
	// Result is nil if the script returned nothing.
	Result  json.RawMessage `json:"result,omitempty"`
	Failure *facade.Failure `json:"failure,omitempty"`
	// Unhandled holds the errors of branches that nothing awaited, and those that were swallowed.
	Unhandled []facade.Failure `json:"unhandled,omitempty"`
	// Released says that the run's checkouts have been seen to. Branches hold the work that was not merged.
	Released bool            `json:"released,omitempty"`
	Branches []facade.Branch `json:"branches,omitempty"`
	// Controls lists the repository's hooks and git settings that changed during the launch.
	Controls []string `json:"controls,omitempty"`
}

// An Artifact is one version of one of a run's outputs.
type Artifact struct {
	ID string `json:"id"`
	// Kind is file, markdown, chart, table, metrics or board.
	Kind        string `json:"kind"`
	Version     int    `json:"version"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	Primary     bool   `json:"primary,omitempty"`
	ContentType string `json:"contentType"`
	// Source is the path that a file was read from.
	Source string `json:"source,omitempty"`
	// Blob holds the content of a file or of Markdown, and the spec of a preset.
	Blob string `json:"blob"`
}

// IsPreset reports whether the artifact's content is the reports that are tagged with its id.
func (a Artifact) IsPreset() bool { return a.Kind != "file" && a.Kind != "markdown" }
