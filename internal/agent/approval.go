package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/approval"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/textfile"
)

// askApproval marks the time of the question in the conversation, so that a resume knows that the call has not run.
func (l *loop) askApproval(ctx context.Context, j *job, reason string) error {
	j.asked = true
	if l.opts.Inquire == nil {
		j.err = errors.New("this call needs a person's approval, and nobody can be asked: " + reason)
		return nil
	}
	mark := facade.Turn{Speaker: facade.SpeakerEngine, Mark: facade.MarkAsking, ToolCallID: j.call.ID}
	if err := l.add(ctx, facade.Progress{}, mark); err != nil {
		return err
	}
	// A file may change while the person thinks. Then the call would do something else, which is put to them too.
	for approved := ""; j.err == nil; {
		question := l.questionAbout(j, reason)
		if question.Key == approved {
			break
		}
		if err := question.CheckSize(); err != nil {
			j.err = fmt.Errorf("this call needs a person's approval, and was not run: %w; use smaller calls", err)
			break
		}
		answer, err := l.opts.Inquire(ctx, question)
		if err != nil {
			return err
		}
		if string(answer) != `"yes"` {
			j.err = errors.New("this call needs a person's approval, and did not get it: " + reason)
		}
		approved = question.Key
	}
	return l.add(ctx, facade.Progress{}, facade.Turn{Speaker: facade.SpeakerEngine})
}

// keepApproval holds a call that was once put to a person to that person's answer,
// even if nothing asks for one any more.
func (l *loop) keepApproval(ctx context.Context, j *job) error {
	_, since := splitAtReply(l.turns)
	wasAsked := slices.ContainsFunc(since, func(turn facade.Turn) bool {
		return turn.Mark == facade.MarkAsking && turn.ToolCallID == j.call.ID
	})
	if j.err != nil || j.asked || !wasAsked {
		return nil
	}
	return l.askApproval(ctx, j, "it was put to a person before the run was resumed")
}

// questionAbout returns the question whether to allow a call, with what that would do if it ran now.
func (l *loop) questionAbout(j *job, reason string) facade.Question {
	details := approval.Cleaned(j.tool.details(j.invocation), l.clean)
	subject := ""
	if len(details) > 0 && j.tool.params != nil {
		subject = details[0].Text
	}
	return facade.Question{
		Key:     "call " + l.subagent + " " + j.invocation.id + " " + digestOf(j.invocation.raw),
		Choices: []string{"yes", "no"},
		Text:    approval.Headline(l.clean(j.call.Name), subject),
		Context: l.clean(reason),
	}.Showing(details...)
}

// details says what a call would do. It goes by what the tool is given, which for a built-in one is not the model's
// text but the values that were read from it.
func (t tool) details(call invocation) []facade.Detail {
	if t.params == nil {
		return approval.Arguments(call.raw)
	}
	var outlook []facade.Detail
	if t.preview != nil {
		details, err := t.preview(call)
		if err == nil {
			return details
		}
		outlook = []facade.Detail{{Name: "as things are, it fails", Text: err.Error()}}
	}
	given := plainjson.Object{}
	for _, p := range t.params {
		if value, ok := call.values[p.name]; ok {
			given.Set(p.name, value)
		}
	}
	return append(approval.Arguments([]byte(plainjson.Text(given))), outlook...)
}

// A change is what a call of write_file or edit_file does to a file.
type change struct {
	// path is the file's as the model gave it.
	path string
	// abs is where that leads.
	abs string
	// isNew says that no file can be read there.
	isNew bool
	// before is its content now.
	before []byte
	// after is the content that it gets.
	after []byte
	// report tells the model of it.
	report string
}

// previewing gives a tool that changes a file the preview of what plan says it would do.
func previewing[In any](w workbench, t tool, plan func(In, invocation) (change, error)) tool {
	t.preview = func(call invocation) ([]facade.Detail, error) {
		in, err := inputOf[In](t.Name, call)
		if err != nil {
			return nil, err
		}
		c, err := plan(in, call)
		if err != nil {
			return nil, err
		}
		details := []facade.Detail{{Name: "path", Text: w.Rel(c.abs)}}
		if c.path != details[0].Text && c.path != c.abs {
			details = append(details, facade.Detail{Name: "reached through", Text: c.path})
		}
		if _, err := os.Stat(c.abs); err == nil && c.isNew {
			details = append(details, facade.Detail{Name: "replaces", Text: "what is there, which cannot be read"})
		}
		return append(details, facade.Detail{Name: "change", Text: w.patchOf(c), Patch: true}), nil
	}
	return t
}

// patchOf blanks keys before it compares, since a patch would split one that has several lines.
func (w workbench) patchOf(c change) string {
	textOf := func(content []byte) string { return w.clean(legible(string(textfile.Decode(content)))) }
	return approval.Patch(w.clean(w.Rel(c.abs)), textOf(c.before), textOf(c.after), c.isNew)
}
