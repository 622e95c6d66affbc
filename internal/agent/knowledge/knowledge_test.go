package knowledge

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/toolname"
)

func folders(t *testing.T, files map[string]string) Folders {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	for name, text := range files {
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(text, "-> "); isLink && err == nil {
			err = os.Symlink(filepath.Join(root, target), path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return Folders{Workspace: filepath.Join(root, "w"), Config: filepath.Join(root, "config"), Home: filepath.Join(root, "home")}
}

func TestLibrary(t *testing.T) {
	l := load(t, folders(t, map[string]string{
		"config/AGENTS.md":                    "\ufeff\r\nMine.\r\n",
		"w/AGENTS.md":                         "-> private/SKILL.md",
		"w/.claude/skills/out":                "-> private",
		"private/SKILL.md":                    "---\ndescription: private\n---\n",
		"w/.agents/skills/b/SKILL.md":         "\n---\r\nname: pdf\r\ndescription: Use when: a PDF\r\n  is named\r\n---\r\nNear.",
		"home/.claude/skills/pdf/SKILL.md":    "---\ndescription: far\n---\nFar.",
		"home/.claude/skills/a/SKILL.md":      "---\ndescription: >\n  " + strings.Repeat("长", 300) + "\n---\n",
		"home/.claude/skills/manual/SKILL.md": "---\ndescription: d\ndisable-model-invocation: true\n---\n",
		"w/.claude/skills/glmflow/SKILL.md":   "---\ndescription: Write workflows\n---\n",
		"w/.glmflow/skills/broken/SKILL.md":   "---\ndescription: never closed",
		"w/.glmflow/skills/README.md":         "No skill.",
	}))
	if l.User != "Mine." || l.Project != nil || len(l.Skills) != 2 || l.Skills[0].Description != strings.Repeat("长", 250) {
		t.Fatalf("got %+v", l)
	}
	if pdf := l.Skills[1]; pdf.Name != "pdf" || pdf.Description != "Use when: a PDF is named" || pdf.Body != "Near." {
		t.Errorf("got %+v", pdf)
	}
	if all := strings.Join(l.Problems, "\n"); len(l.Problems) != 3 || strings.Count(all, "outside the repository") != 2 || !strings.Contains(all, "no closing line") {
		t.Errorf("got %q", l.Problems)
	}
}

func TestRoles(t *testing.T) {
	roles := folders(t, map[string]string{
		"w/.glmflow/agents/qa.md":         "---\nmodel: glm-5.2\neffort: low\ntools: [read_file, mcp__browser]\n---\nTest it.",
		"w/.claude/agents/qa.md":          "Hidden.",
		"w/.claude/agents/file.md":        "---\nname: reviewer\ndescription: Example: x\ntools: Read, Edit, MultiEdit, Bash(git:*), TodoWrite\nmodel: inherit\n---\nReview.",
		"home/.claude/agents/ro.md":       "---\ntools: Read, Bash\ndisallowedTools: Bash\n---\nLook.",
		"w/.claude/agents/team/a/deep.MD": "Deep.",
		"w/.claude/agents/team/loop":      "-> w/.claude/agents",
		"w/.claude/agents/team/qa.md":     "Hidden too.",
		"w/.zcode/agents/z.md":            "Of ZCode.",
		"config/agents/qa.md":             "Mine.",
		"config/agents/plain.md":          "Just text.",
		"w/.glmflow/agents/wrong.md":      "---\neffort: huge\n---\n",
	}).Roles()
	for name, want := range map[string]facade.Persona{
		"qa":       {System: "Test it.", Model: "glm-5.2", Effort: "low", Tools: []string{"read_file", "mcp__browser"}},
		"reviewer": {System: "Review.", Tools: []string{"read_file", "edit_file", "todo"}},
		"ro":       {System: "Look.", Tools: []string{"read_file", "shell"}, Denied: []string{"shell"}},
		"deep":     {System: "Deep."},
		"z":        {System: "Of ZCode."},
		"plain":    {System: "Just text."},
	} {
		if got := roles[name]; !reflect.DeepEqual(got.Persona, want) || got.Problem != nil {
			t.Errorf("%s is %+v", name, got)
		}
	}
	if roles["plain"].Hides != "" || !strings.HasSuffix(roles["qa"].Hides, filepath.Join("config", "agents", "qa.md")) {
		t.Errorf("qa hides %q", roles["qa"].Hides)
	}
	if roles["wrong"].Problem == nil {
		t.Error("an unknown effort passes")
	}
}

func FuzzFrontMatter(f *testing.F) {
	for _, seed := range []string{"---\na: b: c\n d\n---\nbody", "---\n- list\n---", "---", "text", "---\n&a [*a]\n---\nx"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		fields, body, err := splitFrontMatter(text)
		if err == nil && !strings.Contains(text, body) {
			t.Errorf("the body %q is no part of the text", body)
		}
		for _, tool := range toolsOf(fields["tools"]) {
			if !toolname.IsValid(tool) {
				t.Errorf("%q is no tool", tool)
			}
		}
	})
}

func TestDisallowedToolsInEveryForm(t *testing.T) {
	for _, list := range []string{
		" Bash Write mcp__s__drop", " Bash(rm -rf:*), Write, mcp__s__drop", " [bash, 'Write', mcp__s__dr*]", " Bash(rm, Write, mcp__s__drop",
		"\n  - Bash(rm:*)\n  - Write # not Read\n  - mcp__s__drop\ndescription: Use when: never", "\n- Bash\n- Write\n- mcp__s__drop",
	} {
		role := folders(t, map[string]string{"w/.claude/agents/r.md": "---\ndisallowedTools:" + list + "\n---\n"}).Roles()["r"]
		for tool, want := range map[string]bool{"shell": false, "write_file": false, "mcp__s__drop": false, "read_file": true, "mcp__s__look": true} {
			if got := toolname.Allows(role.Tools, tool) && !toolname.Denies(role.Denied, tool); got != want {
				t.Errorf("%q: having %s is %v", list, tool, got)
			}
		}
	}
}
