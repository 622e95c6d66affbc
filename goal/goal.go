package goal

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// A Spec says what a goal is, and what proves it. It is fixed at the start.
type Spec struct {
	// Objective has 1 to 4,000 characters.
	Objective string `json:"objective"`
	// Workspace is an absolute path.
	Workspace string `json:"workspace"`
	// Checks are shell commands, which must all exit 0.
	Checks []string `json:"checks,omitempty"`
	// Passes is how many times in a row they must do so. Zero means once.
	Passes int `json:"passes,omitempty"`
	// CheckTimeout is for one run of one check. Zero means ten minutes.
	CheckTimeout time.Duration `json:"checkTimeout,omitempty"`
	// Protect holds globs. The files that they match must be as they were at the start.
	Protect []string `json:"protect,omitempty"`
	// Only holds globs. If there are any, no file may change that they do not match.
	Only []string `json:"only,omitempty"`
	// Branch names a new git branch, which gets a commit for each round. The work is then done in a checkout of
	// HEAD, and the Workspace is left alone. It needs an Executor that is a Brancher.
	Branch string `json:"branch,omitempty"`
	// Plan says that no round begins until a person has approved a plan, which an agent makes with read-only access.
	Plan bool `json:"plan,omitempty"`
	// Workflow does each round's work, with Args and the RoundArgs. Nil means that one agent
	// does, and keeps its conversation.
	Workflow *facade.Program `json:"workflow,omitempty"`
	// Args is a JSON object for the Workflow.
	Args json.RawMessage `json:"args,omitempty"`
	// SearchPath is the PATH that commands are looked up in. It is only recorded.
	SearchPath string `json:"searchPath,omitempty"`
	// Untrusted says that a model set the goal. Its checks, and its workflow's commands, are then confined.
	Untrusted bool `json:"untrusted,omitempty"`
	// Roles holds, by name, the roles from files that the Workflow may use.
	Roles map[string]facade.Persona `json:"roles,omitempty"`
	// NoProject says that the settings and instructions in the workspace are ignored. It is only recorded.
	NoProject bool `json:"noProject,omitempty"`
}

// Limits end a goal that is not complete. They count over all of its launches. A field that is
// zero keeps its last value. At the start that is 20 rounds, workflow.DefaultAsks, and no other limit.
type Limits struct {
	// Rounds counts the attempts at the goal.
	Rounds int `json:"rounds,omitempty"`
	// Asks counts the workers' and the judge's.
	Asks int `json:"asks,omitempty"`
	// Tokens counts their input and output.
	Tokens int64 `json:"tokens,omitempty"`
	// CostUSD is the most that those may cost.
	CostUSD float64 `json:"costUsd,omitempty"`
	// Time counts while the goal is active.
	Time time.Duration `json:"time,omitempty"`
}

// LimitsOf returns the limits that have so many rounds, and the rest from a run's budget.
func LimitsOf(rounds int, budget journal.Budget) Limits {
	return Limits{Rounds: rounds, Asks: budget.Asks, Tokens: budget.Tokens, CostUSD: budget.CostUSD, Time: budget.Time}
}

// Budget returns the limits that a run has too.
func (l Limits) Budget() journal.Budget {
	return journal.Budget{Asks: l.Asks, Tokens: l.Tokens, CostUSD: l.CostUSD, Time: l.Time}
}

// Status is the state of a goal.
type Status string

// The states of a goal. One that is not Active can be resumed, and one that is Complete needs a note for that.
const (
	Active        Status = "active"
	Paused        Status = "paused"
	BudgetLimited Status = "budget_limited"
	Blocked       Status = "blocked"
	Complete      Status = "complete"
)

// A Goal is how a goal stands.
type Goal struct {
	// ID names it in the journal.
	ID string
	Spec
	// Status is its state now.
	Status Status
	// Reason says why it has that status. It is empty while it is active.
	Reason string
	// Limit is the one to raise, if the budget is why it is BudgetLimited.
	Limit facade.Limit
	// Interrupted says that it is Paused because its process died, or was told to end by the system.
	Interrupted bool
	// Created is when it was started.
	Created time.Time
	// Updated is the time of its last entry.
	Updated time.Time

	// Limits are those of the latest launch.
	Limits Limits
	// Model does the work, as of that launch.
	Model string
	// Judge is the judge's model. It is empty if there is no judge, or if that has the same as the work.
	Judge string

	// Rounds holds each by its number. Round 0 does no work, and only checks.
	Rounds []Round
	// Usage is that of all its runs.
	Usage facade.Usage
	// Asks counts those that its runs have started.
	Asks int
	// Rejections counts the results that models submitted in them, and that missed their schema.
	Rejections int
	// Elapsed is the time that it has been active.
	Elapsed time.Duration
	// Notes are those that the next round will read.
	Notes []string

	// Base is the commit that its Branch starts from, and Commit the one that it last gave the Branch.
	Base, Commit string
	// Checkout is the folder that it has worked in for that Branch.
	Checkout string
	// Kept tells of work that was in the Checkout and not on the Branch, when the last launch ended.
	Kept []facade.Branch

	// launches counts its starts and resumes.
	launches int
	// guarded says that a guard in its folder has the state at the start.
	guarded bool
	// protected takes the place of that in a goal of format 1. It holds the digests of the protected files, by path.
	protected map[string]string
	// earlierDeciders are the Deciders from before it was last reopened.
	earlierDeciders []string
	// hidEarlier says that HidesWork held when it was last reopened.
	hidEarlier bool
	// isShared says that someone else has added commits to its Branch.
	isShared bool
	// undone is set while an undo is the last thing that has happened to it.
	undone *undoing
	// origin identifies the workspace's files at the start.
	origin string
	// approved is the plan, once a person has agreed to one.
	approved approval
	// flakes counts the times that a check has failed right after passing.
	flakes int
	// freshFrom is the first round that counts toward being stuck.
	freshFrom int
	// lastNote is the number of the request that brought the last note which a round has read.
	lastNote int64
	// launch is what Launch returns.
	launch journal.Launch
}

// Launch returns the settings that the goal's runs get, as of its latest start or resume.
func (g *Goal) Launch() journal.Launch { return g.launch }

// Judged reports whether the goal needs a judge's pass.
func (g *Goal) Judged() bool { return len(g.Checks) == 0 || g.Judge != "" }

// Deciders lists the changes since the start to files that decide what its checks run, each like "M path".
func (g *Goal) Deciders() []string {
	changes := g.earlierDeciders
	for _, round := range slices.Backward(g.Rounds) {
		if evidence := round.Latest().Evidence; evidence != nil {
			changes = slices.Concat(changes, evidence.Deciders)
			for _, name := range evidence.Hidden {
				changes = append(changes, "A "+name+" (newly ignored, so not on the branch)")
			}
			break
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(changes)))
}

func (g *Goal) last() *Round { return &g.Rounds[len(g.Rounds)-1] }
