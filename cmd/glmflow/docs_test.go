//go:build unix

package main

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/workflow"
)

// blocks returns the code blocks of one language in a page of the docs.
func blocks(t *testing.T, page, language string) (found []string) {
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(readFile(t, "../..", page), -1) {
		found = append(found, block[1])
	}
	return found
}

func docPages() []string {
	pages, _ := fs.Glob(os.DirFS("../.."), "docs/*.md")
	return append(pages, "README.md", "CONTRIBUTING.md")
}

// follow runs commands of the docs in a folder, and returns their standard output.
func (u *user) follow(dir, commands string) string {
	u.t.Helper()
	var stderr strings.Builder
	cmd := u.command("bash", "-ec", commands)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		u.t.Fatalf("%s\n%v\n%s\n%s", commands, err, out, &stderr)
	}
	return string(out)
}

func TestScriptsInTheDocsPassTheCheck(t *testing.T) {
	found := 0
	for _, page := range docPages() {
		for _, block := range blocks(t, page, "ts") {
			found++
			if _, diagnostics, err := workflow.Check(t.Context(), block, workflow.CheckOptions{}); err != nil || len(diagnostics) > 0 {
				t.Errorf("%s: %v %+v", page, err, diagnostics)
			}
		}
	}
	if found == 0 {
		t.Error("found no scripts")
	}
}
