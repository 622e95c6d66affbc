package app

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

const (
	maxSnippetLogs       = 100
	maxSnippetLogBytes   = 2048
	maxSnippetValueBytes = 256 << 10
)

// A Snippet is a script with no agents and no outputs, which is run once and not kept.
type Snippet struct {
	// Script is its text.
	Script Script
	// Timeout is how long it may run.
	Timeout time.Duration
}

// A SnippetResult is how a snippet went.
type SnippetResult struct {
	// Value is nil if it failed or returned nothing.
	Value json.RawMessage `json:",omitempty"`
	// Failure says why it did not complete.
	Failure *facade.Failure
	// Logs holds the first lines that it logged.
	Logs []string
	// Took is its time, with the check.
	Took time.Duration
}

// Eval runs a snippet against the real workspace. It does so in another process, so that
// its calls and their outcomes do not weigh on this one.
func (a *App) Eval(ctx context.Context, snippet Snippet) (*SnippetResult, error) {
	const grace = 2 * time.Second
	limited, cancel := context.WithTimeout(ctx, snippet.Timeout+grace)
	defer cancel()
	start := time.Now()
	reply, err := a.delegate(limited, job{Snippet: &snippet}, attachedCommand)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return &SnippetResult{Failure: snippet.timedOut(), Took: time.Since(start)}, nil
	}
	return reply.Snippet, err
}

func (s Snippet) timedOut() *facade.Failure {
	return facade.Failf(facade.Interrupted,
		"the snippet ran out of time after %s; raise timeoutMs, or start it as a workflow", s.Timeout)
}

// evalHere is the other side of Eval. It stops early if caller closes, as it does when that process dies.
func (a *App) evalHere(ctx context.Context, snippet Snippet, caller io.Reader) (*SnippetResult, error) {
	start := time.Now()
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	go func() { // It may last as long as the process, which ends with the snippet.
		_, _ = io.Copy(io.Discard, caller)
		abandon()
	}()
	program, err := a.env.Check(ctx, snippet.Script, workflow.CheckOptions{Snippet: true})
	if err != nil {
		return nil, err
	}
	prepared, err := a.env.Prepare(ctx, prepare.Request{
		Purpose: prepare.ForSnippet,
		Input:   workflow.Input{Program: program, Untrusted: true},
		Launch:  journal.Launch{NoWait: true},
	})
	if err != nil {
		return nil, err
	}
	executor := a.env.NewExecutor()
	defer executor.EndBackground()
	result := &SnippetResult{}
	prepared.Options.Executor = executor
	prepared.Options.Observe = func(event journal.Event) {
		if event.Kind == journal.Logged && len(result.Logs) < maxSnippetLogs {
			result.Logs = append(result.Logs, event.Text[:min(len(event.Text), maxSnippetLogBytes)])
		}
	}

	timedOut := &facade.Stop{Reason: facade.StopInterrupted, Message: snippet.timedOut().Message}
	ctx, cancel := context.WithTimeoutCause(ctx, snippet.Timeout, timedOut)
	defer cancel()
	run, err := runUnrecorded(ctx, prepared)
	if run.ID != "" {
		executor.Release(context.WithoutCancel(ctx), run.ID, true) // A snippet that was stopped is over too.
	}
	result.Value = run.Result
	result.Failure = run.Failure
	result.Took = time.Since(start)
	if len(run.Result) > maxSnippetValueBytes {
		result.Value = nil
		result.Failure = facade.Failf(facade.ArtifactTooLarge,
			"the snippet's value has %d bytes, and may have %d; return less", len(run.Result), maxSnippetValueBytes)
	}
	return result, err
}
