package atomicfile_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/glmflow/glmflow/internal/atomicfile"
)

func TestASweepRemovesOnlyTheDraftsOfDeadWriters(t *testing.T) {
	state, afterKill, folder := t.TempDir(), t.TempDir(), t.TempDir()
	drafts := atomicfile.DraftsIn(state)
	err := drafts.With(folder, func(draft string) error {
		if err := os.WriteFile(draft, nil, 0o600); err != nil {
			return err
		}
		impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		drafts.Sweep(impatient)
		if _, err := os.Stat(draft); err != nil {
			t.Errorf("a draft went while it was being written: %v", err)
		}

		// A kill leaves the note, and frees the lock.
		note := filepath.Join("drafts", filepath.Base(draft))
		if err := os.Mkdir(filepath.Join(afterKill, "drafts"), 0o700); err != nil {
			return err
		}
		return os.Link(filepath.Join(state, note), filepath.Join(afterKill, note))
	})
	if err != nil {
		t.Fatal(err)
	}
	atomicfile.DraftsIn(afterKill).Sweep(t.Context())
	if left, _ := os.ReadDir(folder); len(left) != 0 {
		t.Errorf("%v is left", left)
	}
}
