package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/textfile"
)

// An earlier run's answer holds if the model would be told exactly what it was told then. So a recheck is the usual
// loop, with the recorded replies in the place of the model. Its tools really read, its hooks really run, and each
// turn that it makes must be the recorded one. Nothing else has to know what an ask depends on.

// A difference ends a recheck.
type difference string

func (d difference) Error() string { return string(d) }

// Recheck goes through the turns in ask.Earlier again. It asks no model and no person, and changes no file.
func Recheck(ctx context.Context, opts Options, ask facade.Ask) facade.Recheck {
	if reason := whyNotComparable(ask.Earlier); reason != "" {
		return facade.Recheck{Differs: reason}
	}
	opts.Inquire, opts.Permit, opts.MayWrite, opts.Stream, opts.External, opts.Confirm = nil, nil, nil, nil, nil, false
	c := comparison{left: map[string][]facade.Turn{}, calls: map[[2]string]facade.ToolCall{}}
	for _, turn := range ask.Earlier {
		c.left[turn.Subagent] = append(c.left[turn.Subagent], turn)
	}
	outcome, err := Ask(ctx, opts, ask, c.record)
	switch {
	case err != nil:
		return facade.Recheck{Differs: err.Error()}
	case outcome.Failure != nil:
		return facade.Recheck{Differs: "it would fail now: " + outcome.Failure.Message}
	case len(c.left[""]) > 0:
		return facade.Recheck{Differs: "it would end sooner now"}
	}
	outcome.Footprint = merge(c.footprints)
	return facade.Recheck{Outcome: outcome}
}

// whyNotComparable says what an ask has used that cannot be looked at again without doing it again, or returns "".
func whyNotComparable(turns []facade.Turn) string {
	harmless := []string{"read_file", "glob", "grep", exploreName, skillName, todoName, submitName, "write_file", rememberName}
	for _, turn := range turns {
		switch {
		case turn.IsOfInstalledAgent():
			return "an installed agent did it"
		case turn.Mark == facade.MarkAsking:
			return "it asked for an approval"
		case turn.Mark == facade.MarkSteer:
			return "it was steered"
		}
		for _, call := range turn.ToolCalls {
			if !slices.Contains(harmless, call.Name) {
				return "it used " + textfile.Clip(call.Name, 80)
			}
		}
	}
	return ""
}

// A comparison holds the turns of a recheck against the recorded ones.
type comparison struct {
	// left holds the recorded turns that are yet to come, by subagent.
	left map[string][]facade.Turn
	// calls holds the model's so far, by subagent and id.
	calls map[[2]string]facade.ToolCall
	// footprints holds those of the steps so far.
	footprints []facade.Footprint
}

func (c *comparison) record(_ context.Context, progress facade.Progress) error {
	if progress.Footprint != nil {
		c.footprints = append(c.footprints, *progress.Footprint)
	}
	for _, turn := range progress.Turns {
		left := c.left[turn.Subagent]
		if len(left) == 0 || !saysTheSame(turn, left[0]) {
			return c.differenceIn(turn)
		}
		c.left[turn.Subagent] = left[1:]
		for _, call := range turn.ToolCalls {
			c.calls[[2]string{turn.Subagent, call.ID}] = call
		}
	}
	return nil
}

// saysTheSame compares what a model is sent of two turns. A model's own turns are the recorded ones.
func saysTheSame(a, b facade.Turn) bool {
	return a.Speaker == b.Speaker && a.Text == b.Text && a.Mark == b.Mark && a.Failed == b.Failed &&
		reflect.DeepEqual(a.Images, b.Images)
}

func (c *comparison) differenceIn(turn facade.Turn) difference {
	if turn.Speaker != facade.SpeakerTool {
		return "a hook, or glmflow itself, would tell it something else now"
	}
	call := c.calls[[2]string{turn.Subagent, turn.ToolCallID}]
	var in struct{ Path, Pattern, Name string }
	_ = json.Unmarshal([]byte(call.Arguments), &in) // They are only shown.
	subject := textfile.Clip(strings.TrimSpace(in.Pattern+" "+in.Path+in.Name), 120)
	return difference(fmt.Sprintf("%s %s gives something else now", call.Name, subject))
}

// recite takes the place of a request: it adds the turn that came next then, a reply or a compaction.
func (l *loop) recite(ctx context.Context) error {
	recorded := l.recorded()
	if len(recorded) <= len(l.turns) {
		return difference("it would go on for longer now")
	}
	turn := recorded[len(l.turns)]
	if turn.Speaker != facade.SpeakerModel && turn.Compaction == nil {
		return difference("a hook, or glmflow itself, told it something else then")
	}
	model, err := l.opts.Models.Resolve(l.modelName())
	if err != nil {
		return err
	}
	l.limit = windowOf(l.conversation()).limitOf(model)
	l.tools = slices.Clone(l.tools)
	for i, t := range l.tools {
		if t.Name == "write_file" || t.Name == rememberName {
			l.tools[i].run = l.recallWrite
		}
	}
	turn.ToolCalls = slices.Clone(turn.ToolCalls)
	return l.add(ctx, facade.Progress{}, turn)
}

// recorded returns the Earlier turns of this loop's own conversation.
func (l *loop) recorded() []facade.Turn {
	return slices.DeleteFunc(slices.Clone(l.ask.Earlier), func(turn facade.Turn) bool { return turn.Subagent != l.subagent })
}

// recallWrite takes the place of a tool that writes. It gives the recorded result, if the file is still as that left it.
// A note is not looked at, since people and other runs may change it. Such calls run one at a time.
func (l *loop) recallWrite(_ context.Context, call invocation) (string, error) {
	recorded := l.recorded()
	if len(recorded) <= len(l.turns) || recorded[len(l.turns)].Failed {
		return "", halt{difference("a write of it failed then")}
	}
	result := recorded[len(l.turns)]
	path, isFile := call.values["path"].(string)
	if !isFile {
		return result.Text, nil
	}
	l.opts.Workspace.NoteRead(call.touched, path)
	content, err := l.opts.Workspace.ReadFile(path, maxEditBytes)
	isAsLeft := slices.ContainsFunc(slices.Collect(maps.Values(result.Seen)), func(digest string) bool {
		return strings.TrimPrefix(digest, unread) == digestOf(content)
	})
	if err != nil || !isAsLeft {
		return "", halt{difference(textfile.Clip(path, 120) + " is no longer as it wrote it")}
	}
	call.result.Seen = result.Seen
	call.result.Patch = result.Patch
	return result.Text, nil
}
