package workspace

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestSnapshots(t *testing.T) {
	w := prepare(t, "sub", `git init -q; mkdir sub; echo '*.log' > .gitignore; cd sub; echo '* text=auto' > .gitattributes
		git init -q nested; echo 1 > nested/f; echo 1 > gone; echo 1 > turns; echo 1 > tracked.log; git add -f tracked.log; echo a > text`)
	snapshots, err := w.Snapshots(t.Context(), filepath.Join(w.root, "state", "s"), filepath.Join(w.root, "state"))
	if err != nil {
		t.Fatal(err)
	}
	after := func(script string) string {
		t.Helper()
		if code, err := w.Run(t.Context(), Command{Name: "sh", Args: []string{"-ec", script}}); code != 0 {
			t.Fatal(code, err)
		}
		state, err := snapshots.Take(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return state
	}
	first := after("true")
	if after("touch text; echo 1 > ignored.log; echo 1 > state/journal") != first {
		t.Error("the state changed with no file that counts")
	}
	second := after(`echo 2 > nested/f; rm gone turns; mkdir turns; echo 1 > turns/f; echo 2 > tracked.log; printf 'a\r\n' > text`)
	if changes, err := snapshots.Changes(t.Context(), first, second); fmt.Sprint(changes) != "[D gone M nested/f M text M tracked.log D turns A turns/f]" {
		t.Errorf("got %v, %v", changes, err)
	}
	if patch, whole, err := snapshots.Diff(t.Context(), first, second, 1<<20); !whole || !strings.Contains(patch, "-a\n+a\r\n") {
		t.Errorf("got %q, %v", patch, err)
	}
	if patch, whole, err := snapshots.Diff(t.Context(), first, second, 40); whole || patch != "diff --git a/gone b/gone\n" {
		t.Errorf("got %q, %v", patch, err)
	}
	if after("head -c 5000000 /dev/zero > large") == second {
		t.Error("a large file went unnoticed")
	}
	after(`test "$(git ls-files)" = tracked.log`)
}
