package host

import (
	"context"
	"strings"

	"github.com/glmflow/glmflow/facade"
)

// publishing returns an ask's task with its replies open to readers while they are written, and what to call at its end.
func (e *Executor) publishing(task facade.Task) (facade.Task, func()) {
	reply, end := e.replies.Open(task.Run, task.Call.Node)
	stream, record := task.Stream, task.Record
	task.Stream = func(soFar string) {
		reply.Set(soFar)
		if stream != nil {
			stream(soFar)
		}
	}
	task.Record = func(ctx context.Context, progress facade.Progress) error {
		isGivenUp := progress.Notice != "" || progress.Wait != nil || progress.Switch != nil
		if len(progress.Turns) > 0 || isGivenUp {
			reply.Clear()
		}
		return record(ctx, progress)
	}
	return task, end
}

// redactUnfinished is Redact for a text that is still growing.
func (e *Executor) redactUnfinished(text string) string {
	return e.Redact(withoutUnfinished(text, e.settings.Secrets()))
}

// withoutUnfinished leaves off the end of a text if that could become one of the secrets.
func withoutUnfinished(text string, secrets []string) string {
	end := len(text)
	// What looks like the start of one secret may be the end of another, so each cut is looked at again.
	for hasMoved := true; hasMoved; {
		hasMoved = false
		for _, secret := range secrets {
			for start := max(0, end-len(secret)+1); start < end; start++ {
				if rest := text[start:]; strings.HasPrefix(secret, rest) || strings.HasPrefix(rest, secret) {
					end, hasMoved = start, true
				}
			}
		}
	}
	return text[:end]
}
