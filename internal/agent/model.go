package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
)

// chooseModel returns the ask's own model, or a fallback while that is out of quota or down. It
// records each change, before any request goes to the new model.
func (l *loop) chooseModel(ctx context.Context) (llm.Choice, error) {
	name := l.modelName()
	own, err := l.opts.Models.Resolve(name)
	if err != nil {
		return llm.Choice{}, llm.NotConfigured(name, err)
	}
	choice := l.opts.Models.Choose(append([]llm.Model{own}, l.opts.Models.Fallbacks(l.ask.Fallback)...))
	from, to := cmp.Or(l.serving, own.String()), choice.Model.String()
	l.serving = to
	if from != to {
		change := &facade.Switch{From: from, To: to, Cause: l.clean(choice.Cause)}
		if err := l.record(ctx, facade.Progress{Switch: change}); err != nil {
			return llm.Choice{}, err
		}
	}
	if notice := l.opts.Models.Inspect(ctx, choice.Model); notice != "" {
		return choice, l.notify(ctx, notice)
	}
	return choice, nil
}

// modelName returns that of the ask's own model, with its effort.
func (l *loop) modelName() string {
	if l.ask.Effort == "" {
		return l.ask.Model
	}
	name, _, _ := strings.Cut(l.ask.Model, "$")
	return name + "$" + l.ask.Effort
}

// request records the model's next turn, or a compaction that has to come first. It records
// neither if the model turns out to be down or out of quota, and the next pass then takes a
// fallback. An error that is a *facade.Failure is the ask's outcome.
func (l *loop) request(ctx context.Context, s state) error {
	if l.ask.Earlier != nil {
		return l.recite(ctx)
	}
	choice, err := l.chooseModel(ctx)
	if err != nil {
		return err
	}
	w := windowOf(l.conversation())
	request := llm.Request{Model: choice.Model, MayLapse: choice.MayLapse, Urgent: l.ask.Urgent, Turns: w.sent()}
	if l.subagent == "" {
		request.Stream = l.opts.Stream
	}
	request.System, request.SharedSystem = l.systemPrompt()
	for _, t := range l.tools {
		request.Tools = append(request.Tools, t.Tool)
	}
	if l.result != nil {
		request.Tools = append(request.Tools, l.result.tool)
	}
	l.limit = w.limitOf(choice.Model)
	if err := l.send(ctx, s, w, request); !errors.Is(err, llm.ErrLapsed) {
		return err
	}
	return nil
}

func (l *loop) send(ctx context.Context, s state, w window, request llm.Request) error {
	if compacted, err := l.makeRoom(ctx, s, w, request); compacted || err != nil {
		return err
	}
	reply, err := l.complete(ctx, request)
	if isOverflow(err) || llm.MayBeOverflow(err) && w.looksTooLong(request) {
		if compacted, err := l.summarise(ctx, s, w, request, err); compacted || err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	if !reply.Usage.Estimated {
		reply.Turn.Tokens = reply.Usage.InputTokens + reply.Usage.OutputTokens
	}
	return l.add(ctx, facade.Progress{Usage: reply.Usage}, reply.Turn)
}

func (l *loop) complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	request.Permit = l.opts.Permit
	return l.opts.Models.Complete(ctx, request, func(progress facade.Progress) error {
		progress.Notice = l.clean(progress.Notice)
		return l.record(ctx, progress)
	})
}
