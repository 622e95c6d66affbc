package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/guard"
	"github.com/glmflow/glmflow/internal/workspace/undo"
	"github.com/glmflow/glmflow/journal"
)

// NamesGoal reports whether prefix is the start of a goal's id, and of no run's.
func (a *App) NamesGoal(prefix string) bool {
	j, err := a.openJournal()
	if err != nil || prefix == "" {
		return false
	}
	_, runErr := j.Find(prefix)
	_, goalErr := j.FindGoal(prefix)
	return errors.Is(runErr, journal.ErrNotFound) && !errors.Is(goalErr, journal.ErrNoGoal)
}

// goalWork is all that a goal's rounds have changed: in the workspace, or on its branch.
type goalWork struct {
	// place is the user's workspace.
	place undo.Place
	// record is nil if the goal has a branch, or if no round has worked.
	record *undo.Record
	// unrecorded holds the files that rounds have changed without a record.
	unrecorded []undo.File
	// doubt is set if an unfinished round may have changed further files.
	doubt error
	// commits are set if it has a branch.
	commits undo.Commits
	// report has the ids and notes, and no files yet.
	report *undo.Report
}

func (a *App) workOf(g *goal.Goal, changes goal.Changes) (work goalWork, err error) {
	work.report = &undo.Report{RunID: g.ID, GoalID: g.ID, Branch: g.Branch, Files: []undo.File{}}
	if work.place, err = a.placeOf(g.Workspace); err != nil {
		return work, err
	}
	if g.Branch != "" {
		work.commits = undo.Commits{Workspace: work.place.Workspace, From: g.Base, To: changes.Commit}
		return work, nil
	}
	runs := make([]journal.Run, len(changes.Runs))
	for i, id := range changes.Runs {
		if runs[i], err = a.journal.Run(id); err != nil {
			return work, err
		}
	}
	if len(runs) == 0 {
		return work, nil
	}
	wasSetAside := func(name string) bool {
		_, here := os.Lstat(filepath.Join(g.Workspace, name))
		_, aside := os.Lstat(filepath.Join(guard.AsideFolder(a.journal.GoalFolder(g.ID)), name))
		return here != nil && aside == nil
	}
	if work.record, err = undo.LoadAll(a.journal, runs, wasSetAside); err != nil {
		return work, err
	}
	work.unrecorded = unrecordedBy(g.Rounds, work.record)
	if g.Rounds[len(g.Rounds)-1].Work == nil && work.record.EndsInGap() {
		work.doubt = errors.New("its unfinished round may have changed files without a record")
	}
	return work, work.record.Check()
}

func unrecordedBy(rounds []goal.Round, record *undo.Record) (files []undo.File) {
	isListed := map[string]bool{}
	for _, file := range record.Files() {
		isListed[file.Path] = true
	}
	words := map[string]string{"A": "added", "D": "deleted"}
	for _, round := range rounds {
		if round.Work == nil || !record.IsUnsurveyed(round.Run) {
			continue
		}
		for _, change := range round.Work.Changes {
			if status, path, _ := strings.Cut(change, " "); !isListed[path] {
				isListed[path] = true
				files = append(files, undo.File{
					Path: path, Change: cmp.Or(words[status], "modified"), Outcome: undo.NotCovered,
					Reason: "the glmflow that began its round kept no record of it",
				})
			}
		}
	}
	return files
}

func (w goalWork) files(ctx context.Context) ([]undo.File, error) {
	switch {
	case w.report.Branch != "":
		return w.commits.Files(ctx)
	case w.record != nil:
		return append(w.record.Files(), w.unrecorded...), w.doubt
	}
	return nil, nil
}

// apply gives the report what a diff, an undo or a redo of the record finds.
func (w goalWork) apply(
	ctx context.Context, act func(*undo.Record, context.Context, undo.Place) (*undo.Report, error),
) error {
	if w.record == nil {
		return nil
	}
	found, err := act(w.record, ctx, w.place)
	if err == nil {
		w.report.Files = append(found.Files, w.unrecorded...)
		w.report.Patch, w.report.Notes = found.Patch, found.Notes
		if w.doubt != nil && found.Notes == nil {
			w.report.Notes = []string{w.doubt.Error()}
		}
	}
	return err
}

// diffGoal is Diff for all of a goal's rounds.
func (a *App) diffGoal(ctx context.Context, prefix string) (*undo.Report, error) {
	g, err := a.findGoal(prefix, unfinished)
	if err != nil {
		return nil, err
	}
	changes, err := goal.ChangesOf(a.journal, &g)
	if err != nil {
		return nil, err
	}
	work, err := a.workOf(&g, changes)
	if err != nil {
		return nil, err
	}
	if g.Branch == "" {
		return work.report, work.apply(ctx, (*undo.Record).Diff)
	}
	work.report.Notes = view.KeptNotes(g.Kept)
	for _, kept := range g.Kept { // That branch has the round which is unfinished too.
		if kept.Problem == "" && !changes.Undone {
			work.commits.To = "refs/heads/" + kept.Name
		}
	}
	if work.report.Files, err = work.commits.Files(ctx); err == nil {
		work.report.Patch, err = work.commits.Patch(ctx)
	}
	return work.report, err
}

// undoGoal is Undo for all of a goal's rounds. It puts a branch of the goal's own back where it started.
func (a *App) undoGoal(ctx context.Context, prefix string) (report *undo.Report, err error) {
	found, err := a.findGoal(prefix, unfinished)
	if err != nil {
		return nil, err
	}
	err = goal.Undo(a.journal, found.ID, func(g *goal.Goal, changes goal.Changes) ([]facade.Branch, error) {
		a.env.RecoverMerge(g.Workspace)
		work, err := a.workOf(g, changes)
		if report = work.report; err != nil {
			return nil, err
		}
		if g.Branch == "" {
			if err := work.apply(ctx, (*undo.Record).Restore); err != nil {
				return nil, err
			}
			return nil, a.retract(ctx, g.Workspace, report, changes.Runs...)
		}
		if err := a.moveBranch(ctx, work, changes.Commit, g.Base); err != nil {
			return nil, err
		}
		kept := a.releaseGoal(ctx, g.ID)
		report.Notes = view.KeptNotes(kept)
		return kept, a.retract(ctx, g.Workspace, report, changes.Runs...)
	})
	return report, explainActive(err, found.ID)
}

// redoGoal is Redo for all of a goal's rounds.
func (a *App) redoGoal(ctx context.Context, prefix string) (report *undo.Report, err error) {
	found, err := a.findGoal(prefix, unfinished)
	if err != nil {
		return nil, err
	}
	err = goal.Redo(a.journal, found.ID, func(g *goal.Goal, changes goal.Changes) (bool, error) {
		work, err := a.workOf(g, changes)
		if report = work.report; err != nil {
			return false, err
		}
		if g.Branch != "" {
			err = a.moveBranch(ctx, work, g.Base, changes.Commit)
		} else {
			err = work.apply(ctx, (*undo.Record).Redo)
		}
		if err != nil {
			return false, err
		}
		return !hasRefused(report), a.reinstate(ctx, g.Workspace, report, changes.Runs...)
	})
	return report, explainActive(err, found.ID)
}

func explainActive(err error, id string) error {
	if errors.Is(err, journal.ErrOwned) {
		return fmt.Errorf("%w; pause it first, with: glmflow goal pause %s", err, view.ShortID(id))
	}
	return err
}

// moveBranch moves a goal's branch from one commit to another, and reports what that does to its files.
func (a *App) moveBranch(ctx context.Context, work goalWork, from, to string) (err error) {
	if work.report.Files, err = work.commits.Files(ctx); err != nil {
		return err
	}
	executor := a.env.NewExecutor()
	defer executor.EndBackground()
	hasMoved, err := executor.MoveBranch(ctx, work.place.Workspace.Root(), work.report.Branch, from, to)
	if err != nil {
		return refusal.New(refusal.NotUndoable, "%v", err)
	}
	gone := "deleted"
	if to == work.commits.From {
		gone = "added"
	}
	for i := range work.report.Files {
		switch file := &work.report.Files[i]; {
		case !hasMoved:
			file.Outcome = undo.Already
		case file.Change == gone:
			file.Outcome = undo.Removed
		default:
			file.Outcome = undo.Restored
		}
	}
	return nil
}

// releaseGoal removes a goal's checkout and its temporary files. It returns the work that was not on its branch.
func (a *App) releaseGoal(ctx context.Context, id string) []facade.Branch {
	executor := a.env.NewExecutor()
	defer executor.EndBackground()
	return executor.Release(context.WithoutCancel(ctx), id, true)
}

func (a *App) placeOf(root string) (undo.Place, error) {
	ws, err := workspace.Open(root, a.env.Settings.ChildEnviron())
	return undo.Place{Workspace: ws, StateDir: a.StateDir(), Secrets: a.env.Settings.Secrets()}, err
}
