// Package local gives a program that embeds the engine the executor that the glmflow command
// uses: real files, commands and agents, under the user's settings.
package local

import (
	"cmp"
	"os"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/executor/host"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/workspace"
)

// Options say which settings apply. The zero value works.
type Options struct {
	// Workspace is where the project's settings are. Empty means the current directory.
	Workspace string
	// Environ is the whole environment. Nil means the process's.
	Environ []string
	// Child is workflow.Options'. With it, no command outlives this process, even after a SIGKILL.
	Child []string
}

// An Executor serves workflows and goals. Call EndBackground when the work is over.
type Executor interface {
	goal.Executor
	// StateDir returns the folder of the user's journal, which confined agents cannot read.
	StateDir() string
}

type executor struct {
	*host.Executor
	stateDir string
}

func (e executor) StateDir() string { return e.stateDir }

// New returns an Executor.
func New(opts Options) (Executor, error) {
	if opts.Environ == nil {
		opts.Environ = os.Environ()
	}
	root, err := workspace.Root(cmp.Or(opts.Workspace, "."))
	if err != nil {
		return nil, err
	}
	settings, err := config.Load(opts.Environ, root)
	if err != nil {
		return nil, err
	}
	e := executor{host.New(settings, llm.New(llm.Options{Settings: settings})), settings.StateDir}
	e.Child = opts.Child
	return e, nil
}
