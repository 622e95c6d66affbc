package knowledge

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace"
)

func load(t *testing.T, f Folders) Library {
	t.Helper()
	w, err := workspace.Open(f.Workspace, []string{"PATH=" + os.Getenv("PATH")})
	if err != nil {
		t.Fatal(err)
	}
	return f.Load(w)
}

// inRepository makes a repository of files, and returns the folders for a workspace in it.
func inRepository(t *testing.T, inner string, files map[string]string) Folders {
	t.Helper()
	all := map[string]string{"AGENTS.md": "Above the repository.", "outside.md": "Outside.", "w/" + inner + "/f": ""}
	for name, text := range files {
		all["w/"+name] = text
	}
	f := folders(t, all)
	if out, err := exec.Command("git", "init", "-q", f.Workspace).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	f.Workspace = filepath.Join(f.Workspace, inner)
	return f
}

func pathsOf(instructions []Instruction) string {
	var paths []string
	for _, instruction := range instructions {
		paths = append(paths, instruction.Path)
	}
	return strings.Join(paths, " ")
}

func TestInstructionsComeFromTheRootDown(t *testing.T) {
	f := inRepository(t, "a/b", map[string]string{
		"AGENTS.md": "Root.", "CLAUDE.md": "Passed over.", ".claude/rules/sub/r.md": "\ufeff\r\n---\r\ndescription: d\r\n---\r\nRule.",
		"a/claude.md": "See @../docs/x.md.", "docs/x.md": "Imported, and @../a/claude.md again.",
		"a/b/.claude/CLAUDE.md": "Near.", "other/AGENTS.md": "Of a neighbour.",
		".claude/agents/top.md": "A role.", ".claude/skills/s/SKILL.md": "---\ndescription: d\n---\n",
	})
	l := load(t, f)
	if got := pathsOf(l.Project); got != "../../AGENTS.md ../../.claude/rules/sub/r.md ../claude.md ../../docs/x.md .claude/CLAUDE.md" {
		t.Errorf("got %s", got)
	}
	if l.Project[1].Text != "Rule." || l.Problems != nil || len(l.Skills) != 1 || f.Roles()["top"].System != "A role." {
		t.Errorf("got %+v", l)
	}
}

func TestARepositoryThatHoldsTheHomeIsNotTheProject(t *testing.T) {
	f := inRepository(t, "notes", map[string]string{"AGENTS.md": "Of the home.", "notes/AGENTS.md": "@../private", "private": "x"})
	f.Home = filepath.Dir(f.Workspace)
	if got := pathsOf(load(t, f).Project); got != "AGENTS.md" {
		t.Errorf("got %s", got)
	}
}

func TestAnImportReachesOnlyWorkingFiles(t *testing.T) {
	l := load(t, inRepository(t, ".", map[string]string{
		"CLAUDE.md":  "@.env @../outside.md @~/.ssh/id @.git/config @link @out @build/x @hop/x @/etc/passwd @types/node @docs",
		".gitignore": ".env\nbuild/", ".env": "KEY=1", "build/x": "Built.", "docs/f": "",
		"link": "-> w/.env", "out": "-> outside.md", "hop": "-> w/build", ".claude/rules/r.md": "-> w/.env",
	}))
	all := strings.Join(l.Problems, "\n")
	if pathsOf(l.Project) != "CLAUDE.md" || !strings.Contains(all, "git ignores it") || !strings.Contains(all, "outside the repository") {
		t.Errorf("got %s, and %s", pathsOf(l.Project), all)
	}
}

func TestWhatCountsAsAnImport(t *testing.T) {
	const text = "@a\n- see @b/c_d_e.md, (@f) **@g** @h\\ i.md @j.md#part me@example.com `@no` \\@no\n\n```\n@no\n```\n\n    @no\n\n<!-- @no -->"
	if got := importsIn(text); !slices.Equal(got, []string{"a", "b/c_d_e.md,", "f)", "g", "h i.md", "j.md"}) {
		t.Errorf("got %q", got)
	}
}

func TestAnImportEndsWhereItsFileDoes(t *testing.T) {
	l := load(t, inRepository(t, ".", map[string]string{
		"AGENTS.md": "", "a": "1", "b.md": "1", "c.md": "1", "d.md": "1", "文档.md": "1", "e": "1",
		"CLAUDE.md":          "见 @a，然后 参见@b.md。 \"@c.md\". [@d.md](d.md) @文档.md然后 @e.txt",
		".claude/rules/r.md": "---\nKept.\n\n---\nToo.",
	}))
	if got := pathsOf(l.Project); got != "CLAUDE.md a b.md c.md d.md 文档.md .claude/rules/r.md" || !strings.Contains(l.Project[6].Text, "Kept.") {
		t.Errorf("got %+v", l.Project)
	}
}

func TestImportsHaveLimits(t *testing.T) {
	files := map[string]string{"AGENTS.md": "@0 @big1 @big2 @big3"}
	for i := range 9 {
		files[fmt.Sprint(i)] = fmt.Sprint("@", i+1)
		files[fmt.Sprint("big", i)] = strings.Repeat("x", 200<<10)
	}
	l := load(t, inRepository(t, ".", files))
	if pathsOf(l.Project) != "AGENTS.md 0 1 2 3 4 big1 big2" || len(l.Problems) != 2 {
		t.Errorf("got %s, and %q", pathsOf(l.Project), l.Problems)
	}
}

func TestInstructionsForOneFile(t *testing.T) {
	l := load(t, inRepository(t, "app", map[string]string{
		"AGENTS.md": "@common.md", "common.md": "Shared.", ".gitignore": "node_modules",
		".claude/rules/list.md":     "---\npaths:\n  - \"app/src/**/*.{ts,tsx}\"\n---\nTypeScript.",
		".claude/rules/bare.md":     "---\npaths:\n  - *.go\n  - app/cmd\n---\nGo.",
		"app/.claude/rules/line.md": "---\npaths: docs/*.{md,txt}, *.rst\n---\nProse.",
		"app/src/AGENTS.md":         "@../../common.md", "app/src/ui/CLAUDE.md": "@more.md", "app/src/ui/more.md": "More.",
		"app/.claude/rules/id.md": "---\npaths: [\"r/[id]/**\", \"!*.css\"]\n---\nRoutes.", "app/docs/agents.md": "A page.",
		"app/node_modules/x/AGENTS.md": "A stranger's.",
	}))
	for file, want := range map[string]string{
		"src/ui/new/a.tsx":    "../.claude/rules/list.md src/AGENTS.md src/ui/CLAUDE.md src/ui/more.md",
		"src/a.go":            "../.claude/rules/bare.md src/AGENTS.md",
		"cmd/x/f":             "../.claude/rules/bare.md",
		"docs/a.txt":          ".claude/rules/line.md",
		"x/a.rst":             ".claude/rules/line.md",
		"r/[id]/p.js":         ".claude/rules/id.md",
		"r/[id]/p.css":        "",
		"a.ts":                "",
		"node_modules/x/a.js": "",
	} {
		if got := pathsOf(l.Later.For(file)); got != want {
			t.Errorf("%s gets %q", file, got)
		}
	}
	if got := pathsOf(l.Project); got != "../AGENTS.md ../common.md" {
		t.Errorf("all start with %s", got)
	}
}

// Journals hold this digest, from when nothing else was read.
func TestTheDigestOfOneAgentsFileIsThatOfItsText(t *testing.T) {
	l := load(t, inRepository(t, ".", map[string]string{"AGENTS.md": "Be brief."}))
	if l.DigestOf(facade.Fact{Kind: facade.FactProjectInstructions}) != workspace.DigestOfTexts("Be brief.") {
		t.Error("it differs")
	}
}
