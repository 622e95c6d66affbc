package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
)

func (c *cli) goalCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "goal start|resume|list|show|pause|note|clear",
		Short: "Work on an objective, round after round, until checks prove it met",
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError(command, errors.New("say what to do with a goal"))
			}
			return usageError(command, fmt.Errorf("unknown command %q", args[0]))
		},
	}
	command.AddCommand(c.goalStartCommand(), c.goalResumeCommand(), c.goalListCommand(), c.goalShowCommand(),
		c.onGoal("pause [GOAL]", "Pause a goal, whichever process has it", 0,
			func(ctx context.Context, a *app.App, id, _ string) (view.Goal, string, error) {
				g, err := a.PauseGoal(ctx, id)
				return g, g.Text(), err
			}),
		c.onGoal("note [GOAL] TEXT", "Leave a note that the goal's next round reads", 1,
			func(_ context.Context, a *app.App, id, text string) (view.Goal, string, error) {
				g, err := a.NoteGoal(id, text)
				return g, fmt.Sprintf("The next round of %s reads the note.\n", view.Named(g.Objective, g.GoalID)), err
			}),
		c.onGoal("clear [GOAL]", "Pause a goal and delete it; the workspace stays as it is", 0,
			func(ctx context.Context, a *app.App, id, _ string) (view.Goal, string, error) {
				g, err := a.ClearGoal(ctx, id)
				return g, fmt.Sprintf("%s is cleared.\n", view.Named(g.Objective, g.GoalID)), err
			}),
	)
	return command
}

// onGoal makes a command that takes an optional goal, and then as many texts as given: 0 or 1.
func (c *cli) onGoal(
	use, short string, texts int, act func(ctx context.Context, a *app.App, id, text string) (view.Goal, string, error),
) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: arguments(texts, texts+1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			split := len(args) - texts
			g, text, err := act(ctx, a, strings.Join(args[:split], ""), strings.Join(args[split:], ""))
			if err == nil && c.json {
				c.printJSON(g)
			} else if err == nil {
				c.print(text)
			}
			return err
		}),
	}
}

func (c *cli) goalShowCommand() *cobra.Command {
	var diff, markdown bool
	command := &cobra.Command{
		Use:   "show [GOAL]",
		Short: "Tell the story of each round of a goal, by default the workspace's latest",
		Args:  arguments(0, 1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			g, err := a.Goal(strings.Join(args, ""))
			switch {
			case err != nil:
			case diff:
				return c.printDiff(ctx, a, g.GoalID)
			case markdown && g.Report == "":
				return fmt.Errorf("%s is active, and has a report once it ends or is paused", g.GoalID)
			case markdown && !c.json:
				c.print(g.Report)
			default:
				c.printGoal(g)
			}
			return err
		}),
	}
	command.Flags().BoolVar(&diff, "diff", false, "print only a patch of what all its rounds changed")
	command.Flags().BoolVar(&markdown, "markdown", false, "print only its report, as the text of a pull request")
	command.MarkFlagsMutuallyExclusive("diff", "markdown")
	return command
}

func (c *cli) printGoal(g view.Goal) {
	if c.json {
		c.printJSON(g)
	} else {
		c.print(g.Story() + g.Text())
	}
}

func (c *cli) goalListCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List the workspace's goals, newest first",
		Args:  arguments(0, 0),
		RunE: c.withApp(func(_ context.Context, a *app.App, _ []string) error {
			goals, err := a.Goals(all)
			switch {
			case err != nil:
			case c.json:
				c.printJSON(goals)
			case len(goals) == 0:
				c.note(`There are no goals here. Start one with: glmflow goal start "OBJECTIVE" --check COMMAND`)
			default:
				c.print(view.GoalTable(goals))
			}
			return err
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "list the goals of every workspace")
	return command
}

func (c *cli) goalStartCommand() *cobra.Command {
	start := app.GoalStart{Single: true}
	var flags launchFlags
	var file string
	pursuit := app.Pursuit{Start: &start}
	command := &cobra.Command{
		Use:   "start OBJECTIVE",
		Short: "Start a goal",
		Args:  arguments(1, 1),
	}
	command.RunE = c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		if start.Spec.Objective = args[0]; command.Flags().Changed("workflow") {
			script, err := c.load(a, file)
			if start.Workflow = &script; err != nil {
				return err
			}
		}
		if err := requireGoalFlagValues(command); err != nil {
			return err
		}
		return c.pursue(ctx, a, pursuit, flags)
	})
	addGoalStartFlags(command, &start, &file)
	addPursuitFlags(command, &pursuit, &flags)
	return command
}

// addGoalStartFlags adds the flags that say what a new goal is. file gets that of its workflow.
func addGoalStartFlags(command *cobra.Command, start *app.GoalStart, file *string) {
	set := command.Flags()
	set.StringArrayVar(&start.Spec.Checks, "check", nil, "demand that the shell `COMMAND` exits 0; repeatable")
	set.Var((*positive)(&start.Spec.Passes), "passes", "demand that the checks pass `N` times in a row (default 1)")
	set.Var((*positiveDuration)(&start.Spec.CheckTimeout), "check-timeout",
		"fail a check that takes longer than `DURATION` (default 10m)")
	set.StringArrayVar(&start.Spec.Protect, "protect", nil,
		"demand that the files which match `GLOB` stay as they are; repeatable")
	set.StringArrayVar(&start.Spec.Only, "only", nil,
		"demand that no file changes but those which match `GLOB`; repeatable")
	set.StringVar(&start.Spec.Branch, "branch", "",
		"work in a checkout of HEAD, and commit each round to the new branch `NAME`")
	set.BoolVar(&start.Spec.Plan, "plan", false, "keep the agent read-only until you approve its plan")
	set.StringVar(file, "workflow", "", "do each round with the script `FILE`, instead of one agent")
	addArgumentFlags(command, &start.Args)
}

// requireGoalFlagValues refuses those that are given and blank, as when a shell's variable is not set.
func requireGoalFlagValues(command *cobra.Command) error {
	for _, flag := range [][2]string{{"judge", "a model"}, {"branch", "a new branch"}} {
		if given := command.Flags().Lookup(flag[0]); given.Changed && strings.TrimSpace(given.Value.String()) == "" {
			return fmt.Errorf("--%s needs the name of %s", flag[0], flag[1])
		}
	}
	return nil
}

func (c *cli) goalResumeCommand() *cobra.Command {
	var pursuit app.Pursuit
	var flags launchFlags
	command := &cobra.Command{
		Use:   "resume [GOAL]",
		Short: "Go on with a goal, by default the workspace's latest unfinished one",
		Args:  arguments(0, 1),
	}
	command.RunE = c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		if pursuit.Resume = strings.Join(args, ""); pursuit.Note == "" && command.Flags().Changed("note") {
			return errors.New("--note needs a text")
		}
		return c.pursue(ctx, a, pursuit, flags)
	})
	command.Flags().StringVar(&pursuit.Note, "note", "", "leave `TEXT` for the next round, and reopen a complete goal")
	command.Flags().BoolVar(&pursuit.AcceptChanges, "accept-changes", false,
		"take your changes to guarded files, since the goal last worked, for the start")
	flags.addThisBranchTo(command)
	addPursuitFlags(command, &pursuit, &flags)
	return command
}

func addPursuitFlags(command *cobra.Command, pursuit *app.Pursuit, flags *launchFlags) {
	set := command.Flags()
	set.StringVar(&pursuit.Judge, "judge", "",
		"have `MODEL` judge the work too; without --check there is always a judge")
	set.Var((*positive)(&pursuit.Rounds), "max-rounds", "stop after `N` rounds in all (default 20)")
	flags.addTo(command)
}

func (c *cli) pursue(ctx context.Context, a *app.App, pursuit app.Pursuit, flags launchFlags) (err error) {
	var g view.Goal
	if !flags.detach {
		c.status = c.inForeground(ctx, a, flags, func(ctx context.Context, launch app.Launch) {
			g, err = a.Pursue(ctx, pursuit, launch)
		})
		if twin, isTwin := errors.AsType[*goal.DuplicateError](err); isTwin {
			return fmt.Errorf("%w; see it with: glmflow goal show %s", err, view.ShortID(twin.Goal))
		} else if err == nil {
			c.endGoal(g, flags, c.status)
		}
		return err
	}
	pursuit.EvenAtLimit = true // The exit status of --detach says only that the launch has begun.
	started, err := a.DetachGoal(pursuit, flags.Launch)
	if err != nil {
		return err
	}
	if started.Duplicate {
		c.note("The same goal is already active, so none was started.")
	}
	for _, warning := range started.Warnings {
		c.warn(warning)
	}
	c.note(fmt.Sprintf("The goal runs on its own. See it with: glmflow goal show %s\nIts log is %s",
		view.ShortID(started.ID), a.LogFile(started.ID)))
	if g, err = a.Goal(started.ID); err == nil && !c.printEnding(flags.display, g) {
		c.print(g.GoalID + "\n")
	}
	return err
}

// endGoal gives the summary and the exit status of a goal that was followed.
func (c *cli) endGoal(g view.Goal, flags launchFlags, signalled int) {
	if c.status = cmp.Or(signalled, exitStopped); g.Status == goal.Complete {
		c.status = 0
	}
	if !c.printEnding(flags.display, g) {
		c.print(g.Text())
	}
}
