package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestImportRules(t *testing.T) {
	const module = "github.com/glmflow/glmflow/"
	// What each package may import of this module.
	allowed := map[string]string{
		"facade":   "",
		"journal":  "facade internal/plainjson",
		"runtime":  "facade internal/script/dialect internal/script/intl internal/plainjson internal/script/saved",
		"goal":     "facade journal workflow internal/textfile internal/workspace",
		"workflow": "facade journal runtime internal/clock internal/process/child internal/script/compile internal/script/dialect internal/ordered internal/plainjson internal/script/saved internal/process/supervisor internal/textfile internal/script/validate",

		"internal/process/child":            "",
		"internal/workspace/versions":       "internal/atomicfile",
		"internal/workspace/undo":           "facade journal internal/workspace/versions internal/workspace",
		"internal/process/supervisor":       "internal/process/child internal/process/sandbox",
		"internal/process/sandbox":          "",
		"internal/workspace":                "internal/process/sandbox internal/workspace/versions internal/process/supervisor",
		"internal/executor/host":            "facade internal/agent/acp internal/agent internal/config internal/agent/hooks internal/agent/knowledge internal/llm internal/process/sandbox internal/workspace/versions internal/textfile internal/agent/mcptools internal/workspace internal/workspace/worktree",
		"internal/executor/remote/bridge":   "",
		"internal/executor/remote/temporal": "internal/executor/remote/bridge",
		"internal/executor/remote":          "facade internal/executor/remote/bridge internal/process/child internal/executor/host internal/agent/mcptools internal/workspace internal/workspace/worktree",
		"internal/front/live":               "journal internal/view",
		"internal/view":                     "facade goal journal internal/ordered internal/executor/rehearsal internal/textfile",
	}
	// Which packages may import each of these.
	importers := map[string]string{
		"github.com/microsoft/typescript-go":         "internal/script/typecheck internal/script/analyze internal/script/transpile internal/script/compile",
		"github.com/evanw/esbuild":                   "internal/script/transpile internal/front/web",
		"github.com/dop251/goja":                     "runtime",
		"github.com/mattn/go-sqlite3":                "journal",
		"github.com/coder/acp-go-sdk":                "internal/agent/acp",
		"github.com/spf13/cobra":                     "internal/front/cli",
		"github.com/mark3labs/mcp-go":                "internal/front/mcp internal/agent/mcptools",
		module + "internal/app":                      "cmd/glmflow internal/front/cli internal/front/mcp internal/front/web",
		"go.temporal.io":                             "internal/executor/remote/temporal",
		"google.golang.org/grpc":                     "internal/executor/remote/temporal",
		module + "internal/executor/remote/temporal": "cmd/glmflow-temporal",
		module + "internal/llm/modeltest":            "",
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		name := strings.TrimPrefix(paths[0], module)
		list, limited := allowed[name]
		delete(allowed, name)
		for _, path := range paths[1:] {
			own, ours := strings.CutPrefix(path, module)
			refused := limited && ours && !slices.Contains(strings.Fields(list), own) || name == "facade" && strings.Contains(path, ".")
			for prefix, names := range importers {
				refused = refused || strings.HasPrefix(path, prefix) && !slices.Contains(strings.Fields(names), name)
			}
			if refused {
				t.Errorf("%s imports %s", name, path)
			}
		}
	}
	if len(allowed) > 0 {
		t.Errorf("no such packages: %v", allowed)
	}
}
