package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/executor/host"
	"github.com/glmflow/glmflow/internal/executor/remote"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// noWorkers is the address of Temporal that brings a run that had workers back to this machine.
const noWorkers = "off"

// chooseWorkers completes what a launch says of workers from the last one's, and refuses what could not work.
func (a *App) chooseWorkers(ctx context.Context, workers *journal.Workers, last journal.Workers) (err error) {
	given := *workers
	if address := cmp.Or(given.Temporal, last.Temporal); address == "" || address == noWorkers {
		if *workers = (journal.Workers{}); given.Queue != "" || given.Store != "" {
			return errors.New("--queue and --store are for a run with workers; give --temporal too")
		}
		return nil
	}
	*workers = journal.Workers{Temporal: cmp.Or(given.Temporal, last.Temporal), Queue: cmp.Or(given.Queue, last.Queue, remote.DefaultQueue), Store: last.Store}
	if _, err := a.server(*workers); err != nil {
		return err
	}
	if given.Store != "" {
		workers.Store, err = a.resolveStore(ctx, given.Store)
	} else if last.Store == "" {
		err = errors.New("a run with workers needs --store: a git remote that this machine and the workers can push to, such as an empty bare repository. It is sent the repository's history and files")
	}
	return err
}

func (a *App) resolveStore(ctx context.Context, store string) (string, error) {
	w, err := workspace.Open(a.workspace, a.settings.ChildEnviron())
	if err != nil {
		return "", err
	}
	if err := a.keepKeysOut("the store's address", store); err != nil {
		return "", err
	}
	return remote.ResolveStore(ctx, w, store)
}

// server gives the helper Temporal's settings, and none of the providers' keys.
func (a *App) server(workers journal.Workers) (server remote.Server, err error) {
	server = remote.Server{Address: workers.Temporal, Queue: workers.Queue, Environ: a.settings.ChildEnviron()}
	for _, entry := range a.environ {
		if strings.HasPrefix(entry, "TEMPORAL_") {
			server.Environ = append(server.Environ, entry)
		}
	}
	if err = remote.CheckServer(server.Address, server.Queue); err == nil {
		server.Helper, err = remote.FindHelper(a.settings.Getenv("PATH"))
	}
	return server, err
}

// withWorkers returns the executor for a launch, and a function to call after that.
func (a *App) withWorkers(j *journal.Journal, local *host.Executor, launch *journal.Launch) (workflow.Executor, func(), error) {
	if launch.Workers == (journal.Workers{}) {
		return local, func() {}, nil
	}
	server, err := a.server(launch.Workers)
	if err != nil {
		return nil, nil, err
	}
	if s := a.settings; s.Hooks != nil || s.ToolServers != nil || s.Sandbox.NoTCP || s.Worktree.Setup != "" || s.Worktree.Copy != nil {
		launch.Cautions = append(launch.Cautions, "the hooks, MCP servers, [sandbox] and [worktree] of these settings do not hold on workers, which have their own")
	}
	if w, err := workspace.Open(a.workspace, a.settings.ChildEnviron()); err == nil && w.GitFolders(context.Background()).Top == "" {
		launch.Cautions = append(launch.Cautions, "the workspace is in no git repository, so nothing goes to workers")
	}
	executor := remote.New(local, remote.Options{
		Server: server, Store: launch.Workers.Store, Workspace: a.workspace, StateDir: a.settings.StateDir,
		NoProject: a.settings.NoProject, NoWait: launch.NoWait, Warn: a.warn,
		Away: func(run string) ([]string, error) { return workflow.Away(j, run) },
	})
	return executor, executor.Close, nil
}

// callOff ends what a run with no owner still has on workers. Unless it is to be resumed, it also removes the run from its store.
func (a *App) callOff(ctx context.Context, j *journal.Journal, run journal.Run, resumable bool) {
	workers, gitDir := run.Launch.Workers, worktree.StoreDir(a.settings.StateDir, run.Workspace)
	if workers == (journal.Workers{}) || !remote.HasSent(gitDir, run.ID) {
		return
	}
	writer, err := j.Own(run.ID)
	if err != nil {
		return // Whoever has it sees to its work.
	}
	defer func() { _ = writer.Close() }()
	away, err := workflow.Away(j, run.ID)
	if err == nil && len(away) > 0 {
		var server remote.Server
		if server, err = a.server(workers); err == nil {
			err = remote.Cancel(ctx, server, run.ID, away)
		}
		if resumable {
			err = errors.Join(err, remote.Seal(ctx, gitDir, a.settings.ChildEnviron(), workers.Store, run.ID, away))
		}
	}
	if err != nil {
		a.warn(fmt.Sprintf("work of %s may go on on workers, within its allowance; to try again: glmflow stop %s\n%v", run.ID, view.ShortID(run.ID), err))
	}
	if !resumable {
		away = nil
	}
	if err := remote.Clear(ctx, gitDir, a.settings.ChildEnviron(), workers.Store, run.ID, away); err != nil {
		a.warn(err.Error())
	}
}

// moveWorkers comes before a resume. What is out on another queue or in another store would never be heard of again.
func (a *App) moveWorkers(ctx context.Context, j *journal.Journal, run journal.Run, next journal.Workers) {
	if last := run.Launch.Workers; last.Queue != next.Queue || last.Store != next.Store {
		a.callOff(ctx, j, run, last.Store == next.Store)
	}
}

// A Service says what a worker serves.
type Service struct {
	// Workers needs no Store.
	journal.Workers
	Slots int
	// Access is the most that it gives any task. Empty means the usual one.
	Access facade.Access
}

// Work is a worker until ctx ends. log gets a line for each event, from many goroutines.
func (a *App) Work(ctx context.Context, service Service, log func(line string)) (err error) {
	service.Queue = cmp.Or(service.Queue, remote.DefaultQueue)
	opts := remote.WorkerOptions{Slots: service.Slots, Workspace: a.workspace, StateDir: a.settings.StateDir, Log: log}
	if opts.Server, err = a.server(service.Workers); err != nil {
		return err
	}
	if service.Store != "" {
		if opts.Store, err = a.resolveStore(ctx, service.Store); err != nil {
			return err
		}
	}
	launch := journal.Launch{Access: service.Access}
	if err := a.govern(&launch, journal.Launch{}, nil, Origin{}); err != nil {
		return err
	}
	if opts.Access = launch.Access; host.Unconfined(a.settings) != nil {
		opts.Cautions = []string{"nothing is confined there"}
		a.warn(fmt.Sprintf("the worker is unconfined, because %v. Whoever can use its queue can do all that you can", host.Unconfined(a.settings)))
	}
	if _, err := a.models.Resolve(""); err != nil {
		a.warn("an ask that it takes may stop its run, because " + err.Error())
	}
	opts.NewExecutor = func(noProject bool) *host.Executor {
		settings := a.settings
		settings.NoProject = settings.NoProject || noProject
		executor := host.New(settings, a.models)
		executor.Child = ownChild()
		return executor
	}
	return remote.Work(ctx, opts)
}
