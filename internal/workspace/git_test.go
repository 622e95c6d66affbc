package workspace

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestGitIsLimitedToTheWorkspace(t *testing.T) {
	w := prepare(t, "sub", `git init -qb trunk; mkdir sub; echo 1 > top; cd sub; echo 1 > edited; echo long enough > old
		git add -A ..; git commit -qm first; echo 1 > 评审; git add .; git commit -qm second
		echo 2 > ../top; echo 2 > edited; git mv old moved; echo 1 > 'new file'`)
	ctx := t.Context()
	for base, want := range map[string]string{"": "[edited moved new file]", "HEAD~1": "[edited moved 评审]"} {
		if got, err := w.ChangedFiles(ctx, base); fmt.Sprint(got) != want {
			t.Errorf("changed since %q: got %v, %v", base, got, err)
		}
	}
	if got, err := w.Status(ctx); fmt.Sprint(got) != "{trunk false [moved] [edited] [new file]}" {
		t.Errorf("status: got %v, %v", got, err)
	}
	if got, err := w.Diff(ctx, "", "edited", 1000); !strings.Contains(got, "+++ b/edited\n") || strings.Contains(got, "moved") {
		t.Errorf("diff: got %q, %v", got, err)
	}
	if _, err := w.Diff(ctx, "", "", 10); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a long diff: got %v", err)
	}
	if _, err := w.Diff(ctx, "", "../top", 1000); !errors.Is(err, ErrOutside) {
		t.Errorf("a diff outside: got %v", err)
	}
	log, err := w.Log(ctx, 5)
	if len(log) != 2 || len(log[0].Hash) != 40 || log[0].Subject != "second" || log[1].Author != "author" || log[1].Date != "2024-03-04T05:06:07+02:00" {
		t.Errorf("log: got %v, %v", log, err)
	}
	for _, ref := range []string{"--output=x", "HEAD~1..HEAD", "nope", "a b"} {
		if _, err := w.ChangedFiles(ctx, ref); err == nil || !strings.Contains(err.Error(), ref) {
			t.Errorf("%s: got %v", ref, err)
		}
	}
}

func TestGitBeforeTheFirstCommit(t *testing.T) {
	w := prepare(t, "", "git init -q; echo 1 > a; git add a; echo 1 > b")
	if got, err := w.ChangedFiles(t.Context(), ""); fmt.Sprint(got) != "[a b]" {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := w.Log(t.Context(), 5); len(got) != 0 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestGitOutsideARepository(t *testing.T) {
	if _, err := prepare(t, "", "").Log(t.Context(), 5); err == nil || !strings.Contains(err.Error(), "not a git repository") {
		t.Errorf("got %v", err)
	}
}

func TestGitTakesPathsLiterallyAndWritesNothing(t *testing.T) {
	w := prepare(t, "", `git init -q; for f in 'x[1].c' x1.c same mode; do echo 1 > $f; done; ln -s /a link; git add .; git commit -qm first
		echo 2 > 'x[1].c'; echo 2 > x1.c; ln -sf /b link; chmod +x mode; touch -t 200101010000 same`)
	index, _ := w.ReadFile(".git/index", 1<<20)
	if got, err := w.ChangedFiles(t.Context(), ""); fmt.Sprint(got) != "[link mode x1.c x[1].c]" {
		t.Errorf("got %v, %v", got, err)
	}
	for path, want := range map[string]int{"x[1].c": 1, "*.c": 2, "link": 1, "same": 0, ".": 4} {
		if got, err := w.Diff(t.Context(), "", path, 1<<20); strings.Count(got, "diff --git") != want || err != nil {
			t.Errorf("%s: got %q, %v", path, got, err)
		}
	}
	if after, _ := w.ReadFile(".git/index", 1<<20); string(after) != string(index) {
		t.Error("the index was written")
	}
}
