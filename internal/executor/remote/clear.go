package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/glmflow/glmflow/internal/executor/remote/bridge"
)

const (
	refsAtOnce = 200
	// clearTime keeps a store that hangs from holding up the end of a run.
	clearTime = time.Minute
)

// Cancel ends the dispatches of a run that has no owner, and waits until they have ended.
func Cancel(ctx context.Context, server Server, run string, ids []string) error {
	l := newLink(server)
	defer l.close()
	var all []<-chan bridge.Message
	for _, id := range ids {
		_, statuses, err := l.watch(bridge.Message{Kind: bridge.Cancel, ID: workflowID(run, id)})
		if err != nil {
			return err
		}
		all = append(all, statuses)
	}
	patience := time.After(2 * stopPatience)
	for _, statuses := range all {
		for status := (bridge.Message{}); status.Kind != bridge.Ended; {
			select {
			case status = <-statuses:
			case <-l.helper.over:
				return l.helper.fault
			case <-ctx.Done():
				return ctx.Err()
			case <-patience:
				return errors.New("no word has come that it ended")
			}
			if status.Kind == bridge.Failed {
				return errors.New(status.Text)
			}
		}
	}
	return nil
}

// Seal ends dispatches in the store, which reaches a worker that Temporal does not, at its next checkpoint. A resume still collects them.
func Seal(ctx context.Context, gitDir string, environ []string, address, run string, ids []string) error {
	s, err := openStore(gitDir, environ, address, run)
	for _, id := range ids {
		if err == nil {
			limited, cancel := context.WithTimeout(ctx, clearTime)
			err = s.seal(limited, id, 0)
			cancel()
		}
	}
	return err
}

// HasSent reports whether the store may hold something of a run. gitDir is the local one of its workspace.
func HasSent(gitDir, run string) bool {
	_, err := os.Stat(filepath.Join(gitDir, refOf(run, "")))
	return err == nil
}

// Clear removes a run from its store, but for the dispatches in keep.
func Clear(ctx context.Context, gitDir string, environ []string, address, run string, keep []string) error {
	ctx, cancel := context.WithTimeout(ctx, clearTime)
	defer cancel()
	if err := removeRefs(ctx, gitDir, environ, address, run, keep); err != nil {
		return fmt.Errorf("%s may be left in the store; glmflow stop or prune tries again: %w", refOf(run, "*"), err)
	}
	return nil
}

func removeRefs(ctx context.Context, gitDir string, environ []string, address, run string, keep []string) error {
	s, err := openStore(gitDir, environ, address, run)
	if err != nil {
		return err
	}
	names, err := s.list(ctx, "*")
	if err != nil {
		return fmt.Errorf("read from the store %s: %w", address, err)
	}
	var doomed []string
	for _, name := range names {
		// A dispatch that is kept may still need its history.
		if !slices.Contains(keep, name) && (len(keep) == 0 || !isHistory(name)) {
			doomed = append(doomed, ":"+refOf(run, name))
		}
	}
	for refs := range slices.Chunk(doomed, refsAtOnce) {
		if err := s.push(ctx, 0, "", refs...); err != nil {
			return err
		}
	}
	if len(keep) > 0 {
		return nil
	}
	return os.RemoveAll(filepath.Join(gitDir, refOf(run, "")))
}
