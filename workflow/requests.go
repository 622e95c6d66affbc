package workflow

import (
	"context"
	"errors"
	"fmt"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

// listen passes on the requests that other processes write to the journal, until ctx ends. A request
// to stop calls stop itself, since the loop may be busy in the script.
func (l *loop) listen(ctx context.Context, launchNumber int, stop context.CancelCauseFunc) {
	l.opts.Journal.Listen(ctx, l.log.runID, launchNumber, stop, func(request journal.Request) {
		select {
		case l.inbox <- requestArrived{request}:
		case <-ctx.Done():
		}
	})
}

// loadRequests takes in what was asked of the run before this launch. The fills among that are in
// the program that a resume loads.
func (l *loop) loadRequests() error {
	requests, err := l.opts.Journal.Requests(l.log.runID, 0)
	for _, request := range requests {
		if request.Untrusted {
			l.permissions.untrusted = true
		}
		if request.Answer != nil {
			l.questions.answer(request)
		}
		if request.Steering != nil {
			l.steer(*request.Steering)
		}
	}
	return err
}

// obey carries out an answer, a steering, a new concurrency or a fill.
func (l *loop) obey(ctx context.Context, request journal.Request) error {
	switch {
	case request.Steering != nil: // Work may go on for a while after a stop.
		l.steer(*request.Steering)
	case request.Concurrency > 0 && request.Launch == l.log.writer.Run().Launches: // After a stop, a resume has it.
		l.queues.askSlots += request.Concurrency - l.launch.Concurrency
		l.launch.Concurrency = request.Concurrency
		l.log.append(journal.Event{Kind: journal.RunRetuned, Launch: new(l.launch)})
	case l.status.isOver():
	case request.Answer != nil:
		l.questions.answer(request)
	case request.Base == l.script.program.Hash: // A fill of any other program is an earlier one.
		if request.Untrusted {
			l.permissions.untrusted = true
		}
		program, err := l.opts.Journal.Program(request.Program)
		if err == nil {
			err = l.reload(ctx, program)
		}
		if err != nil {
			return fmt.Errorf("fill a hole: %w", err)
		}
		l.questions.deliverWhere(l.script.isFilled)
	}
	return nil
}

// reload replaces the script with a program that has a hole filled or a workflow added, and brings it to the
// same point. It makes the same calls on the way, so the tasks that are running go on undisturbed.
func (l *loop) reload(ctx context.Context, program *facade.Program) error {
	if err := l.load(ctx, program); err != nil {
		return err
	}
	step, err := l.script.Start()
	for event, readErr := range l.recorded() {
		if err != nil || readErr != nil {
			return errors.Join(err, readErr)
		}
		if event.Kind == journal.NodeSettled {
			step, err = l.script.Settle(event.Node, *event.Outcome)
		}
	}
	if err == nil && step.Done {
		return errors.New("the new script ended before it came to where the run is")
	}
	return err
}
