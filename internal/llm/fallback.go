package llm

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
)

// lapseTime is how long a model is passed over when nothing says when it will be back.
const lapseTime = time.Hour

// ErrLapsed is the error of a request with MayLapse whose model is out of quota, or down. Choose
// then gives another.
var ErrLapsed = errors.New("the model cannot serve for now")

// A lapse is a time in which a model is passed over for the next one in the list of fallbacks.
type lapse struct {
	// cause says what the server did.
	cause string
	// until is a time of the wall clock.
	until time.Time
	// passes says that the model comes back by itself, so that a request may wait for it.
	passes bool
}

// A Choice is the model that is to serve a request.
type Choice struct {
	Model Model
	// MayLapse is for the Request. It says that there is another model to go on with, or to wait for.
	MayLapse bool
	// Cause says why the first model is passed over. It is empty if that one is chosen.
	Cause string
}

// FallbackNames returns the fallbacks that hold for work that names these: they themselves, or else those of the settings.
func (c *Client) FallbackNames(named []string) []string {
	if len(named) == 0 {
		named = c.fallback
	}
	if slices.Contains(named, facade.NoFallback) {
		return nil
	}
	return named
}

// ResolveFallback is Resolve for a model that must be able to take over in the middle of a conversation.
func (c *Client) ResolveFallback(name string) (Model, error) {
	m, err := c.Resolve(name)
	if err == nil && m.isAgent() {
		return Model{}, fmt.Errorf("%s is an installed coding agent, which cannot take over an ask that has begun; name a model", m)
	}
	return m, err
}

// Fallbacks returns the models of FallbackNames that can be used. A launch has told of the others.
func (c *Client) Fallbacks(named []string) []Model {
	var models []Model
	for _, name := range c.FallbackNames(named) {
		if m, err := c.ResolveFallback(name); err == nil {
			models = append(models, m)
		}
	}
	return models
}

// Choose picks the first of the models that has not lapsed. If all have, it picks the one that is
// back soonest, for which the request will wait, or else the last.
func (c *Client) Choose(models []Model) Choice {
	lapses := make([]*lapse, len(models))
	for i, m := range models {
		lapses[i] = m.lapsed()
	}
	chosen := slices.Index(lapses, nil)
	mayLapse := false
	if chosen < 0 {
		chosen = len(models) - 1
		for i, l := range lapses {
			if best := lapses[chosen]; l.passes && (!best.passes || l.until.Before(best.until)) {
				chosen = i
			}
		}
	} else {
		for i, l := range lapses {
			mayLapse = mayLapse || !models[i].isSameAs(models[chosen]) && (l == nil || l.passes)
		}
	}
	var causes []string
	for _, l := range lapses[:chosen] {
		causes = append(causes, l.cause)
	}
	return Choice{Model: models[chosen], MayLapse: mayLapse, Cause: strings.Join(causes, "; ")}
}

// isSameAs ignores the effort, which has no quota of its own.
func (m Model) isSameAs(other Model) bool { return m.provider == other.provider && m.id == other.id }

// lapsed returns nil unless the model is being passed over now.
func (m Model) lapsed() *lapse {
	m.provider.mu.Lock()
	defer m.provider.mu.Unlock()
	if l := m.provider.lapses[m.id]; l != nil && time.Now().Round(0).Before(l.until) {
		return l
	}
	return nil
}

func (m Model) setLapse(l *lapse) {
	m.provider.mu.Lock()
	defer m.provider.mu.Unlock()
	m.provider.lapses[m.id] = l
}

// callsForFallback reports whether another model could do what this one will not for a long time.
// A bad key or a refused request is a fault to be mended, and would only be hidden.
func (f *fault) callsForFallback() bool {
	return f.class == classQuota || f.class.isRetried()
}

// lapse takes the call's model out of use, for all asks. back is when it returns, or zero if that is not known.
func (k *call) lapse(f *fault, back time.Time) error {
	cause := "is down"
	if f.class == classQuota || f.class == classThrottled {
		cause = "has no quota left"
	}
	l := &lapse{cause: fmt.Sprintf("%s %s: %s", k.model.provider.host(), cause, f), until: back, passes: !back.IsZero() || f.class == classOffline}
	if back.IsZero() {
		l.until = time.Now().Round(0).Add(lapseTime)
	}
	k.model.setLapse(l)
	return ErrLapsed
}
