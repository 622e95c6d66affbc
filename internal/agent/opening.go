package agent

import (
	"context"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/knowledge"
	"github.com/glmflow/glmflow/internal/llm"
)

// OpeningTokens estimates the size of an ask's first request, without sending it. shared is the system prompt with the
// tools, which a provider may have in its cache, and own is the rest. Earlier turns are left out.
func OpeningTokens(ctx context.Context, opts Options, ask facade.Ask) (shared, own int, err error) {
	if ask.ReadOnly {
		opts.Library = knowledge.Library{}
	}
	l := newLoop(opts, ask, "", func(context.Context, facade.Progress) error { return nil })
	if err := l.gatherTools(ctx); err != nil {
		return 0, 0, err
	}
	var request llm.Request
	request.System, _ = l.systemPrompt()
	for _, t := range l.tools {
		request.Tools = append(request.Tools, t.Tool)
	}
	return llm.TokensIn(request.Bytes()), llm.TokensIn(len(ask.Instructions) + len(ask.Schema)), nil
}
