package main

import (
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/glmflow/glmflow/"

// layers places every package, from the lowest layer up. A package may import those of its own
// layer and of lower ones. Names leave out "internal/".
var layers = []string{
	`facade examples atomicfile clock ordered plainjson spelling textfile`,
	`journal approval replies config process/child process/headstart process/procfs process/sandbox process/self process/supervisor scheduler
	 script/analyze script/compile script/dialect script/intl script/pattern script/saved script/transpile
	 script/transpile/position script/typecheck script/validate`,
	`runtime plugin memory workspace workspace/guard workspace/ripgrep workspace/undo workspace/versions workspace/worktree
	 llm llm/catalog llm/catalog/generate llm/modeltest llm/toolschema`,
	`workflow goal agent agent/acp agent/answer agent/hooks agent/knowledge agent/mcptools agent/toolname`,
	`executor/host executor/rehearsal executor/testcase
	 executor/remote executor/remote/bridge executor/remote/temporal`,
	`app app/author app/chat app/doctor app/estimate app/guide app/prepare app/refusal app/setup view local
	 app/mcpserver app/plugins app/schedule app/service app/upgrade`,
	`front/bearer front/cli front/live front/mcp front/web`,
	`cmd/glmflow cmd/glmflow-temporal`,
}

// onlyImports narrows what some packages may import of this module, beyond their layer. A name
// that ends in a slash stands for all below it.
var onlyImports = map[string]string{
	"facade":   "",
	"examples": "",
	"journal":  "facade plainjson",
	// The runtime does no I/O.
	"runtime": "facade plainjson script/dialect script/intl script/pattern script/saved",
	// The loop and goals reach models, files and commands through an Executor.
	"workflow": "facade journal runtime approval clock ordered plainjson textfile process/child process/supervisor script/",
	"goal":     "facade journal workflow textfile workspace workspace/guard",

	"process/child":      "",
	"process/headstart":  "process/child",
	"process/sandbox":    "atomicfile textfile",
	"process/self":       "",
	"scheduler":          "atomicfile",
	"process/supervisor": "process/",
	"workspace":          "facade ordered atomicfile textfile process/procfs process/sandbox process/supervisor workspace/ripgrep workspace/versions",
	"workspace/guard":    "atomicfile workspace",
	"workspace/versions": "atomicfile",
	"workspace/undo":     "facade journal atomicfile workspace workspace/versions",

	// Executors keep no state about runs, so they do not see the journal.
	"executor/host":            "facade config ordered atomicfile textfile llm memory replies process/sandbox agent agent/ workspace workspace/versions workspace/worktree",
	"executor/remote":          "facade process/child agent/mcptools workspace workspace/worktree executor/host executor/remote/bridge",
	"executor/remote/bridge":   "",
	"executor/remote/temporal": "executor/remote/bridge",

	"view":       "facade goal journal ordered plainjson textfile executor/rehearsal",
	"front/live": "journal view",
}

// onlyImportedBy confines heavy libraries, and code that must stay out of the binary.
var onlyImportedBy = map[string]string{
	"github.com/microsoft/typescript-go": "script/typecheck script/analyze script/transpile script/compile",
	"github.com/evanw/esbuild":           "script/transpile front/web",
	"github.com/dop251/goja":             "runtime",
	"github.com/mattn/go-sqlite3":        "journal",
	"github.com/coder/acp-go-sdk":        "agent/acp",
	"github.com/robfig/cron":             "scheduler",
	"github.com/spf13/cobra":             "front/cli",
	"github.com/mark3labs/mcp-go":        "front/mcp agent/mcptools",
	"go.temporal.io":                     "executor/remote/temporal",
	"google.golang.org/grpc":             "executor/remote/temporal",

	module + "internal/executor/remote/temporal": "cmd/glmflow-temporal",
	module + "internal/process/headstart":        "cmd/glmflow",
	module + "internal/llm/modeltest":            "",
}

func shortName(path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, module), "internal/")
}

func isListed(list, name string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(entry string) bool {
		return entry == name || strings.HasSuffix(entry, "/") && strings.HasPrefix(name, entry)
	})
}

func layerOf(name string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return isListed(layer, name) })
}

// importFault says why the package name may not import path, or returns "".
func importFault(name, path string) string {
	for prefix, importers := range onlyImportedBy {
		if strings.HasPrefix(path, prefix) && !isListed(importers, name) {
			return "that is kept to: " + importers
		}
	}
	if !strings.HasPrefix(path, module) {
		if name == "facade" && strings.Contains(path, ".") {
			return "facade has only the standard library"
		}
		return ""
	}
	if layerOf(shortName(path)) > layerOf(name) {
		return "that is in a higher layer"
	}
	if list, narrowed := onlyImports[name]; narrowed && !isListed(list, shortName(path)) {
		return "it may import only: " + list
	}
	return ""
}

func TestImportRules(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		name := shortName(paths[0])
		found = append(found, name)
		if layerOf(name) < 0 {
			t.Errorf("%s is in no layer; place it in layers, and in docs/architecture.md", name)
			continue
		}
		for _, path := range paths[1:] {
			if fault := importFault(name, path); fault != "" {
				t.Errorf("%s imports %s, but %s", name, path, fault)
			}
		}
	}
	for _, name := range slices.AppendSeq(strings.Fields(strings.Join(layers, " ")), maps.Keys(onlyImports)) {
		if !slices.Contains(found, name) {
			t.Errorf("the rules name %s, and there is no such package", name)
		}
	}
}
