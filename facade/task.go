package facade

import (
	"context"
	"encoding/json"
)

// A Task is an awaited call together with all that an executor needs to carry it out, so that
// executors keep no state about runs.
type Task struct {
	// Run is the id of the task's run. With Call.Node it identifies the task, also when that is tried again
	// after a stop.
	Run string
	// Call is what the script asked for.
	Call Call
	// Workspace is an absolute path.
	Workspace string
	// Access is what the task may change.
	Access Access
	// Keeper is the run or goal whose git branch the workspace must still be on when the task writes. Empty
	// means that any branch will do.
	Keeper string
	// Confirm has an agent ask a person before each write or command.
	Confirm bool
	// TextsApart says that the outcome may have LongTexts.
	TextsApart bool
	// Checkout is set if it is a task of an isolated role.
	Checkout *Checkout
	// Predecessors holds, for such a task, the ids of the runs that its run follows. Do not change it.
	Predecessors []string
	// Ask is set when Call.Op is OpAsk.
	Ask *Ask
	// Record journals progress, and returns once it is durable. After an error the executor
	// does no more work, and returns that error. It still records once ctx is cancelled, so
	// that a reply which was paid for is kept.
	Record func(ctx context.Context, progress Progress) error
	// Permit is called right before each request that costs money. After an error the executor
	// does not send it, and returns that error.
	Permit func(ctx context.Context) error
	// Inquire puts a question to whoever watches the run, and waits for the answer or for ctx to
	// end. While it waits, the task does not count against the run's limits.
	Inquire func(ctx context.Context, question Question) (answer json.RawMessage, err error)
	// Stream, if set, is told all the text of a model's reply so far, as that grows. An executor need not call it.
	Stream func(soFar string)
	// Tools holds further ones for the built-in agent, which whoever launched the run serves.
	Tools []Tool

	// Dispatch is for an executor that sends tasks to other machines, as are the fields below. It is what the
	// executor last recorded of this task.
	Dispatch Dispatch
	// Allow takes the place of Permit: it gives a share of the budget to spend without asking. It may wait for
	// other tasks to give back theirs. subagent says that the task cannot go on without starting one.
	Allow func(ctx context.Context, subagent bool) (Allowance, error)
	// Recall tells the task to send no more requests on the allowance that it has, and to ask for another.
	Recall <-chan struct{}
}

// A Tool is one that does not change the workspace by itself. A call of it is never repeated after a resume.
type Tool struct {
	// Name is what the model calls it by.
	Name string
	// Description tells the model when to use it.
	Description string
	// Schema is the JSON Schema of its arguments.
	Schema json.RawMessage
	// Call gets a JSON object. Its text must be bounded. An error is for the model.
	Call func(ctx context.Context, arguments json.RawMessage) (string, error)
}

// An Ask is one request to a role.
type Ask struct {
	// Role is the role's name. Empty means an unnamed role.
	Role string
	// AgentType is the role from a file that it starts from, for hooks. Empty means none.
	AgentType string `json:",omitempty"`
	// System is what the role's persona adds to the system prompt.
	System string
	// Model is the persona's model or else the run's. Empty means the executor's default.
	Model string
	// Instructions are what the script asks for.
	Instructions string
	// Fallback lists the models to go on with when Model is out of quota or down. Nil leaves that to the executor.
	Fallback []string `json:",omitempty"`
	// Effort, if set, replaces the model's.
	Effort string
	// Tools narrows the agent's tools to those named. Nil means all.
	Tools []string
	// Denied takes tools away, whatever Tools says.
	Denied []string
	// WebSearches is how many searches of the web the ask may make.
	WebSearches int
	// ReadOnly leaves the agent only the tools that read files, and no instructions from the
	// workspace, which the work under review could have changed.
	ReadOnly bool
	// Schema is the JSON Schema of the result. Nil means that the result is the final text.
	Schema json.RawMessage `json:",omitempty"`
	// Exact takes a result only with the JSON types of the schema, and mends none.
	Exact bool `json:",omitempty"`
	// MixedResults says that the role, or one that shares its conversation through a fork, may be asked for results
	// of several types. Its requests then offer one tool for all of them, so that they keep their start.
	MixedResults bool `json:",omitempty"`
	// Urgent says that the ask has so little time that it must not wait for a provider's cache to warm.
	Urgent bool `json:",omitempty"`
	// MaxTurns, unless it is zero, is how many replies the model gets. The ask then fails with TooManyTurns.
	MaxTurns int `json:",omitempty"`
	// MaxCost is the limit in dollars that Permit and Allow hold the ask to. Zero means none.
	MaxCost float64 `json:",omitempty"`
	// Memory holds the project's notes as they were when the run began. Nil means that the agent has none, and
	// can write none. Do not change it.
	Memory *Memory `json:",omitempty"`
	// Distils says that the ask is the pass after a run. It has no tool but the one that writes a note, no
	// instructions from the workspace and no hooks, and stays on this machine.
	Distils bool `json:",omitempty"`
	// Messages holds all that have been sent to the ask. The model gets those that are Untold before its next
	// request, and before the ask ends.
	Messages []Message `json:",omitempty"`
	// History holds the turns of the role's earlier asks.
	History []Turn
	// Turns holds what an earlier attempt at this ask recorded. The ask goes on from there.
	Turns []Turn
	// Earlier holds the turns of an earlier run's ask that is being rechecked. The model's replies are then taken
	// from them, and no model is asked.
	Earlier []Turn `json:"-"`
}

// A Recheck is what became of going through an earlier ask again, with its recorded replies and today's files.
type Recheck struct {
	// Differs says what is not as it was, or cannot be compared. Empty means that the earlier answer holds.
	Differs string
	// Outcome is then the ask's, with the Footprint of all its steps.
	Outcome Outcome
}
