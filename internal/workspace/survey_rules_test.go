//go:build unix

package workspace

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func runScript(t *testing.T, w *Workspace, script string) {
	t.Helper()
	out := &Tail{Limit: 2000}
	command := Command{Name: "sh", Args: []string{"-ec", script}, Stdout: out, Stderr: out}
	if code, err := w.Run(t.Context(), command); code != 0 || err != nil {
		t.Fatalf("%s: exit code %d, %v: %s", script, code, err, out)
	}
}

func surveyNames(t *testing.T, s *Surveyor) string {
	t.Helper()
	tree, err := s.Tree(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(slices.Sorted(maps.Keys(tree.Digests)), " ")
}

func TestASurveyorFollowsNamesAndRules(t *testing.T) {
	w := prepare(t, "", "mkdir logs; touch a logs/old.log; echo '*.log' > .gitignore")
	s := w.Surveyor(t.TempDir(), "-")
	for _, step := range []struct{ script, want string }{
		{"true", ".gitignore a logs/old.log"},
		{"git init -q", ".gitignore a"},
		{"touch b .glmflow-ABCDEFGHIJKL.tmp", ".gitignore a b"},
		{"mkdir -p x/y; touch x/y/z", ".gitignore a b x/y/z"},
		{"rm -r x; mkdir -p u/v; touch u/v/w u/v/w.log", ".gitignore a b u/v/w"},
		{"rm -r u; mkdir dir.log; touch dir.log/f", ".gitignore a b"},
		{"touch new.log", ".gitignore a b"},
		{"touch logs/c", ".gitignore a b logs/c"},
		{"echo b >> .gitignore", ".gitignore a logs/c"},
		{"git add -f b", ".gitignore a b logs/c"},
		{"mkdir -p .git/info; echo logs/ > .git/info/exclude", ".gitignore a b"},
		{": > .git/info/exclude; rm a", ".gitignore b logs/c"},
		{"echo c > logs/.gitignore", ".gitignore b logs/.gitignore"},
		{"rm -r logs; touch logs; git config core.excludesFile .git/rules", ".gitignore b logs"},
		{"echo logs > .git/rules", ".gitignore b"},
		{"git init -q inner; touch inner/d.log", ".gitignore b inner/d.log"},
		{"mkdir -p inner/.git/info; echo e > inner/.git/info/exclude; touch inner/e", ".gitignore b inner/d.log"},
	} {
		runScript(t, w, step.script)
		if got := surveyNames(t, s); got != step.want {
			t.Fatalf("after %s: got %s, want %s", step.script, got, step.want)
		}
		// The next step is to meet a surveyor that trusts what it remembers.
		for !s.listing.rules.holds() {
			time.Sleep(fineTick)
			surveyNames(t, s)
		}
	}
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	w := prepare(t, "", "echo 1 > a; touch -t 200101010000 a")
	s := w.Surveyor(t.TempDir(), "-")
	before, _ := s.Tree(t.Context(), nil)
	runScript(t, w, "echo 2 > a; touch -t 200101010000 a")
	if after, err := s.Tree(t.Context(), nil); err != nil || after.Digests["a"] == before.Digests["a"] {
		t.Errorf("got %v, then %v, %v", before, after, err)
	}
}

func TestARepositoryThatGitRefusesIsAnError(t *testing.T) {
	damages := map[string]string{
		"echo '[' > .git/config":      "bad config",
		"echo rubbish > .git/index":   "index file",
		"echo rubbish > .git/HEAD":    "not a git repository",
		"rm -r .git; echo rot > .git": "invalid gitfile",
	}
	if os.Getuid() == 0 {
		damages["chown -R 1234 ."] = "dubious ownership"
	}
	for damage, reason := range damages {
		w := prepare(t, "", "git init -q; echo .env > .gitignore; echo x > .env; git add .; git commit -qm first")
		s := w.Surveyor(t.TempDir(), "-")
		runScript(t, w, damage)
		_, ofTree := s.Tree(t.Context(), nil)
		_, ofState := s.GitState(t.Context())
		_, _, ofGrep := w.Grep(t.Context(), Search{Pattern: "x"})
		_, _, ofGlob := w.Glob(t.Context(), "**", 10)
		for i, err := range []error{ofTree, ofState, ofGrep, ofGlob} {
			if !errors.Is(err, ErrGitRefused) || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s: call %d gave %v", damage, i, err)
			}
		}
	}
}

func TestNoRepositoryAndNoGitAreNoRefusal(t *testing.T) {
	withoutGit, err := Open(prepare(t, "", "git init -q; touch a").Root(), []string{"PATH=" + t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	for name, w := range map[string]*Workspace{
		"no repository": prepare(t, "", "touch a"),
		"an empty .git": prepare(t, "", "mkdir .git; touch a"),
		"no commit":     prepare(t, "", "git init -q; touch a"),
		"ignored":       prepare(t, "out/in", "git init -q; echo out > .gitignore; mkdir -p out/in; touch out/in/a"),
		"no git":        withoutGit,
	} {
		s := w.Surveyor(t.TempDir(), "-")
		state, err := s.GitState(t.Context())
		if got := surveyNames(t, s); got != "a" || state != (GitState{}) || err != nil {
			t.Errorf("%s: got %q, %v, %v", name, got, state, err)
		}
	}
}

func TestRulesAreAskedAboutAnyPath(t *testing.T) {
	w := prepare(t, "", `git init -q; echo '*.log' > .gitignore; mkdir dir; ln -s dir link
		git init -q inner; git -C inner commit -qm first --allow-empty; git add . 2>/dev/null`)
	got, err := w.IgnoredAmong(t.Context(), []string{"link/a", "link/", "../a", "inner/a", ":(top)a", "a.log"})
	if len(got) != 1 || !got["a.log"] || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}
