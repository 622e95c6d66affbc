//go:build clients

package main

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// A realClient says how one of the real MCP clients is run with nobody to ask, and with no traffic but to its model.
type realClient struct {
	// command has it do one task.
	command []string
	// home returns the files of the user's home folder and the variables, given the model's address and the project.
	home func(url, project string) (files map[string]string, environ []string)
	// serve starts its model.
	serve func(t *testing.T, m *playbook) (url string)
	// prefix goes before the name of a tool, and namespace beside it.
	prefix, namespace string
	// advice is the setting that init must name. Empty means that the client needs no approval.
	advice string
	// approve is a shell script that follows that advice, and approvingFlags are added to command.
	approve        string
	approvingFlags []string
	// hidesKeys says that glmflow gets no key from its environment, and needs an api_key_file.
	hidesKeys bool
	// unusual are inputs of CreateWorkflow that are not as its schema says, and that the client passes on.
	unusual object
}

// call returns the reply with which the client's model calls one of glmflow's tools.
func (c realClient) call(tool string, arguments object) modeltest.Reply {
	reply := modeltest.Call(c.prefix+tool, arguments)
	reply.Namespace = c.namespace
	return reply
}

func realClients() map[string]realClient {
	return map[string]realClient{
		"claude": claudeClient(), "codex": codexClient(), "opencode": openCodeClient(),
		"gemini": geminiClient(), "qwen": qwenClient(),
	}
}

// installed returns the path of a file of a package in testdata/clients. PLATFORM stands for this machine's.
// The native programs are named there, since the scripts that would link them are not run.
func installed(path string) string {
	platform := "linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	abs, _ := filepath.Abs("testdata/clients/node_modules/" + strings.Replace(path, "PLATFORM", platform, 1))
	return abs
}

// looseInputs has values as text, and empty ones for what is not meant.
func looseInputs() object {
	return object{
		"wait_seconds": "60", "allow_duplicate": "true", "unconfined": "[]", "max_asks": nil,
		"path": "", "saved": object{"name": "", "scope": "project"},
	}
}

// trustServer is a shell script that adds "trust": true to the entry in a file.
func trustServer(file string) string {
	return `sed -i 's/"glmflow": {/& "trust": true,/' ` + file
}

func claudeClient() realClient {
	return realClient{
		command: []string{installed("@anthropic-ai/claude-code-PLATFORM/claude"), "-p", "Go.", "--model", "sonnet"},
		home: func(url, _ string) (map[string]string, []string) {
			return nil, []string{
				"ANTHROPIC_BASE_URL=" + strings.TrimSuffix(url, "/v1"), "ANTHROPIC_API_KEY=dummy",
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
			}
		},
		serve:          serveUsual,
		prefix:         "mcp__glmflow__",
		advice:         "--allowedTools mcp__glmflow",
		approvingFlags: []string{"--allowedTools", "mcp__glmflow"},
		unusual:        looseInputs(),
	}
}

func codexClient() realClient {
	// Codex allows a model that it does not know, such as this, only short replies from tools.
	const settings = `model = "m"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false }
model_providers.mock = { name = "mock", base_url = %q }
projects.%q.trust_level = "trusted"
`
	const approval = `default_tools_approval_mode = "approve"`
	return realClient{
		command: []string{installed(".bin/codex"), "exec", "Go."},
		home: func(url, project string) (map[string]string, []string) {
			return map[string]string{".codex/config.toml": fmt.Sprintf(settings, url, project)}, nil
		},
		serve:     serveUsual,
		namespace: "mcp__glmflow",
		advice:    approval,
		approve:   "echo '" + approval + "' >> .codex/config.toml",
		unusual:   looseInputs(),
	}
}

func openCodeClient() realClient {
	const settings = `{"model": "mock/m", "autoupdate": false, "share": "disabled", "provider": {"mock": {
		"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": %q}, "models": {"m": {}}}}}`
	return realClient{
		command: []string{installed("opencode-PLATFORM/bin/opencode"), "run", "Go."},
		home: func(url, _ string) (map[string]string, []string) {
			return map[string]string{".config/opencode/opencode.json": fmt.Sprintf(settings, url)}, []string{
				"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
				"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true",
			}
		},
		serve:   serveUsual,
		prefix:  "glmflow_",
		unusual: looseInputs(),
	}
}

// quietSettings are those of Gemini CLI and of Qwen Code, with a place for the kind of login.
const quietSettings = `{"security": {"auth": {"selectedType": %q}}, "privacy": {"usageStatisticsEnabled": false},
	"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}}`

// Gemini CLI and Qwen Code check a call against the schema themselves, so few unusual forms reach the server.
func geminiClient() realClient {
	return realClient{
		command: []string{installed(".bin/gemini"), "--model", "gemini-2.5-pro", "-p", "Go."},
		home: func(url, project string) (map[string]string, []string) {
			files := map[string]string{
				".gemini/settings.json":       fmt.Sprintf(quietSettings, "gemini-api-key"),
				".gemini/trustedFolders.json": fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, project),
			}
			return files, []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=dummy"}
		},
		serve:     serveGemini,
		prefix:    "mcp_glmflow_",
		hidesKeys: true,
		advice:    `"trust": true`,
		approve:   trustServer(".gemini/settings.json"),
		unusual:   object{"wait_for_previous": true, "path": "", "cwd": ""},
	}
}

func qwenClient() realClient {
	return realClient{
		command: []string{installed(".bin/qwen"), "-p", "Go."},
		home: func(url, _ string) (map[string]string, []string) {
			files := map[string]string{".qwen/settings.json": fmt.Sprintf(quietSettings, "openai")}
			return files, []string{"OPENAI_BASE_URL=" + url, "OPENAI_API_KEY=dummy", "OPENAI_MODEL=m"}
		},
		serve:   serveUsual,
		prefix:  "mcp__glmflow__",
		advice:  `"trust": true`,
		approve: fmt.Sprintf("%s; '%s' mcp approve glmflow", trustServer(".qwen/settings.json"), installed(".bin/qwen")),
		unusual: object{"path": "", "cwd": ""},
	}
}
