package goal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
)

const maxOutputBytes = 6000

// maxUpsets is how often in a launch the files may change under a judge that passes them.
const maxUpsets = 3

// confirm completes the goal, unless the files have changed while the judge looked at them.
func (p *pursuit) confirm(ctx context.Context) error {
	round := p.goal.last()
	if round.Verdict.By == "judge" {
		tampered, err := p.tampered(ctx)
		if err != nil {
			return err
		}
		changed, err := p.changedSinceEvidence(ctx, tampered)
		if err != nil {
			return err
		}
		if changed {
			p.upsets++
			if p.upsets == maxUpsets {
				return end(Paused,
					"the files changed while the judge looked, %d times; end what writes to them, "+
						"or have git ignore it", maxUpsets)
			}
			return p.gather(ctx)
		}
	}
	return end(Complete, "%s", round.Verdict.Reason)
}

// changedSinceEvidence reports whether the files differ from those that the checks last saw. tampered
// lists the protected files that differ now.
func (p *pursuit) changedSinceEvidence(ctx context.Context, tampered []string) (bool, error) {
	state, err := p.snapshots.Take(ctx)
	return len(tampered) > 0 || state != p.goal.last().Evidence.State, err
}

// gather runs the checks, and compares the protected files with their first state. If it has
// done so before in this round, what the judge has made of the same files is kept.
func (p *pursuit) gather(ctx context.Context) error {
	// They are compared before and after, as a check runs code that the worker wrote.
	before, err := p.tampered(ctx)
	if err != nil {
		return err
	}
	round := p.goal.last()
	evidence := &Evidence{}
	changed := true
	if round.Evidence != nil && (round.Verdict == nil || round.Verdict.By == "judge") {
		if changed, err = p.changedSinceEvidence(ctx, before); err != nil {
			return err
		}
	}
	if evidence.Checks, err = p.runChecks(ctx); err != nil {
		return err
	}
	p.opts.Executor.EndBackground()
	after, err := p.tampered(ctx)
	if err != nil {
		return err
	}
	all := slices.Compact(slices.Sorted(slices.Values(append(before, after...))))
	evidence.Tampered = all[:min(len(all), maxListedFiles)]
	if evidence.State, err = p.snapshots.Take(ctx); err != nil {
		return fmt.Errorf("record the workspace: %w", err)
	}

	var lines []string
	for _, check := range evidence.Checks {
		lines = append(lines, "check   "+check.String())
	}
	for _, change := range evidence.Tampered {
		lines = append(lines, "protect "+change)
	}
	entries := []entry{{Evidence: evidence}}
	if verdict := evidence.verdict(); !verdict.Passed || !p.goal.Judged() {
		entries = append(entries, entry{Verdict: verdict})
	} else {
		entries[0].StillHolds = !changed
	}
	return p.record(strings.Join(lines, "\n"), entries...)
}

// String tells in a line how the check went.
func (c Check) String() string {
	text := fmt.Sprintf("`%s` exited with %d", c.Command, c.ExitCode)
	switch {
	case c.Passed && c.Attempt > 1:
		return fmt.Sprintf("`%s` passed %d times in a row", c.Command, c.Attempt)
	case c.Passed:
		return fmt.Sprintf("`%s` passed", c.Command)
	case c.ExitCode < 0:
		text = fmt.Sprintf("`%s` did not finish", c.Command)
	}
	if c.Attempt > 1 {
		text += fmt.Sprintf(" in run %d, after passing: it is flaky", c.Attempt)
	}
	return text
}

// verdict is what the evidence alone allows.
func (e *Evidence) verdict() *Verdict {
	var failed, passed []string
	for _, check := range e.Checks {
		if check.Passed {
			passed = append(passed, check.String())
		} else {
			failed = append(failed, check.String())
		}
	}
	switch {
	case len(e.Tampered) > 0:
		reason := "protected files differ from the start: " + strings.Join(e.Tampered, ", ")
		return &Verdict{
			By: "protect", Reason: strings.Join(append([]string{reason}, failed...), "; "),
			NextAction: "Put back the protected files that were modified (M) or deleted (D) exactly as they were, " +
				"and remove those that were added (A).",
		}
	case len(failed) > 0:
		return &Verdict{
			By:         "checks",
			Reason:     strings.Join(failed, "; "),
			NextAction: "Find the cause of each failing check, and fix it.",
		}
	}
	return &Verdict{Passed: true, By: "checks", Reason: strings.Join(passed, "; ")}
}

// runChecks runs all the checks, again and again while they all pass, until that is enough.
func (p *pursuit) runChecks(ctx context.Context) (checks []Check, err error) {
	// Each round would give a flaky check a fresh chance of luck, so each flake raises the bar.
	passes := p.goal.Passes * (1 + p.goal.flakes)
	hasFailed := func(c Check) bool { return !c.Passed }
	for attempt := 1; attempt <= passes && !slices.ContainsFunc(checks, hasFailed); attempt++ {
		checks = nil
		for _, command := range p.goal.Checks {
			check, err := p.runCheck(ctx, command)
			if err != nil {
				return nil, err
			}
			check.Attempt = attempt
			checks = append(checks, check)
		}
	}
	return checks, nil
}

func (p *pursuit) runCheck(ctx context.Context, command string) (Check, error) {
	// The shell joins the two streams, so that their order is kept.
	var args []json.RawMessage
	data, err := json.Marshal([]any{"sh", []string{"-c", "exec 2>&1; " + command}, map[string]any{
		"timeoutMs": max(1, p.goal.CheckTimeout.Milliseconds()), "output": map[string]int{"tail": maxOutputBytes},
	}})
	if err = errors.Join(err, json.Unmarshal(data, &args)); err != nil {
		return Check{}, err
	}
	access := facade.AccessFull
	if p.goal.Untrusted && !slices.Contains(p.goal.launch.Commands.Allowed, command) {
		access = p.goal.launch.Access
	}
	outcome, err := p.opts.Executor.Execute(ctx, facade.Task{
		Run:       p.goal.ID,
		Workspace: p.goal.Workspace,
		Access:    access,
		Call:      facade.Call{Node: "check", Op: facade.OpRun, Args: args},
	})
	if err != nil {
		return Check{}, err
	}
	var result struct {
		ExitCode *int
		Stdout   string
	}
	if outcome.Failure != nil {
		message, _, _ := strings.Cut(outcome.Failure.Message, ";") // The rest is advice for a script.
		return Check{Command: command, ExitCode: -1, Output: message}, nil
	}
	if json.Unmarshal(outcome.Value, &result) != nil || result.ExitCode == nil {
		return Check{}, fmt.Errorf("the executor gave no exit code for the check %q", command)
	}
	return Check{
		Command:  command,
		Passed:   *result.ExitCode == 0,
		ExitCode: *result.ExitCode,
		Output:   result.Stdout,
	}, nil
}

// protectedFiles returns the digests of the files that the globs match now. At the start, a glob
// that matches none is taken for a slip.
func (p *pursuit) protectedFiles(ctx context.Context, starting bool) (map[string]string, error) {
	all := map[string]string{}
	for _, glob := range p.goal.Protect {
		digests, err := p.workspace.Digests(ctx, glob)
		maps.Copy(all, digests)
		switch {
		case err != nil:
			return nil, fmt.Errorf("protect %s: %w", glob, err)
		case starting && len(digests) == 0:
			return nil, fmt.Errorf("no file matches %q, so it would protect nothing; correct the glob", glob)
		case starting && len(all) > maxProtectedFiles:
			return nil, fmt.Errorf("a goal may protect %d files; narrow the globs", maxProtectedFiles)
		}
	}
	return all, nil
}

// tampered lists the protected files that differ. A new one counts, since a file beside the tests
// can switch them off.
func (p *pursuit) tampered(ctx context.Context) (changes []string, err error) {
	now, err := p.protectedFiles(ctx, false)
	if err != nil {
		return nil, err
	}
	for path, digest := range p.goal.protected {
		if now[path] == "" {
			changes = append(changes, "D "+path)
		} else if now[path] != digest {
			changes = append(changes, "M "+path)
		}
	}
	for path := range now {
		if p.goal.protected[path] == "" {
			changes = append(changes, "A "+path)
		}
	}
	return changes, nil
}
