package estimate

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// The bounds on what is read of the journal.
const (
	// maxScanned is how many of the workspace's runs are looked at, and maxOpened how many of those are read.
	maxScanned = 2000
	maxOpened  = 30
	// maxRuns is how many an estimate rests on.
	maxRuns = 10
	// maxEvents holds for all of them together.
	maxEvents = 200_000
)

// minLikeness is how many bytes the instructions of two sites must start with to be taken for the same.
const minLikeness = 6

// An Earlier is a run of the same workflow.
type Earlier struct {
	run   journal.Run
	trace Trace
	// isWhole says that it completed and was read to its end, so that it tells how many asks there are.
	isWhole bool
	// isEdited and hasOtherArgs say how it differs from the plan.
	isEdited, hasOtherArgs bool
	// sites holds its sites by the ids that they have in the plan's script.
	sites map[string]*site
}

// Read returns the latest runs of the plan's workflow that finished an ask, newest first. It takes those with another
// model only if there are none with the plan's. With an error it returns what it could read.
func Read(j *journal.Journal, plan Plan) ([]Earlier, error) {
	var same, others []journal.Run
	scanned := 0
	for run, err := range j.Runs(plan.Input.Workspace) {
		if err != nil {
			return nil, err
		}
		switch {
		case !plan.mayHaveHad(run):
		case run.Launch.Model == plan.Model.String():
			same = append(same, run)
		case len(others) < maxOpened:
			others = append(others, run)
		}
		if scanned++; scanned == maxScanned || len(same) == maxOpened {
			break
		}
	}
	found, err := readRuns(j, plan, same)
	if found == nil && err == nil {
		return readRuns(j, plan, others)
	}
	return found, err
}

// mayHaveHad reports whether a run may be of the plan's workflow, and has asks to learn from.
func (p Plan) mayHaveHad(run journal.Run) bool {
	if run.Status == journal.Running || run.Goal != "" || run.Asks+run.Reused == 0 {
		return false
	}
	if run.Workflow != "" {
		return run.Workflow == p.Input.Workflow()
	}
	return filepath.Base(run.Name) == filepath.Base(p.Input.Program.Name) || run.Name == p.Input.Name
}

func readRuns(j *journal.Journal, plan Plan, runs []journal.Run) (found []Earlier, err error) {
	left := int64(maxEvents)
	for _, run := range runs {
		if len(found) == maxRuns || left <= 0 || found != nil && run.Events > left {
			break
		}
		earlier, err := readRun(j, plan, run, left)
		if err != nil && !j.IsRemoved(run.ID) {
			return found, err
		}
		left -= run.Events
		if err == nil && earlier.samples() > 0 {
			found = append(found, earlier)
		}
	}
	return found, nil
}

// readRun reads up to most events. The result has no sites if the run turns out to be of another script.
func readRun(j *journal.Journal, plan Plan, run journal.Run, most int64) (Earlier, error) {
	header, program, err := j.Header(run.ID)
	if err != nil || header.ScriptPath != "" && header.ScriptPath != plan.Input.ScriptPath {
		return Earlier{}, err
	}
	e := Earlier{
		run:          run,
		isWhole:      run.Status == journal.Completed && run.Events <= most,
		isEdited:     header.ScriptHash != plan.Input.Program.Hash,
		hasOtherArgs: string(header.Args) != string(plan.Input.Args),
	}
	for event, err := range j.Outlines(run.ID, 0) {
		if err != nil {
			return Earlier{}, err
		}
		if event.Seq >= most {
			break
		}
		e.trace.Apply(event)
	}
	e.sites = e.trace.byID
	if e.isEdited {
		// Scripts that have no file share a name, so their places say nothing.
		keepsPlaces := header.ScriptPath != "" && askSites(program) == askSites(plan.Input.Program)
		e.sites = pair(plan, e.trace.sites, keepsPlaces)
	}
	return e, nil
}

// samples counts the finished asks at the sites that the plan's script still has.
func (e Earlier) samples() (n int) {
	for _, s := range e.sites {
		n += len(s.samples)
	}
	return n
}

func askSites(program *facade.Program) (n int) {
	for _, s := range program.Plan.Sites {
		if s.Op == facade.OpAsk {
			n++
		}
	}
	return n
}

// pair finds the sites of an earlier script in the plan's. An edit renumbers them, so those whose instructions start
// most alike go together. If the edit keepsPlaces, the rest go by their ids.
func pair(plan Plan, earlier []*site, keepsPlaces bool) map[string]*site {
	type candidate struct {
		id       string
		then     *site
		likeness int
	}
	var candidates []candidate
	for _, then := range earlier {
		for _, now := range plan.Trace.sites {
			likeness := sharedStart(now.label, then.label)
			if likeness < minLikeness && now.label != then.label {
				continue
			}
			if now.id == then.id {
				likeness++ // That settles a tie.
			}
			candidates = append(candidates, candidate{now.id, then, likeness})
		}
		if keepsPlaces {
			candidates = append(candidates, candidate{then.id, then, 0})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	paired, taken := map[string]*site{}, map[*site]bool{}
	for _, c := range candidates {
		if paired[c.id] == nil && !taken[c.then] {
			paired[c.id], taken[c.then] = c.then, true
		}
	}
	return paired
}

func sharedStart(a, b string) int {
	a, b = strings.ToLower(a), strings.ToLower(b)
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
