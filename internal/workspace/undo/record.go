package undo

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/journal"
)

// A Record is what one run is known to have changed.
type Record struct {
	// journal has the run.
	journal *journal.Journal
	// run is its summary.
	run journal.Run
	// since is a time before all of the edits.
	since time.Time
	// lineBegan is when the first of its predecessors was created, or it itself if it has none.
	lineBegan time.Time
	// edits holds its changes, by path.
	edits map[string]*edit
	// tree holds the digests as the run last knew them.
	tree map[string]string
	// ignored holds what the surveys of its launches left out.
	ignored map[string]bool
	// empty holds the folders that were empty then.
	empty map[string]bool
	// vanished holds the step in which each of the ignored paths went, if the run may have done that.
	vanished map[string]int
	// step grows with each event of a node. The changes that one survey found share one.
	step int
	// partial says that the workspace was too large to survey.
	partial bool
	// git says that the run changed git's state.
	git bool
	// gaps says where the record may lack changes.
	gaps gaps
	// unrecorded holds the files that changed in such a gap, each with its digest before the run or the gap.
	unrecorded map[string]string
	// isSurveyed says that the run which is being read has had its first survey.
	isSurveyed bool
	// unsurveyed holds the runs in which a node started before that, as in the goals of format 1.
	unsurveyed map[string]bool
	// earlier holds the predecessors that changed files, or may have, and are not undone, the latest first.
	earlier []string
	// earlierGaps holds those of them whose records may lack changes.
	earlierGaps []string
}

// An edit is all of a run's changes to one file. An empty digest means no file.
type edit struct {
	// before is the file's digest as the run found it.
	before string
	// after is its digest as the run left it.
	after string
	// first is its digest after the first of the changes.
	first string
	// last is its digest before the last of them, if there were several.
	last string
	// firstStep and lastStep are those of the first change and of the last.
	firstStep, lastStep int
	// between holds the digests that it had before each of the later ones, which a rewind may need.
	between []string
	// mixed says that someone else changed the file between two of them.
	mixed bool
	// shared holds the digests that it had from then on, each before one of the run's changes.
	shared []string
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
	r := &Record{journal: j, tree: map[string]string{}, lineBegan: run.Created}
	for _, run := range slices.Backward(line) {
		r = r.next(run)
		if err := r.read(); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// LoadAll reads the records of runs that came one after another, and have no predecessors, as one. An undo of that
// is journaled with the last of them. Files that they added and that isGone knows to be gone are left out.
func LoadAll(j *journal.Journal, runs []journal.Run, isGone func(name string) bool) (*Record, error) {
	r := (&Record{journal: j, tree: map[string]string{}, lineBegan: runs[0].Created}).next(runs[0])
	for _, run := range runs {
		r.run, r.isSurveyed = run, false
		if err := r.read(); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(r.edits, func(name string, e *edit) bool { return e.before == "" && isGone(workspace.Unspell(name)) })
	return r, nil
}

// IsUnsurveyed reports whether one of the runs of a LoadAll has worked without a record of what it changed.
func (r *Record) IsUnsurveyed(run string) bool { return r.unsurveyed[run] }

// EndsInGap reports whether the last run may have changed files since its last record.
func (r *Record) EndsInGap() bool { return r.gaps.isAtEnd() || r.unsurveyed[r.run.ID] }

// Files lists those that the run is known to have left changed, without a look at the workspace. Those that changed
// in a gap before a later launch are NotCovered.
func (r *Record) Files() []File {
	files := []File{}
	for _, name := range r.paths() {
		files = append(files, File{Path: name, Change: changeOf(r.edits[name].before, r.edits[name].after)})
	}
	for _, name := range slices.Sorted(maps.Keys(r.unrecorded)) {
		if before, e := r.unrecorded[name], r.edits[name]; before != r.tree[name] && (e == nil || e.before == e.after) {
			files = append(files, File{Path: name, Change: changeOf(before, r.tree[name]), Outcome: NotCovered})
		}
	}
	return files
}

// next returns the record of the run that follows r's, before any of its events.
func (r *Record) next(run journal.Run) *Record {
	next := &Record{
		journal: r.journal, run: run, tree: r.tree, partial: r.tree[facade.SurveyPartial] != "",
		earlier: r.earlier, earlierGaps: r.earlierGaps, since: run.Created, lineBegan: r.lineBegan,
		edits: map[string]*edit{}, ignored: map[string]bool{}, empty: map[string]bool{},
		vanished: map[string]int{}, unrecorded: map[string]string{}, unsurveyed: map[string]bool{},
	}
	hasGap := r.gaps.isAtEnd() || len(r.unrecorded) > 0
	if !r.run.Undone && (hasGap || len(r.paths()) > 0) {
		next.earlier = slices.Insert(next.earlier, 0, r.run.ID)
	}
	if hasGap {
		next.earlierGaps = slices.Insert(next.earlierGaps, 0, r.run.ID)
	}
	return next
}

func (r *Record) read() error {
	for event, err := range r.journal.Events(r.run.ID, 0) {
		if err != nil {
			return err
		}
		r.gaps.apply(&event)
		if event.Node != "" {
			r.step++
		}
		if event.Kind == journal.NodeStarted && !r.isSurveyed {
			r.unsurveyed[r.run.ID] = true
		}
		if event.Kind != journal.WorkspaceChanged {
			continue
		}
		r.isSurveyed = true
		if err := r.readSurvey(event.Change); err != nil {
			return err
		}
		r.apply(event.Change)
	}
	return nil
}

// readSurvey takes in what a launch's first survey has stored.
func (r *Record) readSurvey(change *journal.Change) error {
	ignored, empty, err := r.journal.Unseen(change)
	for _, name := range ignored {
		r.ignored[name] = true
	}
	for _, name := range empty {
		r.empty[name] = true
	}
	if err == nil && change.Tree != "" {
		r.tree, err = r.journal.Tree(change.Tree)
	}
	return err
}

func (r *Record) apply(change *journal.Change) {
	for _, name := range change.Vanished {
		r.vanished[name] = r.step
	}
	for name, after := range change.Files {
		before, e := r.tree[name], r.edits[name]
		r.tree[name] = after
		switch {
		case isOutput(before, after) || change.Found:
		case isOfGit(name):
			r.git = r.git || change.By != nil
		case change.By == nil && r.gaps.open:
			r.addUnrecorded(r.unrecorded, name, before)
		case change.By == nil:
		case e == nil:
			r.edits[name] = &edit{before: before, after: after, first: after, firstStep: r.step, lastStep: r.step}
		default:
			e.mixed = e.mixed || e.after != before
			if e.mixed && before != "" {
				e.shared = append(e.shared, before)
			}
			e.between = append(e.between, before)
			e.last, e.after, e.lastStep = before, after, r.step
		}
	}
	r.partial = r.partial || r.tree[facade.SurveyPartial] != ""
}

func isOutput(before, after string) bool {
	return before == facade.DigestOfOutput || after == facade.DigestOfOutput
}

func isOfGit(name string) bool { return strings.Contains("/"+name+"/", "/.git/") }

// paths lists the files that the run left changed, in order.
func (r *Record) paths() []string {
	isUnchanged := func(name string) bool { return r.edits[name].before == r.edits[name].after }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.edits)), isUnchanged)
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

// Needed returns the digests of the versions that any run's diff, undo, redo or rewind may need. It returns nil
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
			for _, digest := range e.between {
				needed[digest] = true
			}
		}
		undos, err := r.undos()
		if err != nil {
			return nil, err
		}
		for _, undo := range undos {
			for _, file := range undo.Taken {
				needed[file.Copy] = true
			}
		}
	}
	return needed, nil
}
