package goal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

const (
	pausePoll    = 50 * time.Millisecond
	maxNoteBytes = 16 << 10
)

// Pause asks an active goal to pause, whichever process owns it, and waits until it has or ctx
// ends. A goal in any other state is only returned.
func Pause(ctx context.Context, j *journal.Journal, id string) (Goal, error) {
	asked := 0 // The launch that has been asked to pause.
	for {
		g, err := Get(j, id)
		if err != nil || g.Status != Active {
			return g, err
		}
		if asked != g.launches {
			asked = g.launches
			if err := j.RequestStop(id, asked, facade.StopUser); err != nil && !errors.Is(err, journal.ErrTaken) {
				return g, err
			}
		}
		select {
		case <-ctx.Done():
			return g, fmt.Errorf("%s was asked to pause, and has not yet: %w", id, ctx.Err())
		case <-time.After(pausePoll):
		}
	}
}

// Clear pauses a goal and deletes it, and returns it as it was. The workspace and the runs of its
// rounds stay as they are.
func Clear(ctx context.Context, j *journal.Journal, id string) (Goal, error) {
	g, err := Pause(ctx, j, id)
	if err != nil {
		return g, err
	}
	writer, _, err := j.OwnGoal(id)
	if err != nil {
		return g, err
	}
	return g, errors.Join(writer.Remove(), writer.Close())
}

// Note leaves text for the goal's next round to read.
func Note(j *journal.Journal, id, text string) error {
	g, err := Get(j, id)
	switch {
	case err != nil:
		return err
	case g.Status == Complete:
		return fmt.Errorf("%s is complete, so no round would read the note", id)
	case strings.TrimSpace(text) == "" || len(text) > maxNoteBytes:
		return fmt.Errorf("a note must not be blank, and may take %d KiB", maxNoteBytes>>10)
	}
	return j.Note(id, text)
}
