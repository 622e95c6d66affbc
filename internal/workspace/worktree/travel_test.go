package worktree

import (
	"os"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/workspace"
)

func TestAStateThatGitWouldNotCheckOutIsNotAdopted(t *testing.T) {
	must := func(out string, err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(out)
	}
	ctx := t.Context()
	w, err := workspace.Open(t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"})
	must("", err)
	must(w.Git(ctx, workspace.Command{Args: []string{"init", "-q"}}))
	s, err := Open(ctx, w, w.GitFolders(ctx), t.TempDir(), unconfined)
	must("", err)
	from, err := s.Depart(ctx, "")
	must("", err)
	base, _, _ := Trees(from.State)
	blob := must(s.run(ctx, "text", "hash-object", "-w", "--stdin"))
	inner := must(s.run(ctx, "100644 blob "+blob+"\tconfig\n", "mktree"))
	for name, sound := range map[string]bool{"folder": true, ".git": false, ".GIT": false, "..": false} {
		tree := must(s.run(ctx, "040000 tree "+inner+"\t"+name+"\n", "mktree"))
		if _, err := s.Checkout("run", facade.Checkout{Role: "a"}).Adopt(ctx, from.State, ":"+base+":"+tree, nil); (err == nil) != sound {
			t.Errorf("a folder %s gives %v", name, err)
		}
	}
	if _, err := s.Checkout("run", facade.Checkout{Role: "a"}).Adopt(ctx, from.State, ":"+base+":--empty", nil); err == nil {
		t.Error("an option is taken for a tree")
	}
}

func TestAMalformedRepositoryIsRefused(t *testing.T) {
	check := func(spoil func(*Repository)) error {
		r := Repository{Format: "sha1", Inner: ".", Branch: "refs/heads/a/b", Settings: "user.name A B\ncore.eol lf"}
		spoil(&r)
		return r.check()
	}
	if err := check(func(*Repository) {}); err != nil {
		t.Fatal(err)
	}
	for name, spoil := range map[string]func(*Repository){
		"format":   func(r *Repository) { r.Format = "" },
		"head":     func(r *Repository) { r.Head = "--empty" },
		"outside":  func(r *Repository) { r.Inner = "../other" },
		"in git":   func(r *Repository) { r.Inner = ".git/hooks" },
		"branch":   func(r *Repository) { r.Branch = "refs/heads/../../config" },
		"settings": func(r *Repository) { r.Settings += "\ncore.fsmonitor true" },
	} {
		if check(spoil) == nil {
			t.Errorf("%s is accepted", name)
		}
	}
}

var unconfined = Confinement{
	Confine: func(w *workspace.Workspace, _ facade.Access, _ sandbox.Grant) *workspace.Workspace { return w },
}
