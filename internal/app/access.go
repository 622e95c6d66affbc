package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/executor/host"
	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
	"github.com/glmflow/glmflow/journal"
)

// An Origin says whether a script came from the user, or from a model over MCP.
type Origin struct {
	Untrusted bool
	// Unconfined are the commands of an untrusted script that the user is to be asked to free.
	Unconfined []string
}

// govern completes a launch with what may run, and how. last is the launch before, if there is one. program may be nil.
func (a *App) govern(launch *journal.Launch, last journal.Launch, program *facade.Program, origin Origin) error {
	launch.Access = cmp.Or(launch.Access, last.Access, a.UsualAccess())
	launch.Confirm, launch.ApprovalTimeout = cmp.Or(launch.Confirm, last.Confirm), a.settings.ApprovalTimeout
	unconfined := host.Unconfined(a.settings)
	if gaps := sandbox.Gaps(); a.settings.Sandbox.NoTCP && launch.Access != facade.AccessFull && (unconfined != nil || slices.Contains(gaps, sandbox.GapTCP)) {
		return refusal.New(refusal.NotConfined, "the settings have network = false under [sandbox], and TCP cannot be cut here; see glmflow doctor, or remove the setting")
	}
	rules := journal.CommandRules{Allowed: a.settings.Allowed, Required: launch.Confirms(), NoSandbox: unconfined != nil}
	program = cmp.Or(program, &facade.Program{Plan: facade.Plan{Sites: []facade.Site{{Op: facade.OpAsk}}}})
	for _, command := range origin.Unconfined {
		if !slices.Contains(program.Plan.Commands, command) {
			return refusal.New(refusal.InvalidInput, "unconfined names %q, and the script runs no such command", command)
		}
	}
	for _, command := range program.Plan.Commands {
		free := origin.Untrusted && (rules.NoSandbox || slices.Contains(origin.Unconfined, command))
		if a.settings.IsAllowed(command) {
			continue
		} else if free {
			rules.Free = append(rules.Free, command)
		}
		if free || rules.Required {
			rules.Ask = append(rules.Ask, command)
		}
	}
	rules.Required = rules.Required || rules.NoSandbox && origin.Untrusted
	launch.Commands, launch.Cautions = rules, nil
	if asks(program) || origin.Untrusted && len(program.Plan.Commands) > 0 {
		launch.Cautions = a.cautions(launch, program, unconfined)
	}
	return nil
}

// cautions says where confinement does not hold.
func (a *App) cautions(launch *journal.Launch, program *facade.Program, unconfined error) (cautions []string) {
	if launch.Access == facade.AccessFull {
		return nil
	}
	if unconfined != nil {
		cautions = append(cautions, fmt.Sprintf("the run is unconfined, because %v. Its shells and commands can do all that you can, and read-only agents get no shell", unconfined))
	} else if exposed := a.newExecutor().Exposed(a.workspace); exposed != nil {
		cautions = append(cautions, "confinement cannot hide what lies in the workspace or in a folder of the settings: "+strings.Join(exposed, ", "))
	}
	for _, name := range modelsOf(program, launch.Model) {
		model, _ := a.models.Resolve(name) // One that does not resolve does not run.
		if agent, _ := model.Agent(); agent != "" {
			return append(cautions, "installed coding agents are unconfined; only what they ask permission for is held to the run's access")
		}
	}
	return cautions
}

// UsualAccess returns what a run gets unless the user says otherwise, and the most that a model can give one.
func (a *App) UsualAccess() facade.Access { return facade.Access(a.settings.Access).Narrow("") }

// Confined returns those of a run's commands that are confined unless they are approved.
func (a *App) Confined(report *Report) []string {
	if host.Unconfined(a.settings) != nil || !report.origin().Untrusted || report.Access == facade.AccessFull {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(report.Program.Plan.Commands), a.settings.IsAllowed)
}

// requireRepository refuses a program that isolates a role where git cannot.
func (a *App) requireRepository(ctx context.Context, program *facade.Program, roles map[string]facade.Persona) error {
	isolates := program.Plan.Isolates || slices.ContainsFunc(slices.Concat(program.Plan.Definitions, program.Plan.AgentTypes), func(name string) bool { return roles[name].Isolation != "" })
	if !isolates {
		return nil
	}
	w, err := workspace.Open(a.workspace, a.settings.ChildEnviron())
	if err == nil && w.GitFolders(ctx).Top == "" {
		err = refusal.New(refusal.NotARepository, "%s: %v", program.Name, worktree.ErrNoRepository)
	}
	return err
}

// Allow adds commands to those that run unconfined in this workspace, whoever wrote the script, or with
// remove takes them away. It returns all that are allowed, by the settings too.
func (a *App) Allow(commands []string, remove bool) ([]string, error) {
	recorded, file := a.settings.AllowedIn(a.workspace)
	others := slices.DeleteFunc(slices.Clone(a.settings.Allowed), func(command string) bool { return slices.Contains(recorded, command) })
	for _, command := range commands {
		if strings.TrimSpace(command) == "" {
			return nil, errors.New("a command must not be blank")
		} else if program := strings.Fields(command)[0]; !remove && program != command && !strings.ContainsAny(program, `/\`) {
			return nil, fmt.Errorf("%q has arguments, and only a whole program can be allowed; for %s with any arguments: %s", command, program, journal.AllowLine([]string{program}))
		} else if remove && !slices.Contains(recorded, command) {
			return nil, fmt.Errorf("glmflow allow has not recorded %q here; look for allow_commands in the settings", command)
		}
		if recorded = slices.DeleteFunc(recorded, func(other string) bool { return other == command }); !remove {
			recorded = append(recorded, command)
		}
	}
	var err error
	if len(commands) > 0 {
		data, _ := json.Marshal(recorded) // It is text.
		err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), replaceFile(file, data, 0o600, time.Now()))
	}
	return append(append([]string{}, others...), recorded...), err
}

// sweep cleans up after the runs whose process died with checkouts left. Their unmerged work goes on branches.
func (a *App) sweep(ctx context.Context, j *journal.Journal) {
	entries, _ := os.ReadDir(worktree.RunDir(a.settings.StateDir, "")) // There may be none.
	executor := a.newExecutor()
	defer executor.EndBackground()
	for _, entry := range entries {
		if run, err := j.Run(entry.Name()); err != nil || run.Status == journal.Running || run.Released && run.Successor == "" {
			continue
		}
		writer, err := j.Own(entry.Name())
		if err != nil {
			continue
		}
		run := writer.Run()
		a.recoverMerge(run.Workspace)
		run.Branches, run.Released = executor.Release(ctx, run.ID, run.Status.IsFinal() || run.Successor != ""), true
		if err := writer.Commit(&journal.Batch{Events: []journal.Event{{Kind: journal.RunSettled, Ending: &run.Ending}}}); err != nil {
			a.warn(err.Error())
		}
		_ = writer.Close()
	}
}

// recoverMerge comes before all that looks at a workspace's files, so that none sees half of a merge.
func (a *App) recoverMerge(root string) {
	if !worktree.IsMerging(a.settings.StateDir, root) {
		return
	}
	executor := a.newExecutor()
	defer executor.EndBackground()
	if found, err := executor.RecoverMerge(context.Background(), root); err != nil {
		a.warn(err.Error())
	} else if found {
		a.warn("a merge that a kill had cut short was taken back; resuming its run does it again")
	}
}

func needsApproval(commands []string) error {
	return refusal.New(refusal.NeedsPerson, "nothing can be confined here, so commands that come over MCP need your user's approval; they can give it with: %s", journal.AllowLine(commands))
}
