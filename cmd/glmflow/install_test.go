//go:build install && unix

// These tests follow the docs in a clone of the files as they are. With a cold build cache they take many minutes.

package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func TestInstall(t *testing.T) {
	server := modeltest.Start(t, func(ctx context.Context, r modeltest.Request) modeltest.Reply {
		if strings.HasPrefix(r.Prompt(), "What does") {
			return modeltest.Reply{Text: "It runs one."}
		}
		return reviewer(ctx, r)
	})
	u := newUser(t, server.URL, changedRepository+mainMovesOn)
	root, _ := filepath.Abs("../..")
	clone, state := filepath.Join(u.env, "glmflow"), filepath.Join(u.env, "state")
	// The newcomer has Go's caches and its way to the modules, and no glmflow.
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB", "GOFLAGS", "GOTOOLCHAIN"} {
		value, _ := exec.Command("go", "env", name).Output()
		// A machine that leaves the commit out of all its builds would leave it out of this one.
		u.environ = append(u.environ, name+"="+strings.TrimSpace(strings.ReplaceAll(string(value), "-buildvcs=false", "")))
	}
	u.environ = append(slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "GO") || strings.HasPrefix(pair, "XDG_") }), u.environ...)
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "glmflow"))
		return err == nil
	})
	use := func(bin string) {
		u.environ = append(u.environ, "PATH="+filepath.Join(u.env, bin)+":"+strings.Join(path, ":"), "GLMFLOW_HOME="+state, "GLMFLOW_SRC="+clone)
	}
	try := func() {
		if got := u.follow(u.dir, "glmflow run review --arg base=main"); compact([]byte(got)) != reviewResult {
			t.Errorf("got %s", got)
		}
		u.followTheTutorial()
	}
	commit := "commit " + strings.TrimSpace(u.follow(u.env, `git init -q origin; git -C origin --work-tree "`+root+`" add --all
		git -C origin commit -qm copy; git clone -q "file://$PWD/origin" glmflow; git -C glmflow rev-parse HEAD`)) + ","
	steps := blocks(t, "docs/install.md", "sh")

	use("go/bin")
	contains(t, u.follow(clone, steps[0]), commit)
	try()
	u.follow(clone, strings.Replace(blocks(t, "README.md", "sh")[0], "go test -short ./...", "", 1)) // That one runs beside this test.

	use(".local/bin")
	u.follow(clone, steps[1])
	contains(t, u.follow(clone+"/dist", steps[2]), ": OK", commit)
	installed := filepath.Join(u.env, ".local/opt/glmflow")
	try()
	contains(t, readFile(t, installed, "THIRD-PARTY-NOTICES.txt"), "github.com/dop251/goja@", "github.com/microsoft/typescript-go@", "Apache License")
	contains(t, u.follow(installed, "source completions/glmflow.bash; complete -p glmflow"), "glmflow")
	if strings.Contains(readFile(t, installed, "bin/glmflow"), clone) {
		t.Error("the binary holds a path of the machine that built it")
	}

	program := t.TempDir()
	if err := os.WriteFile(filepath.Join(program, "main.go"), []byte(blocks(t, "docs/embedding.md", "go")[0]), 0o600); err != nil {
		t.Fatal(err)
	}
	said := u.follow(program, blocks(t, "docs/embedding.md", "sh")[0])
	contains(t, said, ` completed "It runs one."`)
	contains(t, u.follow(program, "glmflow show "+strings.Fields(said)[0]), "It runs one.")

	contains(t, u.follow(clone, "CGO_ENABLED=0 go build -o ~/bare ./cmd/glmflow; ~/bare check examples/health.ts; ! ~/bare run examples/health.ts 2>&1"), "without cgo", "C compiler")
}
