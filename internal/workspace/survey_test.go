package workspace

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkSurvey measures a survey of 30,000 tracked files of which none has changed.
func BenchmarkSurvey(b *testing.B) {
	dir, old := b.TempDir(), time.Now().Add(-time.Hour)
	for i := range 30_000 {
		name := filepath.Join(dir, fmt.Sprint("d", i/100), fmt.Sprint("f", i%100))
		if os.MkdirAll(filepath.Dir(name), 0o700) != nil || os.WriteFile(name, []byte("text"), 0o600) != nil || os.Chtimes(name, old, old) != nil {
			b.Fatal("cannot write", name)
		}
	}
	if out, err := exec.Command("sh", "-c", `cd "$0" && git init -q && git add .`, dir).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	w, err := Open(dir, os.Environ())
	if err != nil {
		b.Fatal(err)
	}
	s := w.Surveyor(b.TempDir(), "-")
	survey := func() {
		if tree, err := s.Tree(b.Context(), nil); err != nil || len(tree.Digests) != 30_000 {
			b.Fatal(len(tree.Digests), err)
		}
	}
	for survey(); b.Loop(); {
		survey()
	}
}
