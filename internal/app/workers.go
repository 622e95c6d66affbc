package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/prepare"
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

// A fleet is how a workspace's runs reach their workers.
type fleet struct{ *prepare.Env }

func (a *App) fleet() fleet { return fleet{a.env} }

// choose completes what a launch says of workers from the last one's, and refuses what could not work.
func (f fleet) choose(ctx context.Context, given, last journal.Workers) (journal.Workers, error) {
	address := cmp.Or(given.Temporal, last.Temporal)
	if address == "" || address == noWorkers {
		if given.Queue != "" || given.Store != "" {
			return given, errors.New("--queue and --store are for a run with workers; give --temporal too")
		}
		return journal.Workers{}, nil
	}
	workers := journal.Workers{
		Temporal: address,
		Queue:    cmp.Or(given.Queue, last.Queue, remote.DefaultQueue),
		Store:    last.Store,
	}
	_, err := f.server(workers)
	switch {
	case err != nil:
	case given.Store != "":
		workers.Store, err = f.resolveStore(ctx, given.Store)
	case last.Store == "":
		err = errors.New("a run with workers needs --store: a git remote that this machine and the workers can " +
			"push to, such as an empty bare repository. It is sent the repository's history and files")
	}
	return workers, err
}

// resolveStore returns the address of a store that is given as a remote's name, a folder or an address.
func (f fleet) resolveStore(ctx context.Context, store string) (string, error) {
	w, err := workspace.Open(f.Workspace, f.Settings.ChildEnviron())
	if err != nil {
		return "", err
	}
	if err := f.KeepKeysOut("the store's address", store); err != nil {
		return "", err
	}
	return remote.ResolveStore(ctx, w, store)
}

// server says how to reach Temporal. The helper that does so gets Temporal's variables, and no provider's key.
func (f fleet) server(workers journal.Workers) (server remote.Server, err error) {
	server = remote.Server{Address: workers.Temporal, Queue: workers.Queue, Environ: f.Settings.ChildEnviron()}
	for _, entry := range f.Environ {
		if strings.HasPrefix(entry, "TEMPORAL_") {
			server.Environ = append(server.Environ, entry)
		}
	}
	if err := remote.CheckServer(server.Address, server.Queue); err != nil {
		return server, err
	}
	server.Helper, err = remote.FindHelper(f.Settings.Getenv("PATH"))
	return server, err
}

// executor returns the one for a launch, which is local unless that has workers, and a function to call
// after the launch. It adds to the launch's cautions.
func (f fleet) executor(
	j *journal.Journal, local *host.Executor, launch *journal.Launch,
) (workflow.Executor, func(), error) {
	if launch.Workers == (journal.Workers{}) {
		return local, func() {}, nil
	}
	server, err := f.server(launch.Workers)
	if err != nil {
		return nil, nil, err
	}
	s := f.Settings
	if s.Hooks != nil || s.ToolServers != nil || s.Sandbox.NoTCP || s.Worktree.Setup != "" || s.Worktree.Copy != nil {
		launch.Cautions = append(launch.Cautions, "the hooks, MCP servers, [sandbox] and [worktree] of these "+
			"settings do not hold on workers, which have their own")
	}
	if isRepository, err := f.IsRepository(context.Background()); err == nil && !isRepository {
		launch.Cautions = append(launch.Cautions, "the workspace is in no git repository, so nothing goes to workers")
	}
	executor := remote.New(local, remote.Options{
		Server:    server,
		Store:     launch.Workers.Store,
		Workspace: f.Workspace,
		StateDir:  s.StateDir,
		NoProject: s.NoProject,
		NoWait:    launch.NoWait,
		Warn:      f.Warn,
		Away:      func(run string) ([]string, error) { return workflow.Away(j, run) },
	})
	return executor, executor.Close, nil
}

// callOff ends what a run with no owner still has on workers. Unless the run is to be resumed, it also
// removes it from its store.
func (f fleet) callOff(ctx context.Context, j *journal.Journal, run journal.Run, resumable bool) {
	workers := run.Launch.Workers
	gitDir := worktree.StoreDir(f.Settings.StateDir, run.Workspace)
	if workers == (journal.Workers{}) || !remote.HasSent(gitDir, run.ID) {
		return
	}
	writer, err := j.Own(run.ID)
	if err != nil {
		return // Whoever has it sees to its work.
	}
	defer func() { _ = writer.Close() }()
	environ := f.Settings.ChildEnviron()
	away, err := workflow.Away(j, run.ID)
	if err == nil && len(away) > 0 {
		var server remote.Server
		server, err = f.server(workers)
		if err == nil {
			err = remote.Cancel(ctx, server, run.ID, away)
		}
		if resumable {
			err = errors.Join(err, remote.Seal(ctx, gitDir, environ, workers.Store, run.ID, away))
		}
	}
	if err != nil {
		f.Warn(fmt.Sprintf("work of %s may go on on workers, within its allowance; to try again: glmflow stop %s\n%v",
			run.ID, view.ShortID(run.ID), err))
	}
	var keep []string
	if resumable {
		keep = away
	}
	if err := remote.Clear(ctx, gitDir, environ, workers.Store, run.ID, keep); err != nil {
		f.Warn(err.Error())
	}
}

// move comes before a resume. Work on another queue or in another store would never be heard of again.
func (f fleet) move(ctx context.Context, j *journal.Journal, run journal.Run, next journal.Workers) {
	if last := run.Launch.Workers; last.Queue != next.Queue || last.Store != next.Store {
		f.callOff(ctx, j, run, last.Store == next.Store)
	}
}

// A Service says what a worker serves.
type Service struct {
	// Workers needs no Store.
	journal.Workers
	// Slots is how many tasks it takes at once.
	Slots int
	// Access is the most that it gives any task. Empty means the usual one.
	Access facade.Access
}

// Work is a worker until ctx ends. log gets a line for each event, from many goroutines.
func (a *App) Work(ctx context.Context, service Service, log func(line string)) (err error) {
	env := a.env
	service.Queue = cmp.Or(service.Queue, remote.DefaultQueue)
	opts := remote.WorkerOptions{Slots: service.Slots, Workspace: env.Workspace, StateDir: a.StateDir(), Log: log}
	if opts.Server, err = a.fleet().server(service.Workers); err != nil {
		return err
	}
	if service.Store != "" {
		if opts.Store, err = a.fleet().resolveStore(ctx, service.Store); err != nil {
			return err
		}
	}
	request := prepare.Request{Purpose: prepare.ForWorker, Launch: journal.Launch{Access: service.Access}}
	prepared, err := env.Prepare(ctx, request)
	if err != nil {
		return err
	}
	opts.Access = prepared.Options.Launch.Access
	if why := host.Unconfined(env.Settings); why != nil {
		opts.Cautions = []string{"nothing is confined there"}
		env.Warn(fmt.Sprintf("the worker is unconfined, because %v. Whoever can use its queue can do all that you can",
			why))
	}
	if _, err := env.Models.Resolve(""); err != nil {
		env.Warn("an ask that it takes may stop its run, because " + err.Error())
	}
	opts.NewExecutor = func(noProject bool) *host.Executor {
		forRun := *env
		forRun.Settings.NoProject = forRun.Settings.NoProject || noProject
		return forRun.NewExecutor()
	}
	return remote.Work(ctx, opts)
}
