package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace"
)

// A trial is one real ask: the model reads a file with a tool, and submits what it holds as a typed result.
const (
	trialFile   = "ticket.txt"
	trialPrompt = "Read the file " + trialFile + " with read_file. Then submit the ticket's number and its colour."
	trialSchema = `{"type":"object",` +
		`"properties":{"number":{"type":"number"},"colour":{"enum":["red","green","blue"]}},` +
		`"required":["number","colour"],"additionalProperties":false}`

	// A trial needs two turns. The limits leave room for mistakes and for thinking, and bound its cost.
	trialTurns       = 5
	trialReplyTokens = 4000
	trialTimeout     = 10 * time.Minute
	// trialRetryTimeout is short, because a person is waiting.
	trialRetryTimeout = 10 * time.Second
	// These are the usual sizes of one of its requests and replies.
	usualTrialInput, usualTrialOutput = 700, 150
)

// trialClient returns a client whose replies are limited, and that gives up soon.
func (e *examination) trialClient() *llm.Client {
	settings := e.settings
	settings.Providers = slices.Clone(settings.Providers)
	for i := range settings.Providers {
		p := &settings.Providers[i]
		if p.MaxTokens == 0 || p.MaxTokens > trialReplyTokens {
			p.MaxTokens = trialReplyTokens
		}
		if p.RetryTimeout == 0 || p.RetryTimeout > trialRetryTimeout {
			p.RetryTimeout = trialRetryTimeout
		}
	}
	return llm.New(llm.Options{Settings: settings, Version: e.env.Version})
}

// trialModels returns the names of the models to try: those asked for, or else all that the settings name.
func (e *examination) trialModels() []string {
	if e.opts.Models != nil {
		return e.opts.Models
	}
	var names []string
	for _, model := range e.env.Models.Named() {
		names = append(names, model.String())
	}
	return names
}

// trialCosts says what the trials will cost, in a line for each model. It is empty if there are none.
func (e *examination) trialCosts() string {
	var lines []string
	for _, name := range e.trialModels() {
		model, err := e.env.Models.Resolve(name)
		if agent, _ := model.Agent(); err != nil || agent != "" {
			continue
		}
		usual := model.Priced(facade.Usage{InputTokens: 2 * usualTrialInput, OutputTokens: 2 * usualTrialOutput})
		// Each request holds all the replies before it.
		const mostInput = trialTurns*usualTrialInput + trialTurns*(trialTurns-1)/2*trialReplyTokens
		most := model.Priced(facade.Usage{InputTokens: mostInput, OutputTokens: trialTurns * trialReplyTokens})
		switch {
		case usual.Unpriced:
			lines = append(lines,
				fmt.Sprintf("  %s: about %d tokens, at a price that is not known",
					model, usual.InputTokens+usual.OutputTokens))
		case most.CostUSD == 0:
			lines = append(lines, fmt.Sprintf("  %s: free", model))
		default:
			lines = append(lines,
				fmt.Sprintf("  %s: about $%.4f, and up to $%.2f if it uses all its turns",
					model, usual.CostUSD, max(most.CostUSD, 0.01)))
		}
	}
	if lines == nil {
		return ""
	}
	return fmt.Sprintf("Each model gets one ask of 2 turns, and of %d at most. That costs:\n%s",
		trialTurns, strings.Join(lines, "\n"))
}

func (e *examination) checkAsks(ctx context.Context) []view.Finding {
	names := e.trialModels()
	switch {
	case !e.opts.Ask && names == nil:
		return nil
	case !e.opts.Ask:
		return []view.Finding{
			skipped("no model was given a real ask; glmflow doctor --ask does that, and says first what it costs"),
		}
	case names == nil:
		return []view.Finding{
			problem("no setting names a model to try", "Name one: glmflow doctor --ask --model provider/id"),
		}
	}
	client := e.trialClient()
	defer client.Close()
	return inParallel(names, func(name string) []view.Finding { return about(name, e.tryAsk(ctx, client, name)...) })
}

// tryAsk runs the built-in agent itself, so that it meets all that a run's asks would.
func (e *examination) tryAsk(ctx context.Context, client *llm.Client, name string) []view.Finding {
	model, err := client.Resolve(name)
	if err != nil {
		return []view.Finding{withItsFix(err.Error())}
	}
	if installed, _ := model.Agent(); installed != "" {
		return []view.Finding{skipped("it is an installed coding agent")}
	}
	number := 1000 + rand.N(9000)
	ws, err := trialWorkspace(number)
	if err != nil {
		return []view.Finding{problem(err.Error(), "Check that the temporary folder can be written to.")}
	}
	defer func() { _ = os.RemoveAll(ws.Root()) }()

	var used facade.Usage
	var findings []view.Finding
	turns := 0
	record := func(_ context.Context, progress facade.Progress) error {
		used = used.Add(progress.Usage)
		for _, turn := range progress.Turns {
			if turn.Speaker == facade.SpeakerModel {
				turns++
			}
		}
		if progress.Notice != "" && len(findings) < trialTurns {
			findings = append(findings, fine("on the way: %s", progress.Notice))
		}
		if progress.Wait != nil {
			return errors.New(progress.Wait.Message + "\nTry again later.")
		}
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	ask := facade.Ask{
		Model: name, Instructions: trialPrompt, Schema: json.RawMessage(trialSchema),
		Tools: []string{"read_file"}, Fallback: []string{facade.NoFallback},
	}
	outcome, err := agent.Ask(ctx, agent.Options{
		Models:    client,
		Workspace: ws,
		MaxTurns:  trialTurns,
		ReadOnly:  true,
	}, ask, record)

	const unfit = "Use a model that can call tools. On your own server, check its chat template and its tool parser."
	var result struct{ Number float64 }
	switch {
	case err != nil && ctx.Err() != nil:
		return []view.Finding{
			problem("the ask did not end in "+trialTimeout.String(), "Check that the server is not overloaded."),
		}
	case err != nil:
		cause, advice, _ := strings.Cut(err.Error(), "\n")
		return []view.Finding{problem(cause, advice)}
	case outcome.Failure != nil:
		return []view.Finding{problem("the ask failed: "+outcome.Failure.Message, unfit)}
	case json.Unmarshal(outcome.Value, &result) != nil || result.Number != float64(number):
		return []view.Finding{
			problem(fmt.Sprintf("it submitted %s, and the file holds the number %d", outcome.Value, number), unfit),
		}
	}
	return append(findings,
		fine("it called a tool and gave a typed result, in %d turns%s", turns, view.UsageText(used)))
}

// trialWorkspace makes a folder with one file, so that nothing of the user's is sent.
func trialWorkspace(number int) (*workspace.Workspace, error) {
	folder, err := os.MkdirTemp("", "glmflow-doctor-")
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(folder, trialFile), fmt.Appendf(nil, "number: %d\ncolour: green\n", number),
		0o600); err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	return workspace.Open(folder, nil)
}
