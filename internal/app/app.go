// Package app offers the engine's use cases: to run, resume, steer, read and undo runs and goals. The
// fronts call it, and hold no logic that another front would need.
//
// Package prepare readies every launch. Packages doctor, author and setup have the use cases that
// are not about a run.
package app

import (
	"sync"

	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/process/child"
	"github.com/glmflow/glmflow/journal"
)

// ChildCommand is the hidden command under which the binary calls workflow.ServeChild.
const ChildCommand = child.HiddenCommand

// An App serves one workspace. It is safe for concurrent use.
type App struct {
	// env is the workspace, with its settings and models.
	env *prepare.Env

	// mu guards the opening of the journal.
	mu sync.Mutex
	// journal is nil until something needs it.
	journal *journal.Journal
}

// Open reads the settings for the workspace dir. environ is the whole environment, and warn gets
// what people should know but that stops nothing. The journal is opened only when it is needed.
func Open(environ []string, dir string, warn func(string)) (*App, error) {
	opts := prepare.Options{Environ: environ, Child: child.Self(ChildCommand), Version: Version(), Warn: warn}
	env, err := prepare.Open(dir, opts)
	if err != nil {
		return nil, err
	}
	return &App{env: env}, nil
}

// reopen returns an App for work that began earlier, as prepare.Env.Reopen does.
func (a *App) reopen(root, searchPath string, noProject bool) (*App, error) {
	env, err := a.env.Reopen(root, searchPath, noProject)
	if err != nil {
		return nil, err
	}
	return &App{env: env}, nil
}

// Close releases the journal and the connections to providers.
func (a *App) Close() {
	a.env.Close()
	a.closeJournal()
}

func (a *App) closeJournal() {
	if a.journal == nil {
		return
	}
	if err := a.journal.Close(); err != nil {
		a.env.Warn("close the journal: " + err.Error())
	}
}

func (a *App) openJournal() (j *journal.Journal, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.journal == nil {
		a.journal, err = journal.Open(a.StateDir())
	}
	return a.journal, err
}

// Env returns the workspace with its settings and models.
func (a *App) Env() *prepare.Env { return a.env }

// Workspace returns the workspace's absolute path, with its links resolved.
func (a *App) Workspace() string { return a.env.Workspace }

// StateDir returns the folder that holds the journal.
func (a *App) StateDir() string { return a.env.Settings.StateDir }

// Models returns the default model, or why there is none, and the models that are known to be usable.
func (a *App) Models() (current string, models []llm.Listing, err error) {
	model, err := a.env.Models.Resolve("")
	return model.String(), a.env.Models.List(), err
}
