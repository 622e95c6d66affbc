package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestARecorderKeepsBytesAndOutlivesAKill(t *testing.T) {
	w := prepare(t, "", `echo '* text eol=lf' > .gitattributes; printf 'a\r\n' > edited; echo > gone; echo 1 > tool`)
	dir := t.TempDir()
	r := Recorder{Workspace: w, GitDir: dir, Folder: w.root, Index: filepath.Join(dir, "index"), Durable: true}
	git := func(args ...string) string {
		t.Helper()
		out, err := r.Git(t.Context(), Command{Args: args})
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	record := func() string {
		t.Helper()
		if err := r.Prepare(); err != nil {
			t.Fatal(err)
		}
		git("init", "--quiet", "--template=")
		git("add", "--all")
		tree, err := r.WriteTree(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return tree
	}
	first := record()
	for _, lock := range []string{"index.lock", "config.lock", "HEAD.lock"} {
		if err := os.WriteFile(filepath.Join(dir, lock), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	edits := Shell(`printf 'bb\r\n' > edited; mv gone 'new name'; chmod +x tool`)
	if code, err := w.Run(t.Context(), edits); code != 0 {
		t.Fatal(code, err)
	}
	second := record()

	changes, err := r.Changes(t.Context(), first, second)
	var got []string
	for _, change := range changes {
		got = append(got, change.Status+" "+change.Path+" "+change.From.Mode+">"+change.To.Mode)
	}
	if strings.Join(got, ", ") != "M edited 100644>100644, D gone 100644>, A new name >100644, M tool 100644>100755" {
		t.Fatalf("got %q, %v", got, err)
	}
	if text := git("cat-file", "blob", changes[0].To.Blob); text != "bb\r\n" {
		t.Errorf("the file was stored as %q", text)
	}
	if patch, err := r.Patch(t.Context(), first, second, 10); patch != "diff --git" || !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %q, %v", patch, err)
	}
}
