// Package local gives a program that embeds the engine what the glmflow command uses: the executor for
// real files, commands and agents, and the preparation of each launch, under the user's settings.
package local

import (
	"cmp"
	"os"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/executor/host"
)

// Options say which settings apply. The zero value works.
type Options struct {
	// Workspace is where the project's settings are. Empty means the current directory.
	Workspace string
	// Environ is the whole environment. Nil means the process's.
	Environ []string
	// Child is workflow.Options'. With it, no command outlives this process, even after a SIGKILL.
	Child []string
	// Warn, if set, gets what people should know but that stops nothing.
	Warn func(string)
}

// An Executor serves workflows and goals. Call EndBackground when the work is over. To change its
// tasks, use workflow.Options.Around: a wrapper would hide that it is a workflow.Surveyor.
type Executor interface {
	goal.Executor
	// StateDir returns the folder of the user's journal, which confined agents cannot read.
	StateDir() string
}

type executor struct {
	*host.Executor
	// stateDir is that of the settings.
	stateDir string
}

func (e executor) StateDir() string { return e.stateDir }

// New returns an Executor alone, for a program that prepares its launches itself. See [Open].
func New(opts Options) (Executor, error) {
	env, err := openEnv(opts)
	if err != nil {
		return nil, err
	}
	return executor{env.NewExecutor(), env.Settings.StateDir}, nil
}

func openEnv(opts Options) (*prepare.Env, error) {
	if opts.Environ == nil {
		opts.Environ = os.Environ()
	}
	if opts.Warn == nil {
		opts.Warn = func(string) {}
	}
	dir := cmp.Or(opts.Workspace, ".")
	return prepare.Open(dir, prepare.Options{Environ: opts.Environ, Child: opts.Child, Warn: opts.Warn})
}
