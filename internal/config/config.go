// Package config reads glmflow's settings: the user's file, then the project's, then the
// environment. It writes nothing. A project's file comes with a checkout that may be a
// stranger's, so what in it could run a program or redirect a key needs the user's trust.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const fileName = "config.toml"

// Settings are the merged settings of one process.
type Settings struct {
	// StateDir holds the journal, and ConfigDir the user's settings. Both are absolute, and
	// may not exist yet.
	StateDir  string
	ConfigDir string
	// HomeDir is empty when the environment names none.
	HomeDir string
	// Model is the default model as it was written, and ModelSource is the file or variable
	// that gave it. Both may be empty.
	Model       string
	ModelSource string
	// Fallback lists the models that asks go on with when theirs is out of quota or down.
	Fallback []string
	// Concurrency and MaxCommands are zero for the engine's defaults.
	Concurrency int
	MaxCommands int
	// WarnCost is the projected cost, in US dollars, past which a run with no limit on spend warns. Zero means never.
	WarnCost float64
	// Ceiling is the most that a model may allow a run or a goal over MCP.
	Ceiling Ceiling
	// Pin is the latest version that an upgrade may install, or the start of one, such as v1.4. Empty means any.
	Pin string
	// Providers holds the built-in providers, set up or not, then the user's by name, and then the
	// presets that have no table.
	Providers []Provider
	// Aliases holds other names for models, by the name in small letters.
	Aliases map[string]string
	// Agents are the installed coding agents that the user has set up, by name.
	Agents      map[string]Agent
	ToolServers []ToolServer
	// ServersOff names the MCP servers that a table has turned off.
	ServersOff []string
	ZAITools   ZAITools
	// Hooks are the user's, and then the project's. Notify is a shell command, or empty.
	Hooks  []Hook
	Notify string
	// Access is the usual one, or empty. Allowed holds the commands that need no approval and no confinement.
	Access  string
	Allowed []string
	// ApprovalTimeout is zero for the default.
	ApprovalTimeout time.Duration
	Sandbox         Sandbox
	Worktree        Worktree
	Memory          Memory
	// Plugins are those in use. Load leaves them to package plugin, which also adds their hooks and servers.
	Plugins []Plugin
	// NoProject says to ignore the checkout's settings, instructions, skills, roles and workflows.
	NoProject bool
	Project   Project
	// Warnings name the settings that were ignored.
	Warnings []string

	environ environment
	passEnv []string
	inUse   *providersInUse
	tokens  *seenTokens
}

// A Ceiling bounds the limits of a budget. Zero means none.
type Ceiling struct {
	Asks    int
	Tokens  int64
	CostUSD float64
	Time    time.Duration
}

const defaultCeilingAsks = 10_000

func readCeiling(t *table) Ceiling {
	defer t.refuseOthers()
	return Ceiling{cmp.Or(t.count("max_asks"), defaultCeilingAsks), int64(t.count("max_tokens")), t.amount("max_cost"), t.duration("timeout")}
}

// File returns the path of the user's settings.
func (s Settings) File() string { return filepath.Join(s.ConfigDir, fileName) }

// Load reads the settings that apply in a workspace. environ is the whole environment, in the
// form of os.Environ. An error lists every fault of a file, each with its line.
func Load(environ []string, workspace string) (Settings, error) {
	s := Settings{environ: environ, Aliases: map[string]string{}, Agents: map[string]Agent{}}
	s.tokens = &seenTokens{}
	s.WarnCost = defaultWarnCost
	s.NoProject = s.environ.get(NoProjectVariable) != ""
	if err := s.findFolders(); err != nil {
		return Settings{}, err
	}
	tables, err := s.loadUser()
	if err != nil {
		return Settings{}, err
	}
	if err := s.loadProject(workspace, tables); err != nil {
		return Settings{}, err
	}
	if model := s.environ.get("GLMFLOW_MODEL"); model != "" {
		s.Model, s.ModelSource = model, "GLMFLOW_MODEL"
	}
	s.setUpProviders(tables)
	recorded, _ := s.AllowedIn(workspace)
	s.Allowed = append(s.Allowed, recorded...)
	return s, nil
}

func (s *Settings) findFolders() error {
	s.HomeDir = s.environ.get("HOME")
	if runtime.GOOS == "windows" {
		s.HomeDir = cmp.Or(s.environ.get("USERPROFILE"), s.HomeDir)
	}
	if dir := s.environ.get("GLMFLOW_HOME"); dir != "" {
		dir, err := filepath.Abs(s.expandHome(dir))
		if err != nil {
			return fmt.Errorf("GLMFLOW_HOME: %w", err)
		}
		if info, err := os.Stat(dir); err == nil && !info.IsDir() {
			return fmt.Errorf("GLMFLOW_HOME is %s, which is not a folder", dir)
		}
		s.StateDir, s.ConfigDir = dir, dir
		return nil
	}
	s.StateDir = s.xdgFolder("XDG_STATE_HOME", ".local/state")
	s.ConfigDir = s.xdgFolder("XDG_CONFIG_HOME", ".config")
	if s.StateDir == "" || s.ConfigDir == "" {
		return errors.New("there is no home folder to keep runs in: set HOME, or set GLMFLOW_HOME to a folder")
	}
	return nil
}

// xdgFolder ignores a relative path, as the XDG specification asks.
func (s *Settings) xdgFolder(variable, belowHome string) string {
	if dir := s.environ.get(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "glmflow")
	}
	if filepath.IsAbs(s.HomeDir) {
		return filepath.Join(s.HomeDir, belowHome, "glmflow")
	}
	return ""
}

// expandHome serves the places where no shell expands a tilde, such as an MCP client's settings.
func (s *Settings) expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok && s.HomeDir != "" {
		return filepath.Join(s.HomeDir, rest)
	}
	return path
}

func (s *Settings) loadUser() (map[string]providerTable, error) {
	root, err := readFile(s.File())
	if err != nil {
		return nil, err
	}
	s.readShared(root)
	s.Ceiling = readCeiling(root.table("mcp"))
	s.Pin = readPin(root)
	tables := map[string]providerTable{}
	s.readGuarded(root, tables)
	root.refuseOthers()
	return tables, root.file.err()
}

// readGuarded reads the settings that a project may set only if it is trusted.
func (s *Settings) readGuarded(root *table, tables map[string]providerTable) {
	s.passEnv = append(s.passEnv, root.list("pass_env")...)
	providers := root.table("providers")
	for _, name := range providers.keys() {
		tables[name] = readProvider(providers, name)
	}
	s.readToolServers(root.table("mcp_servers"))
	s.readZAITools(root.table("zai_tools"))
	s.readAgents(root.table("acp"))
	s.readAccess(root)
	s.readMemory(root.table("memory"))
	s.readHooks(root.table("hooks"))
	s.Notify = cmp.Or(root.text("notify"), s.Notify)
}

// readShared reads the settings that a project may set too.
func (s *Settings) readShared(root *table) {
	if model := root.text("model"); model != "" {
		s.Model, s.ModelSource = model, root.place("model")
	}
	for name, model := range root.texts("aliases") {
		s.Aliases[strings.ToLower(name)] = model
	}
	if one, isText := root.values["fallback"].(string); isText {
		root.values["fallback"] = []any{one}
	}
	if fallback := root.list("fallback"); root.values["fallback"] != nil {
		s.Fallback = fallback
	}
	s.Concurrency = cmp.Or(root.count("concurrency"), s.Concurrency)
	s.MaxCommands = cmp.Or(root.count("max_commands"), s.MaxCommands)
	s.readWarnCost(root)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
