// Package undo shows and takes back what a run did to a workspace's files.
//
// The journal says which files a run changed, by their digests before and after, and the store has
// their contents. A file is replaced only while it is as the run left it, and deleted only if it is
// known not to have been there before.
package undo

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// A Record is what one run is known to have changed.
type Record struct {
	run   journal.Run
	edits map[string]*edit
	// tree holds the digests as the run last knew them.
	tree map[string]string
	// ignored and empty hold journal.Change's, of all launches.
	ignored, empty map[string]bool
	// partial says that the workspace was too large to survey, and git that the run changed git's state.
	partial, git bool
	// worked says that it started a node.
	worked bool
	// killed says that the last launch never ended. unrecorded holds what had changed after other such launches.
	killed     bool
	unrecorded map[string]bool
	// earlier holds the predecessors that changed files and are not undone, the latest first.
	earlier []string
}

// An edit is all of a run's changes to one file. An empty digest means no file.
type edit struct {
	before, after string
	// mixed says that someone else changed the file between two of them.
	mixed bool
}

// Load reads the record of a run.
func Load(j *journal.Journal, run journal.Run) (*Record, error) {
	line := []journal.Run{run}
	for run.Follows != "" {
		var err error
		if run, err = j.Run(run.Follows); err != nil {
			return nil, err
		}
		line = append(line, run)
	}
	r := &Record{tree: map[string]string{}}
	for _, run := range slices.Backward(line) {
		earlier := r.earlier
		if len(r.paths()) > 0 && !r.run.Undone {
			earlier = slices.Insert(earlier, 0, r.run.ID)
		}
		r = &Record{
			run: run, tree: r.tree, earlier: earlier, partial: r.tree[facade.SurveyPartial] != "",
			edits: map[string]*edit{}, ignored: map[string]bool{}, empty: map[string]bool{}, unrecorded: map[string]bool{},
		}
		if err := r.read(j); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *Record) read(j *journal.Journal) error {
	afterKill := false
	for event, err := range j.Events(r.run.ID, 0) {
		if err != nil {
			return err
		}
		switch event.Kind {
		case journal.RunLaunched:
			afterKill, r.killed = r.killed, true
		case journal.RunSettled:
			r.killed = false
		case journal.NodeStarted, journal.NodeSettled:
			afterKill, r.worked = false, r.worked || event.Kind == journal.NodeStarted
		case journal.WorkspaceChanged:
			if err := readTree(j, event.Change, &r.tree); err != nil {
				return err
			}
			r.apply(event.Change, afterKill)
		}
	}
	return nil
}

func readTree(j *journal.Journal, change *journal.Change, tree *map[string]string) error {
	if change.Tree == "" {
		return nil
	}
	data, err := j.Blob(change.Tree)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, tree)
}

func (r *Record) apply(change *journal.Change, afterKill bool) {
	for _, name := range change.Ignored {
		r.ignored[name] = true
	}
	for _, name := range change.Empty {
		r.empty[name] = true
	}
	for name, after := range change.Files {
		before, e := r.tree[name], r.edits[name]
		switch r.tree[name] = after; {
		case before == facade.DigestOfOutput || after == facade.DigestOfOutput || change.Found:
		case isOfGit(name):
			r.git = r.git || change.By != nil
		case change.By == nil:
			r.unrecorded[name] = r.unrecorded[name] || afterKill
		case e == nil:
			r.edits[name] = &edit{before: before, after: after}
		default:
			e.mixed, e.after = e.mixed || e.after != before, after
		}
	}
	r.partial = r.partial || r.tree[facade.SurveyPartial] != ""
}

func isOfGit(name string) bool { return strings.Contains("/"+name+"/", "/.git/") }

// paths lists the files that the run left changed, in order.
func (r *Record) paths() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.edits)), func(name string) bool { return r.edits[name].before == r.edits[name].after })
}

// wasIgnored reports whether a launch could not see the file, or whether there was one.
func (r *Record) wasIgnored(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if r.ignored[dir+"/"] {
			return true
		}
	}
	return r.ignored[name]
}

// Needed returns the digests of the versions that any run's diff or undo may need. It returns nil
// while a run is running, which may have stored what it has yet to record.
func Needed(j *journal.Journal) (map[string]bool, error) {
	needed := map[string]bool{}
	for run, err := range j.Runs("") {
		if err != nil || run.Status == journal.Running {
			return nil, err
		}
		r, err := Load(j, run)
		if err != nil && j.IsRemoved(run.ID) {
			continue
		} else if err != nil {
			return nil, err
		}
		for _, e := range r.edits {
			needed[e.before], needed[e.after] = true, true
		}
	}
	return needed, nil
}
