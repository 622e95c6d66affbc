package mcp

import (
	"cmp"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/journal"
)

// The structs here hold the parameters that several tools share. An input struct embeds them. A model
// pays for each description once for every such tool, so they are short. Codex hides a range from its
// model, so a description gives any bound that a model could run into.

// The defaults, which the descriptions below repeat.
const (
	defaultWaitSeconds = 20
	defaultMaxChars    = 8000
)

type runParam struct {
	// RunID names the run that the call is about.
	RunID string `json:"run_id" jsonschema:"Its id, or a unique start"`
}

type goalParam struct {
	// GoalID names the goal that the call is about.
	GoalID string `json:"goal_id" jsonschema:"Its id, or a unique start"`
}

type cwdParam struct {
	// Cwd is absolute, or relative to the default folder. Empty means that folder.
	Cwd string `json:"cwd,omitempty" jsonschema:"The workspace, if not the server's"`
}

type maxCharsParam struct {
	// MaxChars counts characters, not bytes. Zero means defaultMaxChars.
	MaxChars int `json:"max_chars,omitempty" range:"1,500000" jsonschema:"Cuts long values. Default 8000"`
}

func (p maxCharsParam) maxChars() int { return cmp.Or(p.MaxChars, defaultMaxChars) }

// waitParam is for tools that wait unless they are told not to.
type waitParam struct {
	// WaitSeconds is nil for defaultWaitSeconds. Zero means not to wait.
	WaitSeconds *float64 `json:"wait_seconds,omitempty" range:"0,600" jsonschema:"For its end or a question. Default 20, at most 600"`
}

func (p waitParam) patience() time.Duration {
	if p.WaitSeconds == nil {
		return defaultWaitSeconds * time.Second
	}
	return seconds(*p.WaitSeconds)
}

// optionalWaitParam is for tools that reply at once unless they are told to wait.
type optionalWaitParam struct {
	// WaitSeconds that is zero means not to wait.
	WaitSeconds float64 `json:"wait_seconds,omitempty" range:"0,600" jsonschema:"For its end or a question. Default 0, at most 600"`
}

func (p optionalWaitParam) patience() time.Duration { return seconds(p.WaitSeconds) }

type concurrencyParam struct {
	// MaxConcurrency is rounded down. Zero keeps that of the last launch, or else of the settings.
	MaxConcurrency float64 `json:"max_concurrency,omitempty" range:"1,1e6" jsonschema:"Asks at once"`
}

func (p concurrencyParam) concurrency() int { return int(p.MaxConcurrency) }

// budgetParams are the limits of a run or a goal. One that is zero stays as it was at the last
// launch, or else is what app.App.UnderCeiling makes it.
type budgetParams struct {
	// MaxAsks counts subagents too.
	MaxAsks int `json:"max_asks,omitempty" range:"1,1e9" jsonschema:"In all. Default 1000"`
	// MaxTokens counts input and output.
	MaxTokens int64 `json:"max_tokens,omitempty" range:"1,1e15" jsonschema:"To spend in all"`
	// MaxCost needs a known price for each model.
	MaxCost float64 `json:"max_cost,omitempty" range:"1e-6,1e9" jsonschema:"US dollars in all"`
	// TimeoutSeconds does not count the time for which the run is stopped.
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty" range:"0.001,1e9" jsonschema:"Stop after this much active time"`
}

func (p budgetParams) budget() journal.Budget {
	return journal.Budget{Asks: p.MaxAsks, Tokens: p.MaxTokens, CostUSD: p.MaxCost, Time: seconds(p.TimeoutSeconds)}
}

type rerunParam struct {
	// Rerun makes a successor unless it is nil. An empty list is decoded as nil.
	Rerun []string `json:"rerun,omitempty" jsonschema:"Phases, sites or nodes to run again, and not reuse"`
}

type unconfinedParam struct {
	// Unconfined is only a request. Nil means that all commands stay confined.
	Unconfined []string `json:"unconfined,omitempty" jsonschema:"Commands that cannot work confined. Your user must approve them"`
}

type accessParam struct {
	// Access is empty for the usual one, which the settings give.
	Access access `json:"access,omitempty" jsonschema:"Give read-only to forbid changes. Only your user can widen it"`
}

// access is a facade.Access that a model may name.
type access string

func (access) choices() []string {
	return []string{string(facade.AccessReadOnly), string(facade.AccessWorkspace)}
}

// scope says where a saved workflow is kept.
type scope string

func (scope) choices() []string { return []string{saved.Project, saved.Global} }

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
