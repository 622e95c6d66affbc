package worktree

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/workspace"
)

func TestAReleaseThatIsRepeatedStillNamesItsBranches(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, stateDir := t.Context(), t.TempDir()
	w, err := workspace.Open(t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"})
	must(err)
	_, err = w.Git(ctx, workspace.Command{Args: []string{"init", "-q"}})
	must(err)
	s, err := Open(ctx, w, w.GitFolders(ctx), stateDir, unconfined)
	must(err)
	there, _, err := s.Checkout("run-1", facade.Checkout{Role: "actor#1@1", Name: "a"}).Enter(ctx, "node", "", config.Worktree{})
	must(err)
	must(os.WriteFile(filepath.Join(there.Root(), "new"), nil, 0o600))
	for range 2 {
		kept := Release(ctx, stateDir, "run-1", true, func(string) (*Store, error) { return s, nil })
		if want := (facade.Branch{Name: "glmflow/1/a", Role: "a", Files: 1}); len(kept) != 1 || kept[0] != want {
			t.Errorf("got %+v", kept)
		}
	}
}
