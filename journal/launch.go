package journal

import (
	"cmp"
	"time"

	"github.com/glmflow/glmflow/facade"
)

// A Launch holds the settings of one start or resume of a run.
type Launch struct {
	// Model is that of the roles which name none. Empty means that the run has none of its own.
	Model string `json:"model,omitempty"`
	// Fallback lists the models to go on with when an ask's own is out of quota or down. Nil leaves that to
	// the executor.
	Fallback []string `json:"fallback,omitempty"`
	// Concurrency is how many asks may run at once. When launching, zero means as many as before, or else a
	// number that suits the machine.
	Concurrency int `json:"concurrency"`
	// MaxCommands is how many commands may run at once. Zero means the same as for Concurrency.
	MaxCommands int `json:"maxCommands"`
	// Budget is the most that the run may use. When launching, a limit that is zero stays as it was.
	Budget Budget `json:"budget,omitzero"`
	// Reuse takes the answers of the workflow's earlier runs that still hold. Later launches keep it.
	Reuse bool `json:"reuse,omitempty"`
	// Workers is zero for a run on one machine.
	Workers Workers `json:"workers,omitzero"`
	// NoWait stops the launch where it would wait for a quota, the network or a person.
	NoWait bool `json:"noWait,omitempty"`
	// ThisBranch goes on with the git branch that the workspace is on now, although someone has switched to it.
	ThisBranch bool `json:"thisBranch,omitempty"`

	// Access is the most that agents get. When launching, empty means as before, or else the workspace.
	Access facade.Access `json:"access,omitempty"`
	// Confirm has agents ask before each write or command. When launching, nil means as before.
	Confirm *bool `json:"confirm,omitempty"`
	// ApprovalTimeout is how long the run waits for an approval. Zero means DefaultApprovalTimeout. Like the
	// fields after it, it is not inherited by the next launch.
	ApprovalTimeout time.Duration `json:"approvalTimeout,omitempty"`
	// WarnCost is the projected cost, in US dollars, past which a run with no limit on spend warns. Zero means never.
	WarnCost float64 `json:"warnCost,omitempty"`
	// Commands says which of the script's commands may run, and which are confined.
	Commands CommandRules `json:"commands,omitzero"`
	// Plugins holds those that the run or goal began with.
	Plugins []Plugin `json:"plugins,omitempty"`
	// Gateways names the providers that a variable has moved to a gateway.
	Gateways []string `json:"gateways,omitempty"`
	// Cautions tell people where confinement does not hold, and where requests go to an unusual address.
	Cautions []string `json:"cautions,omitempty"`
}

// A Plugin is one version of a plugin.
type Plugin struct {
	// Name is the plugin's.
	Name string `json:"name"`
	// Digest is that of all its files, and names their copy in the state folder.
	Digest string `json:"digest"`
	// Scope is "user" or "project" for one that is installed, and "folder" for the one that the script lies in.
	Scope string `json:"scope"`
}

// Confirms reports whether Confirm is set and true.
func (l Launch) Confirms() bool { return l.Confirm != nil && *l.Confirm }

// Workers says how a run reaches the machines that serve it. It holds no secret.
type Workers struct {
	// Temporal is the address of the Temporal server that hands out the tasks.
	Temporal string `json:"temporal,omitempty"`
	// Queue is the name of the task queue that the workers listen on.
	Queue string `json:"queue,omitempty"`
	// Store is the address of the git remote through which files and progress travel.
	Store string `json:"store,omitempty"`
}

// A Budget is the most that a run may use, over all its launches. A field that is zero sets no limit.
type Budget struct {
	// Asks counts the asks that are started, and their subagents.
	Asks int `json:"asks,omitempty"`
	// Tokens counts input and output.
	Tokens int64 `json:"tokens,omitempty"`
	// CostUSD is in US dollars, at the models' known prices.
	CostUSD float64 `json:"costUsd,omitempty"`
	// Time counts while a process runs the run, and the machine is awake.
	Time time.Duration `json:"time,omitempty"`
}

// Or returns b, with each limit that is zero taken from other.
func (b Budget) Or(other Budget) Budget {
	return Budget{
		Asks:    cmp.Or(b.Asks, other.Asks),
		Tokens:  cmp.Or(b.Tokens, other.Tokens),
		CostUSD: cmp.Or(b.CostUSD, other.CostUSD),
		Time:    cmp.Or(b.Time, other.Time),
	}
}
