package goal

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

const diedReason = "its process died"

// An entry is one fact about a goal. Besides the times and StillHolds, one field is set.
type entry struct {
	// At is when it was written.
	At time.Time `json:"at"`
	// Elapsed is the goal's active time so far.
	Elapsed time.Duration `json:"elapsed"`

	// Created is set in the first entry.
	Created *creation `json:"created,omitempty"`
	// Launched marks a start or a resume.
	Launched *launch `json:"launched,omitempty"`
	// Ended marks the end of that.
	Ended *ending `json:"ended,omitempty"`

	// Undone marks that the work was taken back.
	Undone *undoing `json:"undone,omitempty"`
	// Redone marks that it was brought back again.
	Redone bool `json:"redone,omitempty"`

	// Approved is the plan that a person has agreed to.
	Approved *approval `json:"approved,omitempty"`

	// Began opens a round. The fields below are about the latest one.
	Began *beginning `json:"began,omitempty"`
	// WorkRun is the id of the run that does its work.
	WorkRun string `json:"workRun,omitempty"`
	// Obstacle is the question that an agent wanted to put to a person.
	Obstacle string `json:"obstacle,omitempty"`
	// Work is how that run ended.
	Work *Work `json:"work,omitempty"`
	// Committed is the commit that the goal's branch has been given.
	Committed string `json:"committed,omitempty"`
	// Evidence is what the checks found. It sets aside the judge's work. After a verdict, it begins a recheck.
	Evidence *Evidence `json:"evidence,omitempty"`
	// StillHolds goes with Evidence, and keeps the judge's work, since the files are those that it saw.
	StillHolds bool `json:"stillHolds,omitempty"`
	// JudgeRun is the id of the run of a new attempt by the judge.
	JudgeRun string `json:"judgeRun,omitempty"`
	// JudgeFault says why that gave no verdict.
	JudgeFault string `json:"judgeFault,omitempty"`
	// Verdict decides the round.
	Verdict *Verdict `json:"verdict,omitempty"`
}

// A creation is a goal's first entry.
type creation struct {
	// Spec says what the goal is.
	Spec Spec `json:"spec"`
	// State identifies the workspace's files at the start.
	State string `json:"state"`
	// Base is the commit that its branch starts from.
	Base string `json:"base,omitempty"`
	// Protected holds the digests of the protected files, by path, in a goal whose first launch is not Guarded.
	Protected map[string]string `json:"protected,omitempty"`
}

// A launch is a start or a resume, with the settings of its runs.
type launch struct {
	journal.Launch
	// Limits are the goal's, with nothing left open.
	Limits Limits `json:"limits"`
	// Judge is the judge's model, if one was named.
	Judge string `json:"judge,omitempty"`
	// Guarded says that a guard has taken the files as they are now for the start.
	Guarded bool `json:"guarded,omitempty"`
	// Checkout is the folder that it works in, if the goal has a branch.
	Checkout string `json:"checkout,omitempty"`
	// Head is the commit that the folder is on.
	Head string `json:"head,omitempty"`
}

// A beginning opens a round.
type beginning struct {
	// State identifies the workspace's files at that moment.
	State string `json:"state"`
	// Notes are those that the round reads.
	Notes []string `json:"notes,omitempty"`
	// LastNote is the number of the request that brought the last of all notes so far.
	LastNote int64 `json:"lastNote,omitempty"`
}

// An ending closes a launch. It is also the error by which any step brings that about.
type ending struct {
	// Status is the goal's from then on.
	Status Status `json:"status"`
	// Reason says why.
	Reason string `json:"reason"`
	// Limit is the one to raise, if the budget is the reason.
	Limit facade.Limit `json:"limit,omitempty"`
	// Interrupted says that the system ended the launch, and no person or limit.
	Interrupted bool `json:"interrupted,omitempty"`
	// Kept tells of work that is not on the goal's branch.
	Kept []facade.Branch `json:"kept,omitempty"`
}

func (e *ending) Error() string { return e.Reason }

func end(status Status, format string, args ...any) *ending {
	return &ending{Status: status, Reason: fmt.Sprintf(format, args...)}
}

// apply takes in the next entry.
func (g *Goal) apply(e entry) {
	g.Updated, g.Elapsed = e.At, e.Elapsed
	if c := e.Created; c != nil {
		g.Spec = c.Spec
		g.Created = e.At
		g.origin = c.State
		g.protected = c.Protected
		g.Base, g.Commit = c.Base, c.Base
		g.Rounds = []Round{{before: c.State}}
	}
	switch round := g.last(); {
	case e.Launched != nil:
		g.applyLaunch(e.Launched)
		round.judgeFaults = 0
	case e.Ended != nil:
		g.setStatus(*e.Ended)
	case e.Undone != nil:
		g.applyUndo(*e.Undone)
	case e.Redone:
		g.applyRedo()
	case e.Approved != nil:
		g.approved = *e.Approved
	case e.Began != nil:
		g.Rounds = append(g.Rounds, Round{Number: len(g.Rounds), Notes: e.Began.Notes, before: e.Began.State})
		g.lastNote = e.Began.LastNote
	case e.WorkRun != "":
		round.Run = e.WorkRun
	case e.Obstacle != "":
		round.obstacle = e.Obstacle
	case e.Work != nil:
		round.Work = e.Work
	case e.Committed != "":
		g.Commit, round.Commit = e.Committed, e.Committed
	case e.Evidence != nil:
		proof := Proof{Evidence: e.Evidence}
		if e.StillHolds {
			proof.Verdict = round.Latest().Verdict
		}
		if round.Latest().Verdict != nil {
			round.Rechecks = append(round.Rechecks, Proof{})
		}
		round.setLatest(proof)
		round.judging = round.judging && e.StillHolds
		if slices.ContainsFunc(e.Evidence.Checks, func(c Check) bool { return !c.Passed && c.Attempt > 1 }) {
			g.flakes++
		}
	case e.JudgeRun != "":
		round.JudgeRuns = append(round.JudgeRuns, e.JudgeRun)
		round.judging = true
	case e.JudgeFault != "":
		round.judging = false
		round.judgeFaults++
	case e.Verdict != nil:
		round.setLatest(Proof{round.Latest().Evidence, e.Verdict})
		round.judging = false
	}
}

func (g *Goal) applyLaunch(l *launch) {
	// Whoever resumes a goal that was stuck has looked at it, and may have cured the cause.
	if g.Status == Blocked || g.Status == Complete || g.undone != nil {
		g.freshFrom = g.last().Number + 1
	}
	if l.Guarded {
		g.guarded, g.earlierDeciders, g.hidEarlier = true, g.Deciders(), g.HidesWork()
	}
	g.setStatus(ending{Status: Active})
	g.undone = nil
	g.launches++
	g.launch = l.Launch
	g.Model = l.Model
	g.Judge = l.Judge
	g.Limits = l.Limits
	g.isShared = g.isShared || l.Head != g.Commit
	g.Checkout, g.Commit = l.Checkout, l.Head
}

func (g *Goal) setStatus(to ending) {
	g.Status = to.Status
	g.Reason = to.Reason
	g.Limit = to.Limit
	g.Interrupted = to.Interrupted
	g.Kept = to.Kept
}

// fold reads a goal from its entries, and its usage from its runs. owned says that a process has it now.
func fold(j *journal.Journal, id string, entries [][]byte, owned bool) (Goal, error) {
	g := Goal{ID: id}
	for i, data := range entries {
		var e entry
		if err := json.Unmarshal(data, &e); err != nil || i == 0 && e.Created == nil {
			return g, fmt.Errorf("entry %d of %s %w", i, id, journal.ErrDamaged)
		}
		g.apply(e)
	}
	lastEvent := g.Updated
	for i := range g.Rounds {
		round := &g.Rounds[i]
		for _, id := range append([]string{round.Run}, round.JudgeRuns...) {
			if id == "" {
				continue
			}
			run, err := j.Run(id)
			if err != nil {
				return g, err
			}
			g.Asks += run.Asks
			g.Rejections += run.Rejections
			g.Usage = g.Usage.Add(run.Usage)
			round.Usage = round.Usage.Add(run.Usage)
			if run.Updated.After(lastEvent) {
				lastEvent = run.Updated
			}
		}
	}
	switch {
	case g.Status == Active && owned:
		g.Elapsed = g.lastSign(j, lastEvent).ActiveNow()
	case g.Status == Active:
		g.Elapsed = g.lastSign(j, lastEvent).Active
		g.setStatus(ending{Status: Paused, Reason: diedReason, Interrupted: true})
	}
	_, err := g.readNotes(j)
	return g, err
}

// lastSign returns the last moment at which a launch that has not ended is known to have been at work. lastEvent is
// the time of the latest event of the goal's runs, which has to do if the launch has left no sign of life.
func (g *Goal) lastSign(j *journal.Journal, lastEvent time.Time) journal.Sign {
	switch sign := j.LastSign(g.ID, g.launches); {
	case sign == nil:
		return journal.Sign{At: lastEvent, Active: g.Elapsed + lastEvent.Sub(g.Updated)}
	case sign.Active > g.Elapsed:
		return *sign
	}
	return journal.Sign{At: g.Updated, Active: g.Elapsed}
}

// readNotes sets Notes to those that no round has read, and returns the number of the newest note's request.
func (g *Goal) readNotes(j *journal.Journal) (last int64, err error) {
	requests, err := j.Requests(g.ID, g.lastNote)
	g.Notes = nil
	last = g.lastNote
	for _, request := range requests {
		if request.Note != "" {
			g.Notes = append(g.Notes, request.Note)
			last = request.Number
		}
	}
	g.Notes = slices.Compact(g.Notes) // A resume that was refused may have been repeated with its note.
	return last, err
}

// Get returns the goal with the whole id.
func Get(j *journal.Journal, id string) (Goal, error) {
	entries, owned, err := j.Goal(id)
	if err != nil {
		return Goal{}, err
	}
	return fold(j, id, entries, owned)
}

// List returns the goals of a workspace, or with an empty one all goals, newest first.
func List(j *journal.Journal, workspace string) ([]Goal, error) {
	ids, err := j.Goals(workspace)
	if err != nil {
		return nil, err
	}
	goals := []Goal{}
	for _, id := range ids {
		g, err := Get(j, id)
		if err == nil {
			goals = append(goals, g)
		} else if !errors.Is(err, journal.ErrNoGoal) { // It may just have been cleared.
			return nil, err
		}
	}
	return goals, nil
}
