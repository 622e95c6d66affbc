// Package app wires the engine's parts together and offers its use cases. The fronts call it,
// and hold no logic that another front would need.
package app

import (
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/journal"
)

// An App serves one workspace. It is safe for concurrent use.
type App struct {
	environ   []string
	workspace string
	settings  config.Settings
	models    *llm.Client
	warn      func(string)

	mu      sync.Mutex
	journal *journal.Journal
}

// Open reads the settings for the workspace dir. environ is the whole environment, and warn gets
// what people should know but that stops nothing. The journal is opened only when it is needed.
func Open(environ []string, dir string, warn func(string)) (*App, error) {
	root, err := workspace.Root(dir)
	if err != nil {
		return nil, err
	}
	settings, err := config.Load(environ, root)
	if err != nil {
		return nil, err
	}
	for _, warning := range settings.Warnings {
		warn(warning)
	}
	models := llm.New(llm.Options{Settings: settings, Version: Version()})
	return &App{environ: environ, workspace: root, settings: settings, models: models, warn: warn}, nil
}

// reopen returns an App for work that began earlier: in its workspace, under the settings that
// apply there, and with the programs that it had. A service's PATH would lack most of them.
func (a *App) reopen(root, searchPath string, noProject bool) (*App, error) {
	folders := filepath.SplitList(searchPath)
	for _, folder := range filepath.SplitList(a.settings.Getenv("PATH")) {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	environ := append(slices.Clone(a.environ), "PATH="+strings.Join(folders, string(filepath.ListSeparator)))
	if noProject {
		environ = append(environ, config.NoProjectVariable+"=1")
	}
	return Open(environ, root, func(warning string) {
		if !slices.Contains(a.settings.Warnings, warning) {
			a.warn(warning)
		}
	})
}

// Close releases the journal and the connections to providers.
func (a *App) Close() {
	a.models.Close()
	if a.journal != nil {
		if err := a.journal.Close(); err != nil {
			a.warn("close the journal: " + err.Error())
		}
	}
}

func (a *App) openJournal() (j *journal.Journal, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.journal == nil {
		a.journal, err = journal.Open(a.settings.StateDir)
	}
	return a.journal, err
}

// Workspace returns the workspace's absolute path, with its links resolved.
func (a *App) Workspace() string { return a.workspace }

// StateDir returns the folder that holds the journal.
func (a *App) StateDir() string { return a.settings.StateDir }

// Models returns the default model, or why there is none, and the models that are known to be usable.
func (a *App) Models() (current string, models []llm.Listing, err error) {
	model, err := a.models.Resolve("")
	return model.String(), a.models.List(), err
}

// Version is that of the module that the binary was built from, or "devel".
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// Commit is the one that the binary was built from, with "-dirty" if files differed. Empty means unknown.
func Commit() string {
	facts := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			facts[setting.Key] = setting.Value
		}
	}
	return facts["vcs.revision"] + map[string]string{"true": "-dirty"}[facts["vcs.modified"]]
}
