package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/journal"
)

// launchFlags are those of every command that starts or resumes work.
type launchFlags struct {
	journal.Launch
	detach, strict bool
	artifacts      artifactFolder
	display        displayFlags
}

func (f *launchFlags) addTo(command *cobra.Command) {
	f.addSettingsTo(command)
	command.Flags().BoolVar(&f.detach, "detach", false, "work in a process of its own, and print the id")
	command.Flags().BoolVar(&f.NoWait, "no-wait", false, "stop instead of waiting for a quota, the network or a person")
	f.display.addTo(command)
}

// addSettingsTo adds the model, the limits and the access.
func (f *launchFlags) addSettingsTo(command *cobra.Command) {
	command.Flags().StringVar(&f.Model, "model", "",
		"use `MODEL` for roles that name none: id or provider/id, with an optional $effort")
	command.Flags().Func("fallback",
		"go on with `MODEL` when the one before is out of quota or down; repeatable, or none", func(name string) error {
			if strings.TrimSpace(name) == "" {
				return errors.New("it must be a model's name, or none")
			}
			f.Fallback = append(f.Fallback, name)
			return nil
		})
	command.Flags().Var((*positive)(&f.Concurrency), "concurrency",
		"run at most `N` asks at once (default 4 to 16, by the number of cores)")
	command.Flags().Var((*positive)(&f.MaxCommands), "max-commands",
		"run at most `N` of the script's commands at once (default the same)")
	command.Flags().Var((*positive)(&f.Budget.Asks), "max-asks", "stop after `N` asks in all (default 1000)")
	command.Flags().Var((*positive64)(&f.Budget.Tokens), "max-tokens", "stop after `N` tokens in all, in and out")
	command.Flags().Var((*positiveAmount)(&f.Budget.CostUSD), "max-cost", "stop after `DOLLARS` in all")
	command.Flags().Var((*positiveDuration)(&f.Budget.Time), "timeout",
		"stop after `DURATION` of active time in all, such as 90m")
	addAccessFlag(command, &f.Access)
	command.Flags().BoolFunc("confirm", "ask before each write or command", func(value string) error {
		confirm, err := strconv.ParseBool(value)
		f.Confirm = &confirm
		return err
	})
}

// addThisBranchTo adds the flag that only a resume has.
func (f *launchFlags) addThisBranchTo(command *cobra.Command) {
	command.Flags().BoolVar(&f.ThisBranch, "this-branch", false,
		"go on with the git branch that is checked out now, although the work began on another")
}

// addToRun adds those that only a run has too.
func (f *launchFlags) addToRun(command *cobra.Command) {
	f.addTo(command)
	addWorkerFlags(command, &f.Workers)
	command.Flags().BoolVar(&f.Reuse, "reuse", false, "take the answers of this workflow's earlier runs that still hold")
	command.Flags().BoolVar(&f.strict, "strict", false,
		"exit 1 if any node or branch failed, even if the script caught it")
	command.MarkFlagsMutuallyExclusive("strict", "detach")
	f.artifacts.addTo(command)
	command.MarkFlagsMutuallyExclusive("artifacts", "detach")
}

func addAccessFlag(command *cobra.Command, access *facade.Access) {
	command.Flags().Func("access", "give agents at most `LEVEL`: read-only, workspace (the default) or full",
		func(level string) error {
			if *access = facade.Access(level); level == "" || !access.IsValid() {
				return errors.New("it must be read-only, workspace or full")
			}
			return nil
		})
}

func addArgumentFlags(command *cobra.Command, given *saved.Given) {
	command.Flags().StringArrayVar(&given.Pairs, "arg", nil, "give the script an argument, as `KEY=VALUE`; repeatable")
	command.Flags().StringVar(&given.JSON, "args", "", "give the script its arguments as a `JSON` object")
}

// These flags take a value above zero, so that zero means that the flag was not given.
type (
	positive         int
	positive64       int64
	positiveAmount   float64
	positiveDuration time.Duration
)

func (p *positive) String() string         { return strconv.Itoa(int(*p)) }
func (p *positive64) String() string       { return strconv.FormatInt(int64(*p), 10) }
func (p *positiveAmount) String() string   { return strconv.FormatFloat(float64(*p), 'g', -1, 64) }
func (p *positiveDuration) String() string { return strconv.FormatInt(int64(*p), 10) }

func (*positive) Type() string         { return "int" }
func (*positive64) Type() string       { return "int" }
func (*positiveAmount) Type() string   { return "number" }
func (*positiveDuration) Type() string { return "duration" }

func (p *positive) Set(text string) error {
	var n positive64
	err := n.Set(text)
	*p = positive(min(n, math.MaxInt32))
	return err
}

func (p *positive64) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 {
		return errors.New("it must be a whole number, 1 or more")
	}
	*p = positive64(n)
	return nil
}

func (p *positiveAmount) Set(text string) error {
	n, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || !(n > 0) || math.IsInf(n, 0) {
		return errors.New("it must be a positive number, such as 2.50")
	}
	*p = positiveAmount(n)
	return nil
}

func (p *positiveDuration) Set(text string) error {
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return errors.New("it must be a positive length of time with a unit, such as 90s, 20m or 2h")
	}
	*p = positiveDuration(d)
	return nil
}
