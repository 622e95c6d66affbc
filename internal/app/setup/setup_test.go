//go:build unix

package setup

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/guide"
)

const (
	awkwardCommand = `C:\Program Files\"é" & co\glmflow.exe`
	claudeSkill    = ".claude/skills/glmflow/SKILL.md"
)

// A tree maps paths to their text. A text that starts with "-> " is a link, and a path that ends in "/" a folder.
type tree map[string]string

// plant makes a workspace, beside which "../home" is the user's folder.
func plant(t *testing.T, files tree) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "work")
	must(t, os.Mkdir(dir, 0o755))
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			must(t, os.Symlink(target, path))
		} else if strings.HasSuffix(name, "/") {
			must(t, os.MkdirAll(path, 0o755))
		} else {
			must(t, os.WriteFile(path, []byte(text), 0o644))
		}
	}
	return dir
}

// survey reads the workspace and what is beside it.
func survey(t *testing.T, dir string) tree {
	t.Helper()
	files := tree{}
	must(t, filepath.WalkDir(filepath.Dir(dir), func(path string, entry fs.DirEntry, err error) error {
		must(t, err)
		name, _ := filepath.Rel(dir, path)
		if target, err := os.Readlink(path); err == nil {
			files[name] = "-> " + target
		} else if entry.IsDir() {
			files[name+"/"] = ""
		} else {
			data, err := os.ReadFile(path)
			must(t, err)
			files[name] = string(data)
		}
		return nil
	}))
	return files
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func options(dir, client string) Options {
	return Options{Workspace: dir, Client: client, Command: awkwardCommand, Environ: []string{"GLMFLOW_HOME=" + filepath.Join(dir, "../home"), "MY_KEY=secret-value", "ZAI_API_KEY=secret-too"}}
}

// initTo demands the actions, in the report's order, and returns the files afterwards.
func initTo(t *testing.T, dir, client string, want ...Action) tree {
	t.Helper()
	report, err := Init(options(dir, client))
	must(t, err)
	if !slices.EqualFunc(report.Files, want, func(f File, a Action) bool { return f.Action == a }) {
		t.Fatalf("got %+v, want %v", report.Files, want)
	}
	return survey(t, dir)
}

func TestEachJSONClientGetsItsEntryAndSkillOnce(t *testing.T) {
	const command = `"C:\\Program Files\\\"é\" \u0026 co\\glmflow.exe"`
	const entry = `{"glmflow":{"type":"stdio","command":` + command + `,"args":["mcp"]`
	for client, want := range map[string]struct{ file, text, skills string }{
		"zcode":       {".zcode/config.json", `{"mcp":{"servers":` + entry + `,"timeoutMs":660000}}}}`, ".zcode"},
		"claude-code": {".mcp.json", `{"mcpServers":` + entry + `,"timeout":660000}}}`, ".claude"},
		"Cursor":      {".cursor/mcp.json", `{"mcpServers":` + entry + `}}}`, ".cursor"},
		"opencode":    {"opencode.json", `{"mcp":{"glmflow":{"type":"local","command":[` + command + `,"mcp"],"timeout":660000}}}`, ".opencode"},
		"qwen":        {".qwen/settings.json", `{"mcpServers":{"glmflow":{"command":` + command + `,"args":["mcp"],"timeout":660000}}}`, ".qwen"},
	} {
		dir := plant(t, nil)
		files := initTo(t, dir, client, Created, Created, Created, Created)
		if got, err := json.Marshal(json.RawMessage(files[want.file])); err != nil || string(got) != want.text {
			t.Errorf("%s: %v: %s", client, err, got)
		}
		if files[want.skills+"/skills/glmflow/SKILL.md"] != guide.Skill() || files[".glmflow/facade.d.ts"] != facade.Declarations() {
			t.Errorf("%s: the skill or the types are not among %v", client, slices.Collect(maps.Keys(files)))
		}
		if !maps.Equal(initTo(t, dir, client, Kept, Unchanged, Unchanged, Unchanged), files) {
			t.Errorf("%s: the second run changed something", client)
		}
	}
}

func TestCodexGetsTheNamesOfKeysAndNoValue(t *testing.T) {
	dir := plant(t, tree{"../home/config.toml": `
providers.mine = { base_url = "http://localhost:1/v1", api_key_env = "MY_KEY" }
providers.filed = { base_url = "http://localhost:1/v1", api_key_file = "key.txt" }`})
	text := initTo(t, dir, "codex", Created, Created, Created, Created)[".codex/config.toml"]
	var file map[string]map[string]struct {
		Command string
		Names   []string `toml:"env_vars"`
	}
	must(t, toml.Unmarshal([]byte(text), &file))
	entry := file["mcp_servers"]["glmflow"]
	if entry.Command != awkwardCommand || !slices.Contains(entry.Names, "MY_KEY") || strings.Count(text, `"ZAI_API_KEY"`) != 1 ||
		strings.Contains(text, "secret") || strings.Contains(text, "key.txt") {
		t.Errorf("the file is:\n%s", text)
	}
}

func TestCodexPassesOnWhatTheSettingsAndTheNetworkNeed(t *testing.T) {
	dir := plant(t, tree{"../home/config.toml": `
pass_env = ["FOR_COMMANDS"]
mcp_servers.mine = { command = "server", pass_env = ["FOR_A_SERVER"] }
acp.helper = { command = "agent", pass_env = ["FOR_AN_AGENT"] }`})
	text := initTo(t, dir, "codex", Created, Created, Created, Created)[".codex/config.toml"]
	for name := range strings.FieldsSeq("FOR_COMMANDS FOR_A_SERVER FOR_AN_AGENT HTTPS_PROXY no_proxy SSL_CERT_FILE") {
		if strings.Count(text, quote(name)) != 1 {
			t.Errorf("%s is not once in:\n%s", name, text)
		}
	}
}

func TestGeminisEntryRefersToNoSecret(t *testing.T) {
	dir := plant(t, nil)
	report, err := Init(options(dir, "gemini"))
	must(t, err)
	text := survey(t, dir)[".gemini/settings.json"]
	if !strings.Contains(text, `"SSL_CERT_FILE": "${SSL_CERT_FILE:-}"`) || strings.Contains(text, "_KEY") || strings.Contains(text, "_PROXY") {
		t.Errorf("the file is:\n%s", text)
	}
	if len(report.Warnings) != 1 || !strings.Contains(report.Warnings[0], "api_key_file") {
		t.Errorf("the warnings are %q", report.Warnings)
	}
}

func TestOnlyTheBlanksOfAnEntryAreDropped(t *testing.T) {
	got := WithoutBlanks([]string{"SSL_CERT_FILE=", "SSL_CERT_DIR=certs", "PAGER="})
	if !slices.Equal(got, []string{"SSL_CERT_DIR=certs", "PAGER="}) {
		t.Errorf("got %q", got)
	}
}

func TestOpenCodesEntryGoesToTheFileThatTheUserHas(t *testing.T) {
	const own = `{"mcp": {"glmflow": {"enabled": false}}}`
	for _, c := range []struct {
		files tree
		want  File
	}{
		{tree{"opencode.jsonc": "{} // ours"}, File{Path: "opencode.jsonc", Action: Updated}},
		{tree{".opencode/opencode.json": "{}"}, File{Path: ".opencode/opencode.json", Action: Updated}},
		{tree{"opencode.json": "{}", "opencode.jsonc": "{}"}, File{Path: "opencode.json", Action: Updated}},
		{tree{"opencode.json": "{}", ".opencode/opencode.jsonc": own}, File{Path: ".opencode/opencode.jsonc", Action: Kept}},
	} {
		report, err := Init(options(plant(t, c.files), "opencode"))
		must(t, err)
		if got := report.Files[0]; got.Path != c.want.Path || got.Action != c.want.Action {
			t.Errorf("%v: got %+v, want %+v", c.files, got, c.want)
		}
	}
}

func TestWhatIsTheUsersStays(t *testing.T) {
	dir := plant(t, tree{
		"zcode.json":                     `{"mcp": {"servers": {"glmflow": {"command": "mine"}}}}`,
		".zcode/skills/glmflow/SKILL.md": "---\nname: glmflow\n---\nMine.",
		".glmflow/facade.d.ts":           strings.ReplaceAll(facade.Declarations(), "\n", "\r\n"),
		".glmflow/tsconfig.json":         "{}",
		".zcode/workflows/tsconfig.json": "",
	})
	if before := survey(t, dir); !maps.Equal(initTo(t, dir, "zcode", Kept, Kept, Unchanged, Kept, Kept), before) {
		t.Error("something changed")
	}
}

func TestAnOlderSkillAndOlderTypesAreReplaced(t *testing.T) {
	dir := plant(t, tree{claudeSkill: guide.Skill()[:600], ".glmflow/facade.d.ts": "old"})
	files := initTo(t, dir, "claude", Created, Updated, Updated, Created)
	if files[claudeSkill] != guide.Skill() || files[".glmflow/facade.d.ts"] != facade.Declarations() {
		t.Error("they are not the present ones")
	}
}

func TestALinkAndTheModeSurvive(t *testing.T) {
	for _, mode := range []fs.FileMode{0o600, 0o666} {
		dir := plant(t, tree{".mcp.json": "-> shared/servers.json", "shared/servers.json": "{}"})
		target := filepath.Join(dir, "shared/servers.json")
		must(t, os.Chmod(target, mode))
		files := initTo(t, dir, "claude", Updated, Created, Created, Created)
		info, err := os.Stat(target)
		must(t, err)
		if files[".mcp.json"] != "-> shared/servers.json" || !strings.Contains(files["shared/servers.json"], `"glmflow"`) || info.Mode() != mode {
			t.Errorf("%s leads to %s, with mode %v", files[".mcp.json"], files["shared/servers.json"], info.Mode())
		}
	}
}

func TestLinksLeadNoWriteAstray(t *testing.T) {
	dir := plant(t, tree{
		".mcp.json": "-> ../home/mcp.json", "../home/mcp.json": `{"mcpServers": {"glmflow": {}}}`,
		".claude":              "-> ../home",
		".glmflow/facade.d.ts": "-> ../main.go", "main.go": "package main",
		".glmflow/tsconfig.json": "-> ../../home/tsconfig.json",
	})
	if before := survey(t, dir); !maps.Equal(initTo(t, dir, "claude", Kept, Skipped, Skipped, Skipped), before) {
		t.Error("something changed")
	}
}

func TestARefusalWritesNothing(t *testing.T) {
	const byHand = `"mcpServers": {`
	for name, c := range map[string]struct {
		files tree
		want  []string
	}{
		"broken":            {tree{".cursor/mcp.json": "{"}, []string{"work/.cursor/mcp.json: it is not valid JSON", byHand}},
		"a folder":          {tree{".cursor/mcp.json/": ""}, []string{"not a regular file", byHand}},
		"a link out":        {tree{".cursor/mcp.json": "-> ../../home/a.json", "../home/a.json": "{}"}, []string{"outside the workspace", byHand}},
		"a dangling link":   {tree{".cursor/mcp.json": "-> ../../a.json"}, []string{"outside the workspace", byHand}},
		"a linked folder":   {tree{".cursor": "-> ../home", "../home/": ""}, []string{"outside the workspace", byHand}},
		"a loop of links":   {tree{".cursor": "-> .cursor"}, []string{"too many levels", byHand}},
		"a later file only": {tree{".glmflow": "a file"}, []string{"work/.glmflow/facade.d.ts: not a directory"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := plant(t, c.files)
			before := survey(t, dir)
			_, err := Init(options(dir, "cursor"))
			for _, part := range c.want {
				if err == nil || !strings.Contains(err.Error(), part) {
					t.Errorf("%q is not in: %v", part, err)
				}
			}
			if after := survey(t, dir); !maps.Equal(after, before) {
				t.Errorf("the files became %v", slices.Collect(maps.Keys(after)))
			}
		})
	}
}

func TestAFailedWriteLeavesNoTrace(t *testing.T) {
	dir := plant(t, tree{"old": "text"})
	before := survey(t, dir)
	err := writeAll(dir, []write{{path: "old"}, {path: "a/b/new"}, {path: "old/impossible"}})
	if after := survey(t, dir); err == nil || !maps.Equal(after, before) {
		t.Errorf("%v; the files became %v", err, after)
	}
}

func TestABinaryOfGoRunGetsAWarning(t *testing.T) {
	for command, want := range map[string]int{"/tmp/go-build123/b001/exe/glmflow": 1, "/c/go-build/ab/x-d/glmflow": 1, "/go-builds/glmflow": 0} {
		report, err := Init(Options{Workspace: plant(t, nil), Client: "claude", Command: command})
		if err != nil || len(report.Warnings) != want {
			t.Errorf("%s: %v %v", command, report.Warnings, err)
		}
	}
}
