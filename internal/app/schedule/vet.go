package schedule

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/app/upgrade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/journal"
)

// vet refuses work that would fail with nobody there, and returns its pins. It sets the record's Trusts. shell is
// the environment in which the user expects it to work.
func vet(ctx context.Context, r *record, work Work, shell []string, opts Options) (pins, error) {
	if work.NoProject {
		shell = append(slices.Clone(shell), config.NoProjectVariable+"=1")
	}
	day, err := r.open(shell, opts.Warn)
	if err != nil {
		return nil, err
	}
	defer day.Close()
	night, err := r.open(r.Environ, func(string) {}) // The day's warnings say the same.
	if err != nil {
		return nil, err
	}
	defer night.Close()
	if err := day.Env().KeepKeysOut("the schedule", slices.Concat(r.Words, r.Environ)...); err != nil {
		return nil, err
	}
	r.Trusts = night.Env().Settings.Project.Trusted
	both := comparison{day: day.Env(), night: night.Env()}
	both.warnOfLosses(opts.Warn)
	if work.isUpgrade() {
		return nil, upgrade.Vet(ctx, work.Source, opts.Binary)
	}

	byDay, err := review(ctx, day, work)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(requireLimit(byDay), both.requireSameReach(byDay)); err != nil {
		return nil, err
	}
	if program := byDay.Input.Program; program != nil && program.ComputesChildren() {
		return nil, fmt.Errorf("%s computes the name of a workflow that it runs, so a schedule cannot pin that; "+
			"write the name in place", program.Name)
	}
	atNight, err := review(ctx, night, work)
	if err != nil {
		return nil, fmt.Errorf("without this shell's variables, which a schedule does not have: %w\n%s",
			err, both.wayOut())
	}
	if byDay.HasAgents && !slices.Equal(byDay.Models, atNight.Models) {
		return nil, fmt.Errorf("this shell's variables choose %s, and the schedule would use %s; "+
			"name the model with --model, or in %s",
			strings.Join(byDay.Models, ", "), strings.Join(atNight.Models, ", "), night.Env().Settings.File())
	}
	if err := requirePrograms(atNight); err != nil {
		return nil, err
	}
	if work.Goal != nil {
		spec := work.Goal.Start.Spec
		spec.Workspace = r.Workspace
		if lost := both.lostIn(spec.Checks...); len(lost) > 0 {
			return nil, fmt.Errorf("a check uses $%s, which is set only in this shell; "+
				"have the check read it from a file", lost[0])
		}
		if err := goal.Vet(ctx, spec, night.Env().Settings.ChildEnviron()); err != nil {
			return nil, err
		}
	}
	return pinsOf(atNight.Input), nil
}

// review takes work the way of a real launch, up to the moment before it would begin.
func review(ctx context.Context, a *app.App, work Work) (seen prepare.Review, err error) {
	enough := errors.New("the launch is only reviewed")
	a.Env().Admit = func(r prepare.Review) error {
		seen = r
		return enough
	}
	if _, err := work.start(ctx, a, app.Launch{}); !errors.Is(err, enough) {
		return seen, err
	}
	return seen, nil
}

func requireLimit(r prepare.Review) error {
	if r.HasAgents && r.Launch.Budget.CostUSD == 0 && r.Launch.Budget.Tokens == 0 {
		return errors.New("the schedule has agents and no limit on what they spend; " +
			"add --max-cost DOLLARS or --max-tokens N to its words, which holds for each firing")
	}
	return nil
}

// requirePrograms leaves out paths, since an earlier step may make what they name.
func requirePrograms(r prepare.Review) error {
	if r.Input.Program == nil || r.Launch.Workers != (journal.Workers{}) {
		return nil
	}
	for _, command := range r.Input.Program.Plan.Commands {
		if _, err := exec.LookPath(command); errors.Is(err, exec.ErrNotFound) && !strings.ContainsAny(command, `/\`) {
			return fmt.Errorf("%s runs %s, which is not on the PATH; install it, "+
				"or have sh -c run it if it may be missing", r.Input.Program.Name, command)
		}
	}
	return nil
}
