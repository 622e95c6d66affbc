package journal

import (
	"cmp"
	"encoding/json"

	"github.com/glmflow/glmflow/facade"
)

// A Header is what stays the same through all of a run's launches.
type Header struct {
	// Name is the run's label for people.
	Name string `json:"name"`
	// Workflow is the same for all runs of one script, whatever its edits: the path of its file in the workspace,
	// or else its name. Older runs lack it.
	Workflow string `json:"workflow,omitempty"`
	// Workspace is the absolute path of the folder that the run works in.
	Workspace string `json:"workspace"`
	// Checkout is the folder that it works in instead, if it is a goal's. Empty means the Workspace itself.
	Checkout string `json:"checkout,omitempty"`
	// Program is the hash of the blob that holds the compiled script, for Journal.Program.
	Program string `json:"program"`
	// ScriptHash is that program's own Hash.
	ScriptHash string `json:"scriptHash"`
	// Args is the JSON that the script sees as args. Nil means none.
	Args json.RawMessage `json:"args,omitempty"`
	// SearchPath is the PATH of the first launch, so that later launches find the same programs.
	SearchPath string `json:"searchPath,omitempty"`
	// Goal is the id of the goal that the run does a round's work or judging for. Empty means none.
	Goal string `json:"goal,omitempty"`
	// Conversations holds, by role name, the id of the turn that the role goes on from. A role that is not in
	// it starts a new conversation.
	Conversations map[string]string `json:"conversations,omitempty"`
	// States holds, in the same way, the files that an isolated role's checkout starts with.
	States map[string]string `json:"states,omitempty"`
	// Start is equal for runs that were started in the same way, so that Journal.RunningTwin finds a
	// duplicate.
	Start string `json:"start,omitempty"`
	// Roles holds the roles that are defined in files and that the script may name, as they were at the start.
	Roles map[string]facade.Persona `json:"roles,omitempty"`
	// Aliases lists the short names for models that the user's settings had. Only a script in Claude Code's
	// dialect needs them.
	Aliases []string `json:"aliases,omitempty"`
	// MaxTokens is the first launch's limit on tokens, which such a script sees as budget.total. Zero means
	// none.
	MaxTokens int64 `json:"maxTokens,omitempty"`
	// Untrusted says that the script came from a model, so that its commands are confined.
	Untrusted bool `json:"untrusted,omitempty"`
	// Unconfined lists the commands that such a script asks to have freed from confinement. It grants nothing
	// by itself; a launch's CommandRules do.
	Unconfined []string `json:"unconfined,omitempty"`
	// NoProject says that the settings and instructions which the workspace supplies are to be ignored. It is
	// kept so that whoever resumes the run can do the same.
	NoProject bool `json:"noProject,omitempty"`
	// Memory is the hash of the blob that holds the project's notes at the start, as a facade.Memory. Empty means
	// that the run has none, and writes none.
	Memory string `json:"memory,omitempty"`
	// ScriptPath is the script's file, relative to the workspace. Empty means that it has none there.
	ScriptPath string `json:"scriptPath,omitempty"`

	// ResumedFrom is the run that this one retries or amends. Empty means that it is no successor.
	ResumedFrom string `json:"resumedFrom,omitempty"`
	// Follows is the run just before this one in the chain of a run and its successors. It differs from
	// ResumedFrom if that run had a successor already.
	Follows string `json:"follows,omitempty"`
	// Rerun names the phases, sites and nodes that run again although earlier work could be reused.
	Rerun []string `json:"rerun,omitempty"`
	// Rewind is set if the run goes back into an ask of the one that it follows.
	Rewind *Rewind `json:"rewind,omitempty"`
}

// Folder returns the one that the run's files are in.
func (h *Header) Folder() string { return cmp.Or(h.Checkout, h.Workspace) }
