package app

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// Steer sends a message to the agent of an unfinished ask. target is the ask's node, or its role. It returns once
// the run has journaled the message, or is seen not to be running.
func (a *App) Steer(ctx context.Context, prefix, target, text string, origin Origin) (view.Delivery, error) {
	if err := a.checkMessage(text); err != nil {
		return view.Delivery{}, err
	}
	return a.deliver(ctx, prefix, target, journal.Steering{Text: text}, origin)
}

// Skip ends an unfinished ask. If that is running, Skip returns once it has ended.
func (a *App) Skip(ctx context.Context, prefix, target string) (view.Delivery, error) {
	return a.deliver(ctx, prefix, target, journal.Steering{Skip: true}, Origin{})
}

func (a *App) checkMessage(text string) error {
	if strings.TrimSpace(text) == "" || len(text) > facade.MaxMessageBytes {
		return refusal.New(refusal.InvalidInput,
			"a message must not be blank, and may take %d KiB; put a longer text in a file, and name that",
			facade.MaxMessageBytes>>10)
	}
	return a.env.KeepKeysOut("the message", text)
}

func (a *App) deliver(
	ctx context.Context, prefix, target string, steering journal.Steering, origin Origin,
) (view.Delivery, error) {
	j, run, err := a.find(prefix)
	if err != nil {
		return view.Delivery{}, err
	}
	report := &Report{}
	if err := report.update(j, run); err != nil {
		return view.Delivery{}, err
	}
	access := run.Launch.Access.Narrow("")
	switch {
	case run.Successor != "":
		err = refusal.New(refusal.Superseded, "%s has the successor %s; name that one", run.ID, run.Successor)
	case run.Status.IsFinal() || run.Undone:
		err = refusal.New(refusal.RunNotInFlight,
			"%s is over, so no agent is at work; to go back into one of its asks, use glmflow rewind", run.ID)
	case origin.Untrusted && a.env.UsualAccess().Narrow(access) != access:
		err = refusal.New(refusal.NeedsPerson, "the agents of %s have %s access, so only your user can steer them, "+
			"with glmflow steer", run.ID, access)
	}
	if err != nil {
		return view.Delivery{}, err
	}
	n, err := pickAsk(report, target, unfinishedAsks)
	if err == nil && !steering.Skip {
		err = checkNotSkipped(j, run.ID, n.ID)
	}
	if err != nil {
		return view.Delivery{}, err
	}
	delivery := view.Delivery{RunID: run.ID, Node: n.ID, Role: n.Role, Status: view.Pending, Skip: steering.Skip}
	steering.ID, steering.Node = uuid.NewString(), n.ID
	if err := j.Steer(run.ID, steering); err != nil {
		return delivery, err
	}
	return awaitDelivery(ctx, j, report.State, steering, delivery)
}

// checkNotSkipped refuses a message to an ask whose skip the run has yet to take in, as when that is stopped.
func checkNotSkipped(j *journal.Journal, run, node string) error {
	requests, err := j.Requests(run, 0)
	if view.SkippedBy(requests)[node] {
		return refusal.New(refusal.RunNotInFlight, "that was not delivered, because %s is to be skipped", node)
	}
	return err
}

// awaitDelivery follows a run until it has taken in a steering, or cannot for now.
func awaitDelivery(
	ctx context.Context, j *journal.Journal, state *view.State, steering journal.Steering, delivery view.Delivery,
) (view.Delivery, error) {
	for start := time.Now(); ; {
		run, err := j.Run(delivery.RunID)
		if err != nil {
			return delivery, err
		}
		for event, err := range j.Outlines(run.ID, state.Events) {
			if err != nil {
				return delivery, err
			}
			if state.Apply(event); event.Steering != nil && event.Steering.ID == steering.ID {
				delivery.Status = view.Delivered
			}
		}
		n := state.Node(steering.Node)
		delivery.Waits = n.Status == view.NodeWaiting && !steering.Skip
		delivery.Stopped = run.Status == journal.Stopped
		switch isDelivered := delivery.Status == view.Delivered; {
		case steering.Skip && n.Failure != nil && n.Failure.Code == facade.Skipped:
			delivery.Status = view.Ended
			return delivery, nil
		case isDelivered && (!steering.Skip || n.Status == view.NodeQueued):
			return delivery, nil
		case !isDelivered && (n.IsSettled() || run.Status.IsFinal()):
			return delivery, refusal.New(refusal.RunNotInFlight,
				"that was not delivered, because %s had just ended; to go back into it, use glmflow rewind", n.ID)
		case run.Status != journal.Running || time.Since(start) > stopPatience:
			return delivery, nil
		}
		if err := pause(ctx, minPoll); err != nil {
			return delivery, err
		}
	}
}

// An askFilter says which asks a target may name.
type askFilter struct {
	// fits reports whether it may name this one.
	fits func(*view.Node) bool
	// adjective describes those that fit.
	adjective string
	// takesLast says that a role stands for the last of its asks that fit, and not the first.
	takesLast bool
}

var (
	unfinishedAsks = askFilter{adjective: "unfinished", fits: func(n *view.Node) bool {
		return !n.IsSettled() && !n.Skipping
	}}
	startedAsks = askFilter{adjective: "started", takesLast: true, fits: (*view.Node).HasWorked}
)

// pickAsk returns the ask that a target names: by its node, or by its role.
func pickAsk(report *Report, target string, filter askFilter) (*view.Node, error) {
	asks := slices.DeleteFunc(slices.Clone(report.State.Nodes), func(n *view.Node) bool {
		return n.Op != facade.OpAsk || !filter.fits(n)
	})
	var byRole *view.Node
	for _, n := range asks {
		if n.ID == target {
			return n, nil
		}
		if n.Role == target && (byRole == nil || filter.takesLast) {
			byRole = n
		}
	}
	if byRole != nil {
		return byRole, nil
	}
	if len(asks) == 0 {
		return nil, refusal.New(refusal.NodeNotFound, "%s has no %s ask", report.RunID, filter.adjective)
	}
	return nil, refusal.New(refusal.NodeNotFound, "%.80q names no %s ask of %s; give a role or a node of these:%s",
		target, filter.adjective, view.ShortID(report.RunID), view.Targets(asks))
}
