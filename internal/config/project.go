package config

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// NoProjectVariable names the variable that makes glmflow ignore all that a checkout supplies.
const NoProjectVariable = "GLMFLOW_NO_PROJECT_CONFIG"

// A Project is the part of a workspace's settings that takes effect only once the user trusts it.
type Project struct {
	// File holds the settings. Text is that part as TOML, and empty if there is none.
	File, Text string
	// Trusted says that the file Record holds the part's Digest.
	Trusted        bool
	Record, Digest string
}

// needsTrust reports whether a key can run a program, redirect a key, widen access or hide spending.
func (s *Settings) needsTrust(key string, value any) bool {
	if key == "memory" {
		return !onlyTurnsOff(value)
	}
	if key == "warn_cost" {
		return s.delaysCostWarning(value)
	}
	if key == "model" || key == "aliases" {
		aliases, _ := value.(map[string]any)
		return slices.ContainsFunc(append(slices.Collect(maps.Values(aliases)), value), func(name any) bool { return s.StartsAgent(fmt.Sprint(name)) })
	}
	return slices.Contains([]string{"providers", "pass_env", "mcp_servers", "zai_tools", "acp", "hooks", "notify", "access", "sandbox", "allow_commands", "approval_timeout", "worktree"}, key)
}

// NamesAgent reports whether text may hold the name of a model that starts an installed coding agent.
func NamesAgent(text string) bool { return strings.Contains(strings.ToLower(text), ACP+"/") }

// StartsAgent is NamesAgent that also follows the aliases.
func (s Settings) StartsAgent(model string) bool {
	for range len(s.Aliases) + 2 { // Any longer way is a circle.
		if model == "" || NamesAgent(model) {
			break
		}
		name, _, _ := strings.Cut(model, "$")
		if model = s.Aliases[strings.ToLower(strings.TrimSpace(name))]; strings.TrimSpace(name) == "" {
			model = s.Model // An effort alone stands for the default model.
		}
	}
	return NamesAgent(model)
}

func (s *Settings) loadProject(workspace string, providers map[string]providerTable) error {
	path := filepath.Join(workspace, ".glmflow", fileName)
	if s.NoProject || sameFile(path, s.File()) {
		return nil
	}
	root, err := readFile(path)
	if err != nil {
		return err
	}
	usersOnly := []string{"mcp", "pin", "base_url", "api_key", "api_key_env", "api_key_file", "plan", "region"}
	guarded := map[string]any{}
	var keys []string
	for _, key := range root.keys() {
		if s.needsTrust(key, root.values[key]) {
			guarded[key], keys = root.values[key], append(keys, key)
		} else if slices.Contains(usersOnly, key) {
			s.Warnings = append(s.Warnings, fmt.Sprintf("%s: %s is ignored in a project; it belongs in %s", root.place(key), key, s.File()))
			delete(root.values, key)
		}
	}
	if s.Project, err = s.projectOf(workspace, path, guarded); err != nil {
		return err
	}
	if !s.Project.Trusted && keys != nil {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s: these settings can run programs or redirect keys, and are ignored until you have read them "+
			"and run glmflow trust: %s", root.place(keys[0]), strings.Join(keys, ", ")))
		for _, key := range keys {
			delete(root.values, key)
		}
	}
	s.readShared(root)
	s.readGuarded(root, providers)
	root.refuseOthers()
	return root.file.err()
}

// projectOf takes the digest of the values, so that comments and other settings may change freely.
func (s *Settings) projectOf(workspace, path string, guarded map[string]any) (Project, error) {
	p := Project{File: path, Record: s.recordOf("trust", workspace)}
	if len(guarded) == 0 {
		return p, nil
	}
	text, err := toml.Marshal(guarded)
	if err != nil {
		return p, fmt.Errorf("%s: %w", path, err)
	}
	p.Text, p.Digest = string(text), fmt.Sprintf("%x", sha256.Sum256(text))
	recorded, _ := os.ReadFile(p.Record) // Without a record, nothing is trusted.
	p.Trusted = string(recorded) == p.Digest
	return p, nil
}
