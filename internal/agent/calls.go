package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/textfile"
)

const (
	maxParallelCalls = 8
	// toldAt is how often the same call fails before that is pointed out to the model.
	toldAt = 3
	// maxRepeats is how often it fails before the ask ends.
	maxRepeats = 6
)

// A halt is an error of a tool that is not the model's to deal with. It leaves the call open.
type halt struct{ error }

func (h halt) Unwrap() error { return h.error }

// An unsent is the error of a call that did not run, and stops the ask. The call is answered, or a resume
// would take its outcome for unknown.
type unsent struct{ error }

// notRun answers a call that a stop came before.
const notRun = "this call was not run, because the run was stopped just before it; send it again"

// acceptedText answers the submission of a result that ends the ask.
const acceptedText = "The result was accepted."

// A job is one tool call on its way to a result.
type job struct {
	// call is as the model made it.
	call facade.ToolCall
	// tool is the one that it names. It is zero for an unknown name, and for the submission of a result.
	tool tool
	// invocation is what the tool is given.
	invocation invocation
	// result is the turn that answers the call, unless err is set.
	result facade.Turn
	// err is why the call was refused, or how it failed.
	err error
	// context holds the notes, mostly from hooks, that are added to either answer.
	context []string
	// ran says that the tool was started.
	ran bool
	// asked says that this attempt has put the call to a person for approval.
	asked bool
}

// answer records the results of the next open calls: one, or as many in a row as may run side by side.
// It does so even if ctx has ended, because what is known now would be unknown after a resume.
func (l *loop) answer(ctx context.Context, s state) error {
	// An earlier attempt may have started these, unless it was still asking whether it might.
	inherited := len(l.turns) == l.inherited && l.turns[len(l.turns)-1].Mark != facade.MarkAsking
	jobs := l.nextJobs(s)
	touched := make([]facade.Footprint, maxParallelCalls)
	known := l.knownAtReply()
	var stop error
	for i, j := range jobs {
		j.invocation = invocation{
			id:      fmt.Sprint(s.modelTurns, ".", s.answered+i),
			seen:    l.seen,
			known:   known,
			touched: &touched[i],
			result:  &j.result,
		}
		stop = l.admit(ctx, s, j, inherited)
		if stop != nil {
			jobs = jobs[:i+1]
			j.err = errors.New(notRun)
			if facade.EndedEarly(ctx) != nil {
				j.err = errors.New("this call was not run, because the task was ended")
			}
			j.result.Mark = facade.MarkInterrupted
			if l.turns[len(l.turns)-1].Mark == facade.MarkAsking {
				return stop
			}
			break
		}
		s.calls[j.call.Name]++
	}
	// While the mark is the last turn, a resume takes it that nothing has started.
	if l.turns[len(l.turns)-1].Mark == facade.MarkAsking {
		if err := l.add(ctx, facade.Progress{}, facade.Turn{Speaker: facade.SpeakerEngine}); err != nil {
			return err
		}
	}
	var running sync.WaitGroup
	for _, j := range jobs {
		j.ran = j.err == nil && j.tool.run != nil
		if j.ran {
			running.Go(func() {
				j.result.Text, j.err = j.tool.run(ctx, j.invocation)
				l.addSourcesRead(j) // A file may change while the other calls are still at work.
			})
		}
	}
	running.Wait()

	var turns []facade.Turn
	for i, j := range jobs {
		if _, halted := errors.AsType[halt](j.err); halted {
			stop = j.err
			break
		}
		if reason, ok := errors.AsType[unsent](j.err); ok {
			stop = reason.error
			j.ran, j.err, j.result.Mark = false, errors.New(notRun), facade.MarkInterrupted
		}
		if alarm, ok := errors.AsType[Alarm](j.err); ok {
			_ = l.warn(ctx, alarm.Message) // If recording fails here, it fails for the results too.
		}
		if j.ran && j.tool.redo && j.err != nil && ctx.Err() != nil {
			stop = ctx.Err() // A resume can simply run it again.
			break
		}
		if j.ran && j.err != nil && ctx.Err() != nil {
			j.result.Mark = facade.MarkInterrupted
		}
		result := l.resultOf(ctx, s, j)
		l.addSourcesWritten(j, &result) // A hook may have formatted them.
		l.addInstructions(ctx, j, &result, turns)
		result.Text = l.clean(result.Text) // It is compared with recorded results, which are clean.
		s.rut.note(s.modelTurns, j.call, result, i+1 == len(s.open))
		turns = append(turns, result)
	}
	if turns != nil {
		progress := facade.Progress{Footprint: merge(touched)}
		// A call that keeps failing has been pointed out already.
		if len(turns) == len(s.open) && s.rut.isTimeToTell() && s.repeats[repeatKey(s.rut.call)] == 0 {
			last := &turns[len(turns)-1]
			last.Text += rutPreface + fmt.Sprintf(rutPrompt, s.rut.length, l.howToFinish(), maxRut-s.rut.length)
			progress.Notice = fmt.Sprintf("the agent has repeated itself for %d turns, and is told so", s.rut.length)
		}
		if err := l.add(ctx, progress, turns...); err != nil {
			return err
		}
	}
	if h, ok := errors.AsType[halt](stop); ok {
		return h.error
	}
	return stop
}

func (l *loop) nextJobs(s state) (jobs []*job) {
	for _, call := range s.open[:min(len(s.open), maxParallelCalls)] {
		j := &job{call: call, result: facade.Turn{Speaker: facade.SpeakerTool, ToolCallID: call.ID}}
		j.tool, j.err = findTool(l.tools, call.Name)
		if j.err != nil && l.opts.ReadOnly {
			j.err = fmt.Errorf("%w. Your access is read-only, which only the user or the script can change", j.err)
		}
		if len(jobs) > 0 && (!j.tool.parallel || !jobs[0].tool.parallel) {
			break
		}
		jobs = append(jobs, j)
	}
	return jobs
}

// admit sets the job's err if it is not to run. An error of its own stops the run.
func (l *loop) admit(ctx context.Context, s state, j *job, inherited bool) error {
	switch {
	case s.cuts > 0:
		j.err = errors.New("this call was not run, because your reply was cut at the output limit; " +
			"send it again, and split large content over several smaller calls")
	case j.call.Name == submitName:
		j.result.Text, j.result.Mark, j.err = l.submit(j.call, s)
	case j.err != nil:
	default:
		j.err = j.tool.parse(j.call.Arguments, &j.invocation)
	}
	switch {
	case j.err != nil || j.tool.run == nil:
	case inherited && !j.tool.redo:
		j.result.Mark = facade.MarkInterrupted
		j.err = errors.New("the outcome of this call is unknown: the run was interrupted, " +
			"and the call may have run in full, in part or not at all; " +
			"check the state of the workspace before you repeat it")
	case j.tool.webSearch && s.calls[j.call.Name] >= l.ask.WebSearches:
		j.err = fmt.Errorf("this task may make %d web searches, and has; go on with what you have", l.ask.WebSearches)
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		if err := l.beforeTool(ctx, j); err != nil {
			return err
		}
		if err := l.keepApproval(ctx, j); err != nil {
			return err
		}
		return l.requireLeave(ctx, j)
	}
	return nil
}

// requireLeave stops the ask before a call that may not write now. The mark tells a resume that the call has not run.
func (l *loop) requireLeave(ctx context.Context, j *job) error {
	if l.opts.MayWrite == nil || j.err != nil || j.tool.redo || j.tool.parallel {
		return nil
	}
	refusal := l.opts.MayWrite(ctx)
	if refusal == nil || l.turns[len(l.turns)-1].Mark == facade.MarkAsking {
		return refusal
	}
	mark := facade.Turn{Speaker: facade.SpeakerEngine, Mark: facade.MarkAsking}
	return cmp.Or(l.add(ctx, facade.Progress{}, mark), refusal)
}

// resultOf returns the turn that answers a job.
func (l *loop) resultOf(ctx context.Context, s state, j *job) facade.Turn {
	turn := j.result
	if j.err != nil {
		turn.Text = "Error: " + textfile.Clip(l.clean(j.err.Error()), 2*maxOutputBytes)
		turn.Failed = true
	}
	// The results of one reply must leave room in a small window.
	room := max(2000, min(llm.BytesIn(l.limit)/4, llm.BytesIn(l.limit)/2/(s.answered+len(s.open))))
	if len(turn.Text) > room && l.limit > 0 {
		text := l.clean(turn.Text)
		room = min(room, len(text))
		gap := "\n(the middle is left out to fit the context window; " + l.whereWhole(j, text) + ")\n"
		turn.Text = text[:room*3/4] + gap + text[len(text)-room/4:]
	}
	if j.ran {
		l.afterTool(ctx, j, turn)
	}
	repeats := s.repeats[repeatKey(j.call)] + 1
	if wentWrong(turn) && repeats >= toldAt && j.call.Name != submitName {
		j.context = append(j.context, fmt.Sprintf("This same call has now failed %d times with no success in between. "+
			"Do something else, or %s with what you know: after %d, your task is ended.",
			repeats, l.howToFinish(), maxRepeats))
	}
	turn.Text = strings.Join(append([]string{turn.Text}, j.context...), "\n\n")
	return turn
}

// whereWhole says how to get all of a result that is too long for the window.
func (l *loop) whereWhole(j *job, text string) string {
	if j.tool.redo && j.call.Name != exploreName {
		return "ask for less at once"
	}
	// The call may not be one to repeat.
	saved := l.outputs().open()
	_, _ = saved.Write([]byte(text)) // It never fails.
	return saved.finish()
}

func merge(traces []facade.Footprint) *facade.Footprint {
	var all facade.Footprint
	for _, trace := range traces {
		all.Read = append(all.Read, trace.Read...)
		all.Wrote = append(all.Wrote, trace.Wrote...)
		all.Via = append(all.Via, trace.Via...)
		all.Facts = append(all.Facts, trace.Facts...)
		all.Shell = all.Shell || trace.Shell
		all.Searched = all.Searched || trace.Searched
	}
	if len(all.Paths()) == 0 && all.Facts == nil && !all.Shell && !all.Searched {
		return nil
	}
	return &all
}

func (l *loop) submit(call facade.ToolCall, s state) (string, facade.Mark, error) {
	if l.result == nil {
		if err := l.checkSubmittedText(call, s); err != nil {
			return "", "", err
		}
	}
	switch {
	case s.accepted != nil:
		return "", "", errors.New("a result was already accepted, so this one is ignored")
	case s.unread != "":
		return "", "", fmt.Errorf("this result is not taken, because you wrote it before you had seen "+
			"what %.80s gave. Read that first, and then call %s in a reply of its own", s.unread, submitName)
	case s.rejections > maxRepairs:
		return "", "", errors.New("no attempts are left, so this result is ignored")
	case l.result == nil:
		return acceptedText, "", nil
	}
	if _, violations := l.result.judge(call.Arguments); violations != nil {
		return "", facade.MarkRejected, rejection(violations, maxRepairs-s.rejections)
	}
	return acceptedText, "", nil
}
