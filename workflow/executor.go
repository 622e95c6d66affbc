package workflow

import (
	"context"

	"github.com/glmflow/glmflow/facade"
)

// An Executor carries out asks, reads and commands. It is called from many goroutines.
type Executor interface {
	// Execute returns the task's outcome, which for facade.OpFile is the file's bytes as a JSON
	// string in base64. An error leaves the node unfinished and stops the run; a *facade.Stop
	// gives the reason. Once ctx ends, Execute ends what it started and returns.
	Execute(ctx context.Context, task facade.Task) (facade.Outcome, error)
}

// A Releaser is an Executor that has something to clean up, or to tell, when a launch ends.
type Releaser interface {
	// Release is called once no task of the run is left. It returns the branches on which it has kept the
	// unmerged work of isolated roles. over says that the run will not be resumed.
	Release(ctx context.Context, run string, over bool) []facade.Branch
	// Controls returns a digest, by path, for each file by which the workspace's repository can make
	// git run a program.
	Controls(ctx context.Context, workspace string) map[string]string
}

// A Surveyor is an Executor that can tell what a workspace holds. With one, a run records every
// change, and a successor runs again what a change has outdated. Without one, it reuses by input alone.
type Surveyor interface {
	// Survey returns a digest for each of the files that it is asked about. While it surveys the
	// whole workspace, it may be asked about a few paths too, and the run waits for that answer.
	Survey(ctx context.Context, survey facade.Survey) (digests map[string]string, err error)
}

// A Witness is an Executor that can tell how the facts in a footprint stand. Without one, a successor
// takes it that none has changed.
type Witness interface {
	// DigestOf returns the digest that a fact has now. The run waits for the answer.
	DigestOf(ctx context.Context, workspace string, fact facade.Fact) string
	// FilesOf returns the paths in the workspace that a fact about instructions is read from, or would be.
	FilesOf(ctx context.Context, workspace string, fact facade.Fact) []string
}

// A BranchKeeper is an Executor that can tell when someone switches the workspace's git branch. With one, a run that
// may write stops then.
type BranchKeeper interface {
	// KeepBranch returns a *facade.Stop if someone else has switched the branch since the run or goal id first asked.
	// adopt takes the present branch for the right one. The Executor asks the same before a task with that Keeper writes.
	KeepBranch(ctx context.Context, id, workspace string, adopt bool) error
}

// A NoteKeeper is an Executor that keeps a project's notes between runs. Without one, agents have none.
type NoteKeeper interface {
	// MemorySettings says what runs do with notes.
	MemorySettings() facade.MemorySettings
	// Notes returns them as they are now, with those marked that are stale in the workspace.
	Notes(ctx context.Context, workspace string) (*facade.Memory, error)
	// Remember stores a note that a run has written. The run waits for it, and goes on after an error.
	Remember(ctx context.Context, workspace, run string, note facade.Note) error
}

// A Rechecker is an Executor that can tell whether an earlier run's answer still holds. Without one, a run records no
// answers, and journal.Launch.Reuse has no effect.
type Rechecker interface {
	// Circumstances returns a digest of all that an ask to a model is told besides the script's own text. The run
	// waits for the answer.
	Circumstances(ctx context.Context, workspace, model string) string
	// Recheck goes through task.Ask.Earlier again, and uses none of the task's callbacks. It changes nothing, but with
	// hooks it runs the user's.
	Recheck(ctx context.Context, task facade.Task, hooks bool) (facade.Recheck, error)
}

// A quickExecutor says which tasks end at once, and use none of their callbacks.
type quickExecutor interface{ IsQuick(facade.Op) bool }

// abilities are all that a launch's Executor can do. This is the only place that asks for its type.
type abilities struct {
	// execute carries out a task, through Options.Around if that is set.
	execute func(context.Context, facade.Task) (facade.Outcome, error)
	// releaser is nil if the Executor is none.
	releaser Releaser
	// surveyor is nil if the Executor is none.
	surveyor Surveyor
	// witness is nil if the Executor is none.
	witness Witness
	// keeper is nil if the Executor is none.
	keeper BranchKeeper
	// noteKeeper is nil if the Executor is none.
	noteKeeper NoteKeeper
	// rechecker is nil if the Executor is none, or if Options.Around could change what a real ask is told.
	rechecker Rechecker
	// quick is nil if no task may run on the loop's own goroutine.
	quick quickExecutor
}

func abilitiesOf(opts Options) abilities {
	var can abilities
	can.releaser, _ = opts.Executor.(Releaser)
	can.surveyor, _ = opts.Executor.(Surveyor)
	can.witness, _ = opts.Executor.(Witness)
	can.keeper, _ = opts.Executor.(BranchKeeper)
	can.noteKeeper, _ = opts.Executor.(NoteKeeper)
	if opts.Around == nil {
		can.quick, _ = opts.Executor.(quickExecutor)
	}
	if opts.Around == nil || opts.Rehearsal {
		can.rechecker, _ = opts.Executor.(Rechecker)
	}
	can.execute = func(ctx context.Context, task facade.Task) (facade.Outcome, error) {
		if opts.Around != nil {
			return opts.Around(ctx, task, opts.Executor)
		}
		return opts.Executor.Execute(ctx, task)
	}
	return can
}
