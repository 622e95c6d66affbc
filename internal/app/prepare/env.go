// Package prepare takes a script and a request to run it to all that the engine needs.
//
// Every launch goes through [Env.Prepare]: a run, a resume, an amendment, a goal, a rehearsal, a test
// case and a snippet, from the command and from programs that embed the engine alike. It refuses
// what could not work before anything is paid for.
package prepare

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/executor/host"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/plugin"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
)

// Options say how to open an Env.
type Options struct {
	// Environ is the whole environment.
	Environ []string
	// Child is the command that checks and runs scripts and supervises commands, as in workflow.Options.
	Child []string
	// Version is what providers are told of glmflow's.
	Version string
	// Warn gets what people should know but that stops nothing. It is required.
	Warn func(string)
	// Admit, if set, sees each launch once it is prepared, and may refuse it. What it sees is what runs.
	Admit func(Review) error
}

// An Env is a workspace, with the settings and models that hold there. It is safe for concurrent use.
type Env struct {
	Options
	// Workspace is an absolute path, with its links resolved.
	Workspace string
	// Settings are the user's, with the project's where those apply.
	Settings config.Settings
	// Models reaches the providers that they set up.
	Models *llm.Client

	// plugins are those whose parts are in the Settings, the nearest first.
	plugins []*plugin.Plugin
}

// Open reads the settings for the workspace dir. Call Close when its work is over.
func Open(dir string, opts Options) (*Env, error) {
	root, err := workspace.Root(dir)
	if err != nil {
		return nil, err
	}
	settings, err := config.Load(opts.Environ, root)
	if err != nil {
		return nil, err
	}
	plugins, problems := plugin.Store{Settings: settings, Workspace: root}.Installed()
	settings.Warnings = append(settings.Warnings, problems...)
	for _, warning := range settings.Warnings {
		opts.Warn(warning)
	}
	models := llm.New(llm.Options{Settings: settings, Version: opts.Version, SharesLimits: true})
	env, _ := (&Env{Options: opts, Workspace: root, Settings: settings, Models: models}).with(plugins) // A launch warns.
	return env, nil
}

// Noting returns an Env that also adds each of its warnings to a list. It is for one goroutine.
func (e *Env) Noting(warnings *[]string) *Env {
	noting := *e
	noting.Warn = func(warning string) {
		*warnings = append(*warnings, warning)
		e.Warn(warning)
	}
	return &noting
}

// Reopen returns an Env for work that began earlier: in its workspace, under the settings that apply
// there, and with the programs that it had. A service's PATH would lack most of them.
func (e *Env) Reopen(root, searchPath string, noProject bool) (*Env, error) {
	folders := filepath.SplitList(searchPath)
	for _, folder := range filepath.SplitList(e.Settings.Getenv("PATH")) {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	opts := e.Options
	opts.Environ = append(slices.Clone(e.Environ), "PATH="+strings.Join(folders, string(filepath.ListSeparator)))
	if noProject {
		opts.Environ = append(opts.Environ, config.NoProjectVariable+"=1")
	}
	opts.Warn = func(warning string) {
		if !slices.Contains(e.Settings.Warnings, warning) { // People have had those.
			e.Warn(warning)
		}
	}
	return Open(root, opts)
}

// Close releases the connections to providers.
func (e *Env) Close() { e.Models.Close() }

// NewExecutor returns the executor for this machine. Call its EndBackground when its work is over.
func (e *Env) NewExecutor() *host.Executor {
	executor := host.New(e.Settings, e.Models)
	executor.Child = e.Child
	return executor
}

// UsualAccess returns what a run gets unless the user says otherwise, and the most that a model can give one.
func (e *Env) UsualAccess() facade.Access { return facade.Access(e.Settings.Access).Narrow("") }

// IsRepository reports whether the workspace is in a git repository.
func (e *Env) IsRepository(ctx context.Context) (bool, error) {
	w, err := workspace.Open(e.Workspace, e.Settings.ChildEnviron())
	if err != nil {
		return false, err
	}
	return w.GitFolders(ctx).Top != "", nil
}

// HasBranch reports whether the workspace's repository is known to have a branch.
func (e *Env) HasBranch(ctx context.Context, name string) bool {
	w, err := workspace.Open(e.Workspace, e.Settings.ChildEnviron())
	if err == nil {
		_, err = w.Git(ctx, workspace.Command{Args: []string{"show-ref", "--verify", "--quiet", "refs/heads/" + name}})
	}
	return err == nil
}

// Resolve returns where a path leads, if that is inside the workspace.
func (e *Env) Resolve(path string) (string, error) {
	w, err := workspace.Open(e.Workspace, nil)
	if err != nil {
		return "", err
	}
	return w.Resolve(path)
}

// RecoverMerge takes back a merge into the workspace root that a kill has cut short. It comes before
// all that looks at a workspace's files, so that none sees half of a merge.
func (e *Env) RecoverMerge(root string) {
	if !worktree.IsMerging(e.Settings.StateDir, root) {
		return
	}
	executor := e.NewExecutor()
	defer executor.EndBackground()
	found, err := executor.RecoverMerge(context.Background(), root)
	if err != nil {
		e.Warn(err.Error())
	} else if found {
		e.Warn("a merge that a kill had cut short was taken back; resuming its run does it again")
	}
}

// KeepKeysOut refuses texts that are bound for the journal and hold a provider's key. what names them
// in the message. Blanking the key would change what they mean.
func (e *Env) KeepKeysOut(what string, texts ...string) error {
	for _, secret := range e.Settings.Secrets() {
		for _, text := range texts {
			if strings.Contains(text, secret) {
				return fmt.Errorf("a provider's key is in %s, which would be stored; "+
					"leave it out, and name its variable in pass_env if a command needs it", what)
			}
		}
	}
	return nil
}

// BlankKeys takes the providers' keys out of texts that are shown. Texts that quote settings need
// that too, since a key may have been pasted in the wrong place.
func BlankKeys(settings config.Settings, texts ...*string) {
	for _, secret := range settings.Secrets() {
		for _, text := range texts {
			*text = strings.ReplaceAll(*text, secret, "[redacted]")
		}
	}
}
