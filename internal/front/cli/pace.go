package cli

import (
	"context"
	"time"

	"github.com/glmflow/glmflow/internal/app"
)

// stillTyping is how long a person may go on with an answer to a question that has gone.
const stillTyping = 10 * time.Second

// A pace keeps what is typed for one question from answering the next.
type pace struct {
	// last is the id of the question that was shown last.
	last string
	// answered is when a line was entered for it.
	answered time.Time
	// lost is when it went without that, as when it was answered elsewhere.
	lost time.Time
}

// awaitQuiet drops lines until none has come for a moment, if the question with that id follows another's answer
// closely. So a key that is pressed twice, or held, answers once.
func (p *pace) awaitQuiet(ctx context.Context, id string, lines <-chan typedLine) {
	if id == p.last {
		return
	}
	p.last = id
	quiet := time.NewTimer(app.QuietAfterAnswer - time.Since(p.answered))
	defer quiet.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-quiet.C:
			return
		case _, open := <-lines:
			if !open {
				return
			}
			quiet.Reset(app.QuietAfterAnswer)
		}
	}
}

// mayBeMidAnswer reports whether the next line may be meant, in whole or in part, for a question that has gone.
func (p *pace) mayBeMidAnswer() bool { return time.Since(p.lost) < stillTyping }
