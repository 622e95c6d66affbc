package llm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/clock"
)

const (
	maxDelay = 30 * time.Second
	// A server that has never answered is more likely misnamed or not started than busy.
	maxUnreachedAttempts = 6
	maxGarbledAttempts   = 3
	// longPause is one that people are told of, though no request of theirs was refused.
	longPause = 3 * time.Second
)

// A call is one request on its way through as many attempts as it takes.
type call struct {
	client   *Client
	model    Model
	governor *governor
	// departure is what other requests with the same start wait for.
	departure *departure
	out       outgoing
	report    func(facade.Progress) error

	// attempts counts those that failed. Each is one of the three kinds below, met a spent quota,
	// or was written in a way that the server refused.
	attempts int
	// refusals were by a rate limit. The governor says when there have been too many.
	refusals int
	// outages is how many in a row found no network, and offlineFor the time that they took.
	outages    int
	offlineFor time.Duration
	// failures are the rest, and only they use the retry time.
	failures, garbled int
	failingFor        time.Duration
	// isBackingOff says that a backoff has been reported, and its end has not.
	isBackingOff bool
}

// Complete gets the model's next turn. It retries passing faults, and waits for a quota or the
// network to return. It reports each backoff and each wait with its end, and the tokens of each failed
// attempt, always on the caller's goroutine. It ends with the error of report or of the request's
// Permit if either fails, and a wait that an error ends is not reported as over. Its own errors
// are a *facade.Failure, a *facade.Stop, ErrLapsed, or that of ctx.
func (c *Client) Complete(ctx context.Context, req Request, report func(facade.Progress) error) (Reply, error) {
	m := req.Model
	if m.provider == nil {
		return Reply{}, errors.New("the request has no resolved model")
	}
	if m.isAgent() {
		return Reply{}, fmt.Errorf("%s is an installed coding agent, which serves whole asks and no single request", m)
	}
	req.Model = m.withHabits()
	d, err := m.provider.warmer(m.id).depart(ctx, &req)
	if err != nil {
		return Reply{}, err
	}
	defer d.end()
	out, err := encodeRequest(req, extras{})
	if err != nil {
		return Reply{}, fmt.Errorf("encode the request to %s: %w", m, err)
	}
	k := &call{client: c, model: m, governor: c.governor(m), departure: d, out: out, report: report}
	for {
		t, err := k.admission(ctx, req.Permit)
		if err != nil {
			return Reply{}, err
		}
		x, err := k.attempt(ctx, t)
		switch {
		case err != nil:
			k.governor.dropped(t, 0)
		case x.fault != nil:
			d.end()
			err = k.recover(ctx, t, x)
		default:
			k.governor.served(t)
			d.answered()
			return k.conclude(ctx, x)
		}
		if err != nil {
			return Reply{}, err
		}
	}
}

// announcePause tells of a long pause that the server has asked of other requests, and that holds this one up too.
func (k *call) announcePause() error {
	if k.isBackingOff {
		return nil
	}
	pause, isPeers := k.governor.pauseLeft()
	if pause < longPause {
		return nil
	}
	who := "request"
	if isPeers {
		who = "run"
	}
	k.isBackingOff = true
	return k.report(facade.Progress{Backoff: true, Notice: fmt.Sprintf(
		"%s: the server has told another %s to wait, so this one waits %s too", k.model, who, pause.Round(time.Second))})
}

// endBackoff reports the end of a backoff, if there is one.
func (k *call) endBackoff() error {
	if !k.isBackingOff {
		return nil
	}
	k.isBackingOff = false
	return k.report(facade.Progress{BackoffOver: true})
}

// conclude turns an attempt that was served into the reply.
func (k *call) conclude(ctx context.Context, x *exchange) (Reply, error) {
	if !k.out.request.MayLapse {
		k.model.setLapse(nil) // It may have been waited for.
	}
	if k.out.learned {
		k.out.request.Model.keepHabits()
	}
	k.out.noteAccepted()
	usage := k.spent(x)
	if f := k.checkUncut(ctx, x.usage); f != nil {
		notice := fmt.Sprintf("%s: %s, so the reply is not used", k.model, f)
		if err := k.report(facade.Progress{Notice: notice, Usage: usage}); err != nil {
			return Reply{}, err
		}
		return Reply{}, k.client.giveUp(k.model, f, k.attempts)
	}
	turn, err := x.turn(k.model, len(k.out.request.Turns), k.out.memo)
	return Reply{Turn: turn, Usage: usage}, err
}

// admission waits until an attempt may be sent.
func (k *call) admission(ctx context.Context, permit func(context.Context) error) (*ticket, error) {
	for {
		t, err := k.governor.acquire(ctx, k.attempts > 0, k.announcePause)
		if err != nil {
			return nil, err
		}
		if t.closure != nil {
			k.departure.end()
			if err := k.awaitQuota(ctx, t.closure); err != nil {
				return nil, err
			}
			continue
		}
		// Another request may have found the model down while this one waited.
		if k.out.request.MayLapse && k.model.lapsed() != nil {
			k.governor.dropped(t, 0)
			return nil, ErrLapsed
		}
		if permit != nil {
			err = permit(ctx)
		}
		if err == nil {
			err = k.endBackoff()
		}
		if err != nil {
			k.governor.dropped(t, 0)
			return nil, err
		}
		return t, nil
	}
}

// recover releases the ticket of a failed attempt, and returns nil when it is time for another.
func (k *call) recover(ctx context.Context, t *ticket, x *exchange) error {
	f := x.fault
	k.attempts++
	progress := facade.Progress{Usage: k.spent(x)}
	if next, change, ok := k.out.adjusted(f); ok {
		k.governor.dropped(t, 0)
		k.out, progress.Notice = next, retryNotice(k.model, f, k.attempts, change)
		return k.report(progress)
	}
	var (
		closure *closure
		delay   time.Duration
		again   bool
	)
	switch {
	case f.isSpent(k.model.provider):
		closure = k.governor.spent(t, k.model, f)
	case f.class == classThrottled:
		delay, again = k.afterRefusal(t, x)
	case f.class == classOffline:
		k.governor.dropped(t, 0)
		delay, again = k.afterOutage(x)
	case f.class.isRetried():
		k.governor.dropped(t, f.retryAfter)
		delay, again = k.afterFailure(x)
	default:
		k.governor.dropped(t, 0)
	}

	if again && ctx.Err() == nil {
		progress.Notice, progress.Wait = k.announce(f, delay)
		progress.Backoff = progress.Notice != ""
		k.isBackingOff = progress.Backoff
	}
	if progress.Notice != "" || progress.Wait != nil || progress.Usage != (facade.Usage{}) {
		if err := k.report(progress); err != nil {
			return err
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case closure != nil:
		return k.awaitQuota(ctx, closure)
	case !again && k.out.request.MayLapse && f.callsForFallback():
		return k.lapse(f, time.Time{})
	case !again:
		return k.client.giveUp(k.model, f, k.attempts)
	}
	select {
	case <-ctx.Done():
	case <-time.After(delay):
	}
	return ctx.Err()
}

// announce tells of the next attempt: by a notice, by the start of a wait, or not at all while
// that wait lasts.
func (k *call) announce(f *fault, delay time.Duration) (string, *facade.Wait) {
	switch {
	case f.class == classOffline && k.waitsForNetwork() && k.outages == offlineRetries+1:
		return "", networkWait(k.model, f)
	case k.waitsForNetwork():
		return "", nil
	case f.class == classThrottled && delay == 0:
		return retryNotice(k.model, f, k.attempts, "with fewer requests at once"), nil
	}
	return retryNotice(k.model, f, k.attempts, "in "+delay.Round(100*time.Millisecond).String()), nil
}

func retryNotice(m Model, f *fault, attempt int, how string) string {
	return fmt.Sprintf("%s: %s; retry %d %s", m, f, attempt, how)
}

// waitsForNetwork reports whether the outage has become a wait. With another model to go on with, it never does.
func (k *call) waitsForNetwork() bool { return k.outages > offlineRetries && !k.out.request.MayLapse }

// The three methods below count a failed attempt, and return the wait before another, if there is
// to be one.

func (k *call) afterRefusal(t *ticket, x *exchange) (time.Duration, bool) {
	pause, again := k.governor.throttled(t, x.fault, x.took)
	// The server may object to this one request, which must not shrink the window to nothing.
	if k.refusals++; pause == 0 && k.refusals > 1 {
		return backoff(k.client.firstDelay, k.refusals-1), again
	}
	// Nor must it be the first in line whenever a pause ends, or no other would get through.
	if k.refusals > 1 && x.fault.retryAfter == 0 {
		pause += time.Millisecond
	}
	return pause, again
}

func (k *call) afterOutage(x *exchange) (time.Duration, bool) {
	k.outages++
	delay := backoff(k.client.firstDelay, k.outages)
	if k.outages > offlineRetries {
		delay = jitter(offlineDelays * k.client.firstDelay)
	}
	k.offlineFor += x.took + delay
	if k.out.request.MayLapse {
		return delay, k.offlineFor <= k.model.provider.RetryTimeout
	}
	return delay, k.offlineFor <= maxOffline
}

func (k *call) afterFailure(x *exchange) (time.Duration, bool) {
	f, p := x.fault, k.model.provider
	if k.failures++; k.failures > 1 {
		k.failingFor += x.took
	}
	if f.class == classGarbled {
		k.garbled++
	}
	left := p.RetryTimeout - k.failingFor
	unreached := f.class == classUnreachable && !p.reached.Load() && k.failures >= maxUnreachedAttempts
	if unreached || k.garbled >= maxGarbledAttempts || left <= 0 || f.retryAfter > left {
		return 0, false
	}
	delay := min(backoff(k.client.firstDelay, k.failures), left)
	if f.retryAfter > 0 {
		delay = f.retryAfter + rand.N(k.client.firstDelay)
	}
	k.failingFor += delay
	return delay, true
}

// online notes that the network is there, and ends any wait for it.
func (k *call) online() error {
	waiting := k.waitsForNetwork()
	if k.outages, k.offlineFor = 0, 0; !waiting {
		return nil
	}
	return k.report(facade.Progress{WaitOver: true})
}

// awaitQuota waits a closure out, or returns the stop that it stands for.
func (k *call) awaitQuota(ctx context.Context, c *closure) error {
	switch mayLapse := k.out.request.MayLapse; {
	case !c.passes && mayLapse:
		return k.lapse(c.fault, time.Time{})
	case !c.passes:
		return k.client.giveUp(c.model, c.fault, k.attempts)
	case !time.Now().Before(c.until):
		return nil
	case mayLapse:
		return k.lapse(c.fault, c.until)
	}
	if err := k.online(); err != nil {
		return err
	}
	if err := k.report(facade.Progress{Wait: quotaWait(c)}); err != nil {
		return err
	}
	if err := clock.Until(ctx, c.until); err != nil {
		return err
	}
	return k.report(facade.Progress{WaitOver: true})
}

// backoff returns the wait after the nth fault in a row.
func backoff(first time.Duration, n int) time.Duration {
	return jitter(min(first<<min(n-1, 16), maxDelay))
}

// jitter keeps the asks of a fan-out, which fail together, from coming back together.
func jitter(d time.Duration) time.Duration { return d - rand.N(d/2+1) }
