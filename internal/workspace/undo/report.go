package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/versions"
	"github.com/glmflow/glmflow/journal"
)

// An Outcome says what became of a file.
type Outcome string

// The outcomes. A diff gives only NotCovered.
const (
	Restored Outcome = "restored"
	Removed  Outcome = "removed"
	// Already is for a file that was as before the run.
	Already Outcome = "already"
	Refused Outcome = "refused"
	// NotCovered is for a file that git ignores, or whose change the run did not record.
	NotCovered Outcome = "not-covered"
)

// A File is one that a run changed, or may have.
type File struct {
	Path string `json:"path"`
	// Change is added, modified or deleted, and empty if it is not known.
	Change  string  `json:"change,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
	Reason  string  `json:"reason,omitempty"`
}

// A Report is the answer of a diff or an undo.
type Report struct {
	RunID string `json:"runId"`
	Files []File `json:"files"`
	// Patch is a diff's.
	Patch string `json:"patch,omitempty"`
	// Notes tell of what else is not covered.
	Notes []string `json:"notes,omitempty"`
	// Predecessors holds those that changed files too and are not undone, the latest first.
	Predecessors []string `json:"predecessors,omitempty"`
}

// A Place is where a run's files and their versions are.
type Place struct {
	Workspace *workspace.Workspace
	StateDir  string
}

// Check returns an error if the record cannot be trusted at all.
func (r *Record) Check() error {
	if r.partial {
		return fmt.Errorf("the workspace of %s was too large to survey, so what the run changed is not known", r.run.ID)
	}
	return nil
}

// report lists the files, and calls handle for each that is covered.
func (r *Record) report(ctx context.Context, at Place, handle func(*File, *edit)) (*Report, error) {
	report := &Report{RunID: r.run.ID, Files: []File{}, Predecessors: r.earlier}
	unrecorded, err := r.findUnrecorded(ctx, at)
	if err != nil {
		return nil, err
	}
	names := r.paths()
	ignored := at.Workspace.IgnoredAmong(ctx, names)
	for _, name := range names {
		e, file := r.edits[name], File{Path: name, Change: "modified"}
		switch {
		case r.wasIgnored(name), e.before == "" && ignored[name] && !isKept(at, e.after):
			file = File{Path: name, Outcome: NotCovered, Reason: "git ignores it, or did when the run began"}
		case e.before == "":
			file.Change = "added"
		case e.after == "":
			file.Change = "deleted"
		}
		report.Files = append(report.Files, file)
		delete(unrecorded, name)
	}
	// What was added makes way first, since a file may have taken a folder's place, or the reverse.
	for _, added := range []bool{true, false} {
		for i := range report.Files {
			if file := &report.Files[i]; file.Change != "" && (file.Change == "added") == added && ctx.Err() == nil {
				handle(file, r.edits[file.Path])
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unrecorded)) {
		report.Files = append(report.Files, File{Path: name, Outcome: NotCovered, Reason: "it changed after the last record before a kill, by the run or by someone else"})
	}
	if r.git {
		report.Notes = append(report.Notes, "the run also changed git's commits, refs, index or settings, which is not covered")
	}
	return report, ctx.Err()
}

func isKept(at Place, digest string) bool {
	_, err := versions.In(at.StateDir).Get(digest)
	return err == nil
}

// findUnrecorded returns the files that a killed launch may have changed without recording it.
func (r *Record) findUnrecorded(ctx context.Context, at Place) (map[string]bool, error) {
	names := maps.Clone(r.unrecorded)
	maps.DeleteFunc(names, func(_ string, is bool) bool { return !is })
	if !r.killed || !r.worked || r.run.Status == journal.Running {
		return names, nil
	}
	surveyor := at.Workspace.Surveyor(at.StateDir, facade.DigestOfOutput)
	now, err := surveyor.Tree(ctx, nil)
	if errors.Is(err, workspace.ErrTooLarge) {
		return nil, fmt.Errorf("look for what the run had not recorded: the workspace %w", err)
	} else if err != nil {
		return nil, err
	}
	if err := surveyor.Files(ctx, now.Digests, slices.Collect(maps.Keys(r.tree)), nil); err != nil {
		return nil, err
	}
	for _, tree := range []map[string]string{r.tree, now.Digests} {
		for name := range tree {
			if was, is := r.tree[name], now.Digests[name]; was != is && was != facade.DigestOfOutput && is != facade.DigestOfOutput && !isOfGit(name) {
				names[name] = true
			}
		}
	}
	return names, nil
}

// version returns the one with a digest, or nil for no file.
func version(store *versions.Store, digest string) (*versions.Version, error) {
	if digest == "" {
		return nil, nil
	}
	v, err := store.Get(digest)
	if err != nil {
		return nil, fmt.Errorf("%w; files above %d MiB, or with a provider's key in them, are not covered", err, versions.MaxBytes>>20)
	}
	return &v, nil
}
