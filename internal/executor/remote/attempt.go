package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/executor/host"
	"github.com/glmflow/glmflow/internal/executor/remote/bridge"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
)

// An attempt is one worker's try at a dispatch. It goes on from the last checkpoint in the store.
type attempt struct {
	*worker
	id, title string
	cancel    context.CancelCauseFunc
	// verdicts has the answers to checks, and news gets the commit of each checkpoint.
	verdicts chan bridge.Kind
	news     chan string

	ticket  ticket
	job     job
	store   *store
	replica *host.Replica

	// checking keeps checks apart, and mu guards the rest.
	checking sync.Mutex
	mu       sync.Mutex
	// tip is the commit in the store, which has so many steps. held are to follow them.
	tip    string
	stored int
	held   []step
	// state, used and subagents are as of the last step. acts says that files may change at any time.
	state     string
	used      facade.Usage
	subagents int
	acts      bool
	// lost is why no more can be stored.
	lost error
}

func (a *attempt) serve(ctx context.Context, data []byte) (err error) {
	if a.ticket, err = readTicket(data); err != nil {
		return refusal{err}
	}
	a.ticket.Store = cmp.Or(a.Store, a.ticket.Store)
	history, freeHistory := a.folders.takeHistory(a.ticket)
	defer freeHistory()
	home, scratch, freeSlot := a.folders.takeSlot()
	defer freeSlot()
	site := worktree.Site{Home: home, Store: filepath.Join(home, "store"), History: history.dir}
	earlier, err := a.load(ctx, history, site)
	if errors.Is(err, errGone) {
		return refusal{fmt.Errorf("%s does not have it; give the worker and the run the same store", a.ticket.Store)}
	} else if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	} else if hasEnding(earlier) {
		return nil
	}

	a.title = fmt.Sprintf("%s  %s  ", a.ticket.Run, a.job.Call.Node)
	a.Log("start   " + a.title)
	executor := a.NewExecutor(a.job.NoProject)
	defer executor.EndBackground()
	task := a.taskAfter(earlier, scratch)
	if a.job.Call.IsOnce() && len(earlier) > 0 {
		return a.finish(ctx, executor, facade.Outcome{}, errors.New("another worker was lost while it had a command that is to run once; a resume asks whether to run it again"))
	}
	if err := a.put(ctx, step{Worker: a.name, Progress: facade.Progress{Notice: a.greeting(task.Access, len(earlier) > 0)}}); err != nil {
		return err
	}
	var outcome facade.Outcome
	if a.replica, err = executor.Replicate(ctx, task, site, a.job.Repository, a.state); err == nil {
		outcome, err = a.replica.Execute(ctx, task)
	}
	return a.finish(ctx, executor, outcome, err)
}

// load fetches the job, and returns the steps of earlier attempts.
func (a *attempt) load(ctx context.Context, history *history, site worktree.Site) (_ []step, err error) {
	t, environ := a.ticket, a.NewExecutor(true).Environ()
	if err := history.bring(ctx, environ, t); err != nil {
		return nil, err
	}
	if a.store, err = makeStore(ctx, site.Store, environ, t, history.dir); err != nil {
		return nil, err
	}
	if err := insist(ctx, func() error { return a.store.fetch(ctx, t.ID, 0) }); err != nil {
		return nil, err
	}
	if a.tip, err = a.store.tip(ctx, t.ID); err != nil {
		return nil, err
	}
	objects, err := a.store.read(ctx, t.Job+":"+jobPath)
	if err != nil {
		return nil, err
	} else if len(objects) == 0 {
		return nil, errGone
	}
	if err := errors.Join(decode(objects[0], &a.job), a.job.check()); err != nil {
		return nil, refusal{err}
	}
	if a.tip == t.Job {
		return nil, nil
	}
	return a.store.steps(ctx, t.ID, 0)
}

func (a *attempt) taskAfter(earlier []step, scratch string) facade.Task {
	job := a.job
	task := facade.Task{
		Run: scratch, Call: job.Call, Workspace: a.Workspace, Access: a.Access.Narrow(job.Access.Narrow("")), Confirm: job.Confirm, Ask: job.Ask,
		Record: a.record, Permit: a.permit, Inquire: a.inquire,
	}
	if job.Isolated {
		task.Checkout = &facade.Checkout{Role: job.Call.Role}
	}
	a.state, a.stored = job.State, len(earlier)
	for _, s := range earlier {
		if a.count(s); task.Ask != nil {
			task.Ask.Turns = append(task.Ask.Turns, s.Progress.Turns...)
		}
	}
	return task
}

func (a *attempt) count(s step) {
	if a.state, a.used = cmp.Or(s.State, a.state), a.used.Add(s.Progress.Usage); s.Progress.StartsSubagent {
		a.subagents++
	}
}

func (a *attempt) greeting(access facade.Access, takesOver bool) string {
	text := "on the worker " + a.name
	if takesOver {
		text = "goes on from its last checkpoint " + text
	}
	if access != a.job.Access.Narrow("") {
		text += fmt.Sprintf(", which gives it only %s access", access)
	}
	return strings.Join(append([]string{text}, a.Cautions...), "; ")
}

// record is the task's. It returns once the step is in the store.
func (a *attempt) record(ctx context.Context, progress facade.Progress) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if progress.StartsSubagent && a.subagents >= a.job.Allowance.Subagents {
		return &ending{Subagent: true}
	}
	s := step{Progress: progress}
	if progress.Wait != nil {
		s.Provider = progress.Wait.Provider
	}
	has := func(speakers ...facade.Speaker) bool {
		return slices.ContainsFunc(progress.Turns, func(turn facade.Turn) bool { return slices.Contains(speakers, turn.Speaker) })
	}
	if a.acts = a.acts || progress.Acts; has(facade.SpeakerTool) || a.acts && progress.Turns != nil {
		if s.State, a.lost = a.checkpoint(ctx); a.lost != nil {
			return a.lost
		}
	}
	// Only a user's turn is free to make again.
	if has(facade.SpeakerUser) && !has(facade.SpeakerModel, facade.SpeakerTool, facade.SpeakerEngine) && !progress.StartsSubagent {
		a.count(s)
		a.held = append(a.held, s)
		return nil
	}
	return a.put(ctx, s)
}

// checkpoint returns the state of the files if it is new and wanted.
func (a *attempt) checkpoint(ctx context.Context) (state string, err error) {
	if !a.job.Isolated || a.replica == nil || a.lost != nil {
		return "", a.lost
	}
	ctx = context.WithoutCancel(ctx)
	// What a command has left running may take a file away under git.
	err = insist(ctx, func() (err error) {
		state, err = a.replica.Checkpoint(ctx)
		return err
	})
	if sameFiles(state, a.state) {
		state = ""
	}
	return state, err
}

func sameFiles(one, other string) bool {
	oneBase, oneTree, _ := worktree.Trees(one)
	otherBase, otherTree, _ := worktree.Trees(other)
	return oneBase == otherBase && oneTree == otherTree
}

// put stores steps, after those that were held, as one commit. It does so even if ctx has ended.
func (a *attempt) put(ctx context.Context, steps ...step) error {
	for _, s := range steps {
		a.count(s)
	}
	ctx, steps = context.WithoutCancel(ctx), append(a.held, steps...)
	next := change{parents: []string{a.tip}, state: a.state, blobs: map[string][]byte{}}
	for i, s := range steps {
		if a.lost == nil {
			next.blobs[stepPath(a.stored+i)], a.lost = encode(s)
		}
	}
	var commit string
	if a.lost == nil {
		commit, a.lost = a.store.commit(ctx, a.ticket.ID, next)
	}
	if a.lost == nil {
		a.lost = a.store.advance(ctx, a.ticket.ID, a.tip, commit, 0)
	}
	if a.lost == nil {
		a.tip, a.stored, a.held = commit, a.stored+len(steps), nil
		a.news <- commit
	}
	return a.lost
}

func (a *attempt) permit(ctx context.Context) error {
	a.checking.Lock()
	defer a.checking.Unlock()
	a.helper.Send(bridge.Message{Kind: bridge.Check, ID: a.id})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case verdict := <-a.verdicts:
		a.mu.Lock()
		defer a.mu.Unlock()
		if verdict == bridge.Recall || !a.job.Allowance.Covers(a.used) {
			return &ending{}
		}
		return a.lost
	}
}

// inquire ends the dispatch as a stop would, so that no slot is held while a person thinks. The next has the answer.
func (a *attempt) inquire(_ context.Context, question facade.Question) (json.RawMessage, error) {
	if answer, ok := a.job.Answers[question.Key]; ok {
		return answer, nil
	}
	a.cancel(&ending{Question: &question})
	return nil, context.Canceled
}

// finish stores the files as they are left, and the ending if the task has come to one. If not, it returns why.
func (a *attempt) finish(ctx context.Context, executor *host.Executor, outcome facade.Outcome, err error) error {
	executor.EndBackground()
	a.mu.Lock()
	defer a.mu.Unlock()
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	end, isEnding := errors.AsType[*ending](err)
	stop, isStop := errors.AsType[*facade.Stop](err)
	switch {
	case err == nil:
		end = &ending{Outcome: &outcome}
	case isEnding, ctx.Err() != nil:
	case isStop:
		end = &ending{Stop: &facade.Stop{Reason: stop.Reason, Provider: stop.Provider}}
	default:
		end = &ending{Stop: &facade.Stop{Reason: facade.StopMachine}}
	}
	if end != nil && end.Stop != nil {
		end.Stop.Message = executor.Redact(fmt.Sprintf("on the worker %s: %v", a.name, err))
	}
	var last step
	if last.State, a.lost = a.checkpoint(ctx); a.lost == nil && a.job.Isolated && a.replica != nil {
		var refs []string
		if last.Strays, refs, a.lost = a.replica.Strays(context.WithoutCancel(ctx)); last.Strays != nil || refs != nil {
			last.State = cmp.Or(last.State, a.state)
			last.Progress.Notice = "only files leave a worker, so these inner repositories, branches or stashes are lost: " + strings.Join(append(refs, last.Strays...), ", ")
		}
	}
	var steps []step
	if last.State != "" {
		steps = append(steps, last)
	}
	if end != nil {
		return a.put(ctx, append(steps, step{Ending: end})...)
	} else if steps != nil {
		return cmp.Or(a.put(ctx, steps...), err)
	}
	return err
}
