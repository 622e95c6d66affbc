package facade

import "slices"

// Op names what a call asks for.
type Op string

// The calls that a script can make. [Operations] has what is known of each.
const (
	OpAgent           Op = "agent"
	OpFork            Op = "fork"
	OpAsk             Op = "ask"
	OpLog             Op = "log"
	OpPhase           Op = "phase"
	OpReport          Op = "report"
	OpHole            Op = "hole"
	OpHuman           Op = "human"
	OpWorkflow        Op = "workflow"
	OpSleep           Op = "sleep"
	OpGlob            Op = "glob"
	OpRead            Op = "read"
	OpGrep            Op = "grep"
	OpGitChangedFiles Op = "git-changed-files"
	OpGitDiff         Op = "git-diff"
	OpGitStatus       Op = "git-status"
	OpGitLog          Op = "git-log"
	OpRun             Op = "run"
	OpDiff            Op = "diff"
	OpMerge           Op = "merge"
	OpSync            Op = "sync"
	OpBranch          Op = "branch"
	OpMemoryGet       Op = "memory-get"
	OpMemorySet       Op = "memory-set"
	OpFile            Op = "artifact-file"
	OpMarkdown        Op = "artifact-markdown"
	OpChart           Op = "artifact-chart"
	OpTable           Op = "artifact-table"
	OpMetrics         Op = "artifact-metrics"
	OpBoard           Op = "artifact-board"
)

// An Operation is what the engine's stages know of an [Op]. The checker takes its names and the ids
// of its sites from here, the runtime its function, and the loop its queue and its rule for reuse.
type Operation struct {
	// Op is the operation that this describes.
	Op Op
	// Names are what facade.d.ts calls it: a global function such as "sleep", a method of a global
	// object such as "files.read", or a method of a role such as "Agent.ask".
	Names []string
	// SitePrefix starts the ids of its sites, as "ask" does in "ask#2". Journals hold those ids, so
	// it never changes. Empty means that its sites are not numbered.
	SitePrefix string
	// Effect says what a call does, and so how it is queued, journaled and rehearsed.
	Effect Effect
	// Depends says which changes to the workspace keep a later run from reusing a call's outcome.
	Depends Dependence
	// Result is the JSON Schema that a test case's value for a call must fit, unless the script
	// names a type. Empty means that a case gives it none.
	Result string
	// Placeholder is the JSON value that a rehearsal gives a call. Empty means that it has no fixed one.
	Placeholder string
}

// An Effect is the kind of thing that a call does.
type Effect int

// The effects of calls.
const (
	// Directs is for a call that the script's own process carries out, or waits for: it runs another workflow.
	Directs Effect = iota
	// Notes is for a call that is only written to the journal. The script does not wait for it.
	Notes
	// Declares is for a preset: an artifact that reports fill. The script does not wait for it.
	Declares
	// Reads is for a call that changes nothing, and is free to make again.
	Reads
	// Acts is for a call that costs money or changes the world. Its start is journaled before it runs.
	Acts
	// Waits is for a call that waits for a person or for the clock.
	Waits
	// Publishes is for a call that adds a version of an artifact.
	Publishes
	// Keeps is for a call that stores a value for later runs. Making it again does no harm.
	Keeps
)

// A Dependence names the files that an outcome depends on, besides those that its [Footprint] lists.
type Dependence int

// What an outcome can depend on.
const (
	// OnNothingElse is for a call whose footprint is all that is known of it.
	OnNothingElse Dependence = iota
	// OnPattern is for a call that depends on the files that match its footprint's Pattern.
	OnPattern
	// OnAllFiles is for a call that may depend on any file, and on git's HEAD.
	OnAllFiles
	// OnAllFilesAndRefs adds git's other refs and its index to that.
	OnAllFilesAndRefs
	// OnHead is for a call that depends only on git's HEAD.
	OnHead
)

const (
	anySchema     = `{}`
	textSchema    = `{"type": "string"}`
	textsSchema   = `{"type": "array", "items": {"type": "string"}}`
	objectSchema  = `{"type": "object"}`
	objectsSchema = `{"type": "array", "items": {"type": "object"}}`
	commandSchema = `{"type": "object", "properties":
		{"exitCode": {"type": "number"}, "stdout": {"type": "string"}, "stderr": {"type": "string"}}}`
)

// operations is never changed. Its order is that in which a script finds an object's methods.
var operations = []Operation{
	{Op: OpAgent, Names: []string{"agent"}, SitePrefix: "actor", Effect: Notes},
	{Op: OpLog, Names: []string{"log"}, Effect: Notes},
	{Op: OpPhase, Names: []string{"phase"}, Effect: Notes},
	{Op: OpReport, Names: []string{"report"}, SitePrefix: "report", Effect: Notes},
	{Op: OpWorkflow, Names: []string{"workflow"}, SitePrefix: "workflow", Effect: Directs},
	{Op: OpHole, Names: []string{"hole"}, Effect: Waits},
	{Op: OpSleep, Names: []string{"sleep"}, SitePrefix: "sleep", Effect: Waits},

	{Op: OpGlob, Names: []string{"files.glob"}, SitePrefix: "world-read",
		Effect: Reads, Depends: OnPattern, Result: textsSchema},
	{Op: OpRead, Names: []string{"files.read"}, SitePrefix: "world-read",
		Effect: Reads, Result: textSchema},
	{Op: OpGrep, Names: []string{"files.grep"}, SitePrefix: "world-read",
		Effect: Reads, Depends: OnPattern, Result: objectsSchema},
	{Op: OpGitChangedFiles, Names: []string{"git.changedFiles"}, SitePrefix: "world-read",
		Effect: Reads, Depends: OnAllFilesAndRefs, Result: textsSchema},
	{Op: OpGitDiff, Names: []string{"git.diff"}, SitePrefix: "world-read",
		Effect: Reads, Depends: OnAllFilesAndRefs, Result: textSchema},
	{Op: OpGitStatus, Names: []string{"git.status"}, SitePrefix: "world-read",
		Effect: Reads, Depends: OnAllFilesAndRefs, Result: objectSchema},
	{Op: OpGitLog, Names: []string{"git.log"}, SitePrefix: "world-read",
		Effect: Reads, Depends: OnHead, Result: objectsSchema},

	{Op: OpHuman, Names: []string{"human.ask"}, SitePrefix: "human",
		Effect: Waits, Depends: OnAllFiles, Result: textSchema},
	{Op: OpAsk, Names: []string{"Agent.ask"}, SitePrefix: "ask",
		Effect: Acts, Result: textSchema},
	{Op: OpRun, Names: []string{"Agent.run", "world.run"}, SitePrefix: "world-read",
		Effect: Acts, Depends: OnAllFiles, Result: commandSchema,
		Placeholder: `{"exitCode":0,"stdout":"","stderr":""}`},
	{Op: OpDiff, Names: []string{"Agent.diff"}, SitePrefix: "diff",
		Effect: Reads, Result: textSchema, Placeholder: `"placeholder diff"`},
	{Op: OpMerge, Names: []string{"Agent.merge"}, SitePrefix: "merge",
		Effect: Acts, Result: objectSchema, Placeholder: `{"merged":true,"files":[],"conflicts":[]}`},
	{Op: OpSync, Names: []string{"Agent.sync"}, SitePrefix: "sync",
		Effect: Acts, Depends: OnAllFiles, Result: objectSchema, Placeholder: `{"conflicts":[]}`},
	{Op: OpBranch, Names: []string{"Agent.branch"}, SitePrefix: "branch",
		Effect: Acts, Result: textSchema, Placeholder: `"placeholder-branch"`},
	{Op: OpFork, Names: []string{"Agent.fork"}, SitePrefix: "fork", Effect: Notes},

	{Op: OpMemoryGet, Names: []string{"memory.get"}, SitePrefix: "memory", Effect: Reads, Result: anySchema},
	{Op: OpMemorySet, Names: []string{"memory.set"}, SitePrefix: "memory", Effect: Keeps},

	{Op: OpFile, Names: []string{"artifact.file"}, SitePrefix: "artifact", Effect: Publishes, Result: textSchema},
	{Op: OpMarkdown, Names: []string{"artifact.markdown"}, SitePrefix: "artifact", Effect: Publishes},
	{Op: OpChart, Names: []string{"artifact.chart"}, SitePrefix: "artifact", Effect: Declares},
	{Op: OpTable, Names: []string{"artifact.table"}, SitePrefix: "artifact", Effect: Declares},
	{Op: OpMetrics, Names: []string{"artifact.metrics"}, SitePrefix: "artifact", Effect: Declares},
	{Op: OpBoard, Names: []string{"artifact.board"}, SitePrefix: "artifact", Effect: Declares},
}

// Operations returns all that there are. Do not change their Names.
func Operations() []Operation { return slices.Clone(operations) }

// Operation returns what is known of op. For one that is unknown, that is the zero value.
func (op Op) Operation() Operation {
	for i := range operations {
		if operations[i].Op == op {
			return operations[i]
		}
	}
	return Operation{}
}

// Effect returns that of the operation.
func (op Op) Effect() Effect { return op.Operation().Effect }

// IsPreset reports whether op declares an artifact that reports fill.
func (op Op) IsPreset() bool { return op.Effect() == Declares }

// IsAwaited reports whether the script gets a promise for op, and so waits for an Outcome.
func (op Op) IsAwaited() bool {
	effect := op.Effect()
	return effect != Notes && effect != Declares
}

// OpensRole reports whether op gives the script a new role.
func (op Op) OpensRole() bool { return op == OpAgent || op == OpFork }

// NeedsCheckout reports whether op is only for a role with a checkout of its own.
func (op Op) NeedsCheckout() bool {
	return op == OpDiff || op == OpMerge || op == OpSync || op == OpBranch
}
