package facade

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// The globals through which a Program's code talks to the runtime.
const (
	// MainHook takes the script as an async function. The code calls it once.
	MainHook = "__glmflow_main"
	// SiteHook wraps the arguments of each facade call that has a site, as in
	// files.read(...__glmflow_site("world-read#1", path)). It notes the site for the call that
	// follows at once, and returns the other arguments as an array.
	SiteHook = "__glmflow_site"
)

// A Program is a script that passed the check, ready to run. A run stores it whole.
type Program struct {
	// Name is the file's name in messages.
	Name string `json:"name"`
	// Source is the whole file as UTF-8 with LF line ends. Every line and column refers to it.
	Source string `json:"source"`
	// Hash is the SHA-256 of Source, in hex. With children it depends on theirs too.
	Hash string `json:"hash"`
	// Code is JavaScript for the runtime.
	Code string `json:"code"`
	// SourceMap leads from Code back to Source.
	SourceMap string `json:"sourceMap"`
	// Plan is what the check could tell of the script, and of the workflows that it runs.
	Plan Plan `json:"plan"`
	// Children holds by name the workflows that it runs, directly or not. Their plans are their own alone.
	Children map[string]*Program `json:"children,omitempty"`
	// Unusable says, by name, why a workflow that a script in Claude Code's dialect names cannot be run.
	// Its call throws.
	Unusable map[string]string `json:"unusable,omitempty"`
	// Reached lists the Children whose names a run has computed, in the order in which it came to them.
	Reached []Reached `json:"reached,omitempty"`
	// Plugins holds the folders of the plugins that it and its children lie in, but for those that are installed.
	Plugins []string `json:"plugins,omitempty"`
	// Plugin is the name of the one that the script itself lies in, installed or not. Empty means none.
	Plugin string `json:"plugin,omitempty"`
	// Warnings point at what is likely a mistake, but does not keep the script from running.
	Warnings []Diagnostic `json:"warnings,omitempty"`
	// BuiltIns is the edition of JavaScript's built-ins that it runs with. A correction of one makes a new
	// edition, so that a stored run replays as it began. Zero is the first.
	BuiltIns int `json:"builtIns,omitempty"`
}

// A Reached is a workflow that has joined a program during a run.
type Reached struct {
	// Site is the id of the call that first computed its name.
	Site string `json:"site"`
	// Name is its key in Children.
	Name string `json:"name"`
}

// ChildPrefix returns what the ids of a child's sites start with in the plan that covers it.
func ChildPrefix(name string) string {
	return strings.ReplaceAll(url.PathEscape(name), "@", "%40") + "/"
}

// HasClaude reports whether the script, or a child, is in Claude Code's dialect.
func (p *Program) HasClaude() bool {
	return slices.ContainsFunc(p.Plan.Sites, func(site Site) bool { return site.Dialect == DialectClaude })
}

// HasOpenHole reports whether the script has a hole with no body.
func (p *Program) HasOpenHole() bool {
	return slices.ContainsFunc(p.Plan.Sites, func(site Site) bool { return site.Op == OpHole && !site.Filled })
}

// ComputesChildren reports whether the script, or a child, runs a workflow whose name only a run can tell.
func (p *Program) ComputesChildren() bool {
	return slices.ContainsFunc(p.Plan.Sites, func(site Site) bool { return site.Computed })
}

// Asks reports whether the script, or a child, has a site that asks an agent.
func (p *Program) Asks() bool {
	return slices.ContainsFunc(p.Plan.Sites, func(site Site) bool { return site.Op == OpAsk })
}

// Site returns the site with the given id, or that of a node, or nil. A workflow whose name is computed may have
// joined the run since this program was read. For its nodes, Site returns a call that computes a name.
func (p *Program) Site(id string) *Site {
	id, _, _ = strings.Cut(id, "@")
	for i := range p.Plan.Sites {
		if p.Plan.Sites[i].ID == id {
			return &p.Plan.Sites[i]
		}
	}
	isComputed := func(site Site) bool { return site.Computed }
	if i := slices.IndexFunc(p.Plan.Sites, isComputed); i >= 0 && strings.Contains(id, "/") {
		return &p.Plan.Sites[i]
	}
	return nil
}

// DialectClaude is the Plan.Dialect of Claude Code's scripts. Their asks carry a schema as their second argument.
const DialectClaude = "claude"

// A Plan is what the analyzer can tell of a script without running it. Lists are in source
// order, without repeats.
type Plan struct {
	// Dialect is DialectClaude, or empty.
	Dialect string `json:"dialect,omitempty"`
	// Commands holds the programs that the script runs.
	Commands []string `json:"commands"`
	// Roles holds the literal names, and the text of names that are templates.
	Roles []string `json:"roles"`
	// Phases holds the names that it gives to phase().
	Phases []string `json:"phases"`
	// Models holds every model that the script names.
	Models []string `json:"models"`
	// Preferred holds the models that a script in Claude Code's dialect names, instead of Models. The run's
	// model replaces one that has no provider and is no alias.
	Preferred []string `json:"preferred,omitempty"`
	// Definitions holds the names of the roles from files that personas start from.
	Definitions []string `json:"definitions,omitempty"`
	// AgentTypes holds the roles that a script in Claude Code's dialect names, instead of Definitions. One
	// that no file defines fails its ask.
	AgentTypes []string `json:"agentTypes,omitempty"`
	// Isolates says that a persona may ask for a checkout of its own.
	Isolates bool `json:"isolates,omitempty"`
	// IgnoresArgs says that a script in Claude Code's dialect never reads args.
	IgnoresArgs bool `json:"ignoresArgs,omitempty"`
	// Artifacts holds those that it may publish.
	Artifacts []PlannedArtifact `json:"artifacts"`
	// Sites holds its calls of the facade.
	Sites []Site `json:"sites"`
	// Edges says which sites use the results of others.
	Edges []Edge `json:"edges"`
}

// A PlannedArtifact is an artifact that the script may publish.
type PlannedArtifact struct {
	// ID is the name that the script gives it.
	ID string `json:"id"`
	// Kind is file, markdown, chart, table, metrics or board.
	Kind string `json:"kind"`
}

// A Site is one facade call in the script's text.
type Site struct {
	// ID counts from 1 for each kind, in the order of the syntax tree: "ask#2", "actor#1",
	// "world-read#3", "report#1", "artifact#1". Sites in a hole's body start with its id.
	ID string `json:"id"`
	// Op is what its calls ask for.
	Op Op `json:"op"`
	// Line is its place in the Source, from 1.
	Line int `json:"line"`
	// Column counts from 1 in that line.
	Column int `json:"column"`
	// Label is a short text for people: the role, command, path, or id, as the code gives it.
	Label string `json:"label,omitempty"`
	// Phase is the phase that the text puts the site in. Empty means that only a run can tell.
	Phase string `json:"phase,omitempty"`
	// Spare marks a site that is not in the text. It takes the calls that the check cannot see, if there are
	// any.
	Spare bool `json:"spare,omitempty"`
	// Repeats says that the site is in a loop or a fan-out.
	Repeats bool `json:"repeats,omitempty"`
	// Roles are, for an ask, the agent sites that it is known to go to.
	Roles []string `json:"roles,omitempty"`
	// Place says where its calls are carried out in a run with workers.
	Place Place `json:"place,omitempty"`
	// Schema is the JSON Schema of a typed ask's result, or a person's answer. Nil means that the result is text.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Dialect is that of the site's script. It is set on a role, an ask, a timer or an OpWorkflow.
	Dialect string `json:"dialect,omitempty"`
	// Child is the name of the workflow that an OpWorkflow runs.
	Child string `json:"child,omitempty"`
	// Computed says that only a run can tell that name. Each call is then a node, which loads the workflow.
	Computed bool `json:"computed,omitempty"`
	// Type is the text of the type argument of a hole, or of a typed question to a person.
	Type string `json:"type,omitempty"`
	// Filled says that a hole has a body.
	Filled bool `json:"filled,omitempty"`
	// ArgumentsEnd is the offset in the program's Source, in bytes, at which a hole's last argument ends.
	ArgumentsEnd int `json:"argumentsEnd,omitempty"`
}

// An Edge says that the result of one site flows into the arguments of another.
type Edge struct {
	// From is the id of the site that gives the result.
	From string `json:"from"`
	// To is the id of the site that uses it.
	To string `json:"to"`
}
