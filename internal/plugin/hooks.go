package plugin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/script/pattern"
)

const (
	maxHooks = 500
	// usualHookTimeout is Claude Code's.
	usualHookTimeout = 10 * time.Minute
	maxTimeout       = 24 * time.Hour
	matchTimeout     = time.Second
)

// A hook is one as a plugin writes it.
type hook struct {
	Type, Command, If  string
	Args               []string
	Timeout, TimeoutMs float64
	Async, AsyncRewake bool
	Enabled            *bool

	event, matcher, place string
}

func (h hook) String() string {
	when := strings.Join(strings.Fields(h.event+" "+h.matcher+" "+h.If), " ")
	return fmt.Sprintf("hook %s: %s", when, strings.Join(append([]string{h.Command}, h.Args...), " "))
}

// ourEvent translates the events of a subagent, which is what each agent of a workflow is in Claude Code.
func ourEvent(event string) string {
	switch event {
	case "SubagentStart":
		return "SessionStart"
	case "SubagentStop":
		return "Stop"
	}
	return event
}

func (p *Plugin) readHooks(root folder, declared ...json.RawMessage) error {
	documents, err := root.documents("hooks", "hooks/hooks.json", declared...)
	if err != nil {
		return err
	}
	for _, d := range documents {
		events, err := d.members("hooks")
		if err != nil {
			return err
		}
		for _, event := range slices.Sorted(maps.Keys(events)) {
			if err := p.readEvent(d.place, event, events[event]); err != nil {
				return err
			}
		}
	}
	if len(p.hooks) > maxHooks {
		return fmt.Errorf("it has %d hooks, and a plugin may have %d", len(p.hooks), maxHooks)
	}
	return nil
}

func (p *Plugin) readEvent(place, event string, data json.RawMessage) error {
	if !config.IsHookEvent(ourEvent(event)) {
		p.note("its hooks for %.60s never run, as there is no such moment here", event)
		return nil
	}
	var groups []struct {
		Matcher string
		Hooks   []hook
	}
	const shape = `[{"matcher": "Bash", "hooks": [{"type": "command", "command": "..."}]}]`
	if !bytes.HasPrefix(data, []byte("[")) {
		return fmt.Errorf("%s: %s must be a list such as %s", place, event, shape)
	}
	if err := decode(place+": "+event, data, &groups); err != nil {
		return err
	}
	for _, group := range groups {
		if group.Hooks == nil {
			return fmt.Errorf(`%s: an item of %s has no "hooks"; write %s`, place, event, shape)
		}
		if _, err := matcherOf(group.Matcher); err != nil {
			return fmt.Errorf("%s: the matcher of %s cannot be used: %w", place, event, err)
		}
		for _, h := range group.Hooks {
			h.event, h.matcher, h.place = event, group.Matcher, place
			switch {
			case h.Enabled != nil && !*h.Enabled:
			case !slices.Contains([]string{"", "command", "process"}, h.Type):
				p.note("its %s hook of the type %.60s never runs; only commands do", event, h.Type)
			case strings.TrimSpace(h.Command) == "":
				return fmt.Errorf(`%s: a hook for %s has no "command"`, place, event)
			default:
				p.hooks = append(p.hooks, h)
			}
		}
	}
	return nil
}

var plainNames = regexp.MustCompile(`^[\w ,|-]+$`)

// matcherOf follows both hosts: plain names must be the whole name, and a regular expression may match any part.
// Nil matches all.
func matcherOf(text string) (config.Matcher, error) {
	if text = strings.TrimSpace(text); text == "" || text == "*" {
		return nil, nil
	}
	if plainNames.MatchString(text) {
		text = "^(?:" + strings.NewReplacer(" ", "", ",", "|").Replace(text) + ")$"
	}
	compiled, err := pattern.Compile(text, "", matchTimeout)
	return matcher{compiled}, err
}

type matcher struct{ *pattern.Pattern }

// MatchString says yes if it takes too long, so that no guard is passed over.
func (m matcher) MatchString(name string) bool {
	matches, err := m.Matches(name)
	return matches || err != nil
}

func timeoutOf(milliseconds float64) time.Duration {
	return time.Duration(max(0, min(milliseconds, float64(maxTimeout.Milliseconds())))) * time.Millisecond
}

// settingsOfHooks returns the hooks as the settings hold them. variables go into their environment.
func (p *Plugin) settingsOfHooks(variables map[string]string) (hooks []config.Hook) {
	for _, h := range p.hooks {
		extra := &config.PluginHook{
			Plugin:     p.Name,
			Event:      h.event,
			Args:       h.Args,
			Variables:  variables,
			Rule:       h.If,
			IsAdvisory: h.Async || h.AsyncRewake,
		}
		if h.Type == "process" && h.Args == nil {
			extra.Args = []string{}
		}
		set := config.Hook{
			Event:    ourEvent(h.event),
			Command:  h.Command,
			Timeout:  cmp.Or(timeoutOf(h.TimeoutMs), timeoutOf(h.Timeout*1000), usualHookTimeout),
			Place:    fmt.Sprintf("%s of the plugin %s", h.place, p.Name),
			OfPlugin: extra,
		}
		picks, _ := matcherOf(h.matcher) // Read has tried it.
		if set.Event == h.event {
			set.Matcher = picks
		} else {
			extra.AgentTypes = picks
		}
		hooks = append(hooks, set)
	}
	return hooks
}
