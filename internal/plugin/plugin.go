package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/internal/config"
)

// The scopes of a plugin.
const (
	// User is for one that is installed for all workspaces.
	User = "user"
	// Project is for one that a project's list names.
	Project = "project"
	// Folder is for one that is not installed, and holds the script at hand.
	Folder = "folder"
)

// A Plugin is one that has been read.
type Plugin struct {
	config.Plugin
	// Version and Description are the manifest's, and may be empty.
	Version, Description string
	// Scope says how it came to be in use.
	Scope string
	// Digest names its copy. It is empty while the plugin is read from the user's own folder.
	Digest string
	// Notes tell of the parts that have no effect here.
	Notes []string

	hooks   []hook
	servers map[string]server
	options map[string]option
}

// A manifest is a plugin.json. Keys that it lacks are ignored, as in both hosts.
type manifest struct {
	Name, Version, Description string
	// Each of these is a path or a list of paths. The last two may also hold objects.
	Workflows, Agents, Commands, Skills, Hooks, MCPServers json.RawMessage

	UserConfig   map[string]option
	Dependencies []json.RawMessage
	LSPServers   json.RawMessage
}

// An option is a value that a plugin wants from the user.
type option struct {
	Default             any
	Required, Sensitive bool
}

// entryFile holds, in an installed copy, what the plugin's marketplace says of it.
const entryFile = ".glmflow-plugin/entry.json"

// manifestFiles lists where a manifest may be. The first that exists is read.
func manifestFiles() []string {
	return []string{".claude-plugin/plugin.json", ".zcode-plugin/plugin.json", ".codex-plugin/plugin.json"}
}

var validName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)
})

func checkName(name string) error {
	if !validName().MatchString(name) {
		return fmt.Errorf("%.140q cannot be a name; use up to 128 letters, digits, ., _ and -, "+
			"and start with a letter or a digit", name)
	}
	return nil
}

// Read reads the plugin in a folder. An error means that it is broken, and none of it may be used.
func Read(dir string) (*Plugin, error) {
	root, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	own, entry, err := root.manifests()
	if err != nil {
		return nil, err
	}
	p := &Plugin{
		Version:     cmp.Or(own.Version, entry.Version),
		Description: cmp.Or(own.Description, entry.Description),
		servers:     map[string]server{},
		options:     map[string]option{},
	}
	p.Name, p.Root = cmp.Or(own.Name, entry.Name, filepath.Base(string(root))), string(root)
	if err := checkName(p.Name); err != nil {
		return nil, fmt.Errorf("the plugin's name: %w", err)
	}
	maps.Copy(p.options, entry.UserConfig)
	maps.Copy(p.options, own.UserConfig)
	err = errors.Join(p.findParts(root, own, entry), p.readHooks(root, own.Hooks, entry.Hooks),
		p.readServers(root, own.MCPServers, entry.MCPServers))
	if err != nil {
		return nil, err
	}
	p.noteTheRest(root, own, entry)
	return p, nil
}

// manifests returns the plugin's own, and its marketplace's entry. Either may be empty.
func (f folder) manifests() (own, entry manifest, err error) {
	if err := f.readJSON(entryFile, &entry); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return own, entry, err
	}
	for _, name := range manifestFiles() {
		err := f.readJSON(name, &own)
		if err == nil && own.Name == "" {
			err = fmt.Errorf(`%s has no "name"; give the plugin one`, name)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return own, entry, err
		}
	}
	return own, entry, nil
}

// findParts sets the paths. Those in a manifest replace the usual folder, but for skills they add to it.
func (p *Plugin) findParts(root folder, own, entry manifest) error {
	var faults []error
	find := func(key, usual string, values ...json.RawMessage) []string {
		paths, objects, err := root.declared(key, values...)
		faults = append(faults, err)
		if objects != nil {
			p.note("the %s that its manifest holds as objects are left out; only files are read", key)
		}
		if paths == nil || key == "skills" {
			paths = append(paths, p.usual(root, usual)...)
		}
		return paths
	}
	p.Workflows = find("workflows", "workflows", own.Workflows, entry.Workflows)
	p.Roles = find("agents", "agents", own.Agents, entry.Agents)
	p.Commands = find("commands", "commands", own.Commands, entry.Commands)
	p.Skills = find("skills", "skills", own.Skills, entry.Skills)
	if p.Skills == nil && p.usual(root, "SKILL.md") != nil {
		p.Skills = []string{p.Root}
	}
	return errors.Join(faults...)
}

// usual returns the path of a part that no manifest has to name, or nothing if the plugin lacks it.
func (p *Plugin) usual(root folder, name string) []string {
	path, err := root.resolve(name)
	if err == nil {
		return []string{path}
	}
	if !errors.Is(err, fs.ErrNotExist) {
		p.note("%v, and is left out", err)
	}
	return nil
}

func (p *Plugin) noteTheRest(root folder, own, entry manifest) {
	if own.LSPServers != nil || entry.LSPServers != nil || p.usual(root, ".lsp.json") != nil {
		p.note("its language servers are not used")
	}
	if p.usual(root, "bin") != nil {
		p.note("its folder bin is not put on the PATH of agents")
	}
	var needed []string
	for _, dependency := range slices.Concat(own.Dependencies, entry.Dependencies) {
		var other struct{ Name string }
		if json.Unmarshal(dependency, &other.Name) == nil || json.Unmarshal(dependency, &other) == nil {
			needed = append(needed, other.Name)
		}
	}
	if needed != nil {
		p.note("it needs other plugins, which are not installed with it: %s", strings.Join(needed, ", "))
	}
}

func (p *Plugin) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}

// NeedsTrust reports whether the plugin has hooks or servers.
func (p *Plugin) NeedsTrust() bool { return len(p.hooks)+len(p.servers) > 0 }

// IsEmpty reports whether it has no part at all.
func (p *Plugin) IsEmpty() bool {
	return !p.NeedsTrust() && slices.Concat(p.Workflows, p.Roles, p.Commands, p.Skills) == nil
}

// Programs describes its hooks and servers as they are written, a line for each.
func (p *Plugin) Programs() (lines []string) {
	for _, h := range p.hooks {
		lines = append(lines, h.String())
	}
	for _, name := range slices.Sorted(maps.Keys(p.servers)) {
		lines = append(lines, fmt.Sprintf("server %s:%s: %s", p.Name, name, p.servers[name]))
	}
	return lines
}

// Around returns the folder of the plugin that a script's file lies in, or "" if there is none. source is the
// script's text.
//
// A project's own workflows are not those of a plugin that the project happens to be, and a folder with no
// manifest may be anything. Either counts only if the script names a part of it.
func Around(file, source string) string {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	start, err := filepath.EvalSymlinks(filepath.Dir(file))
	if err != nil {
		return ""
	}
	namesPartOf := func(name string) bool {
		return regexp.MustCompile("['\"`]" + regexp.QuoteMeta(name) + ":").MatchString(source)
	}
	isProjects := false
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if hasAny(dir, append(manifestFiles(), entryFile)...) {
			own, _, _ := folder(dir).manifests() // Whoever reads the plugin tells of a fault.
			if isProjects && !namesPartOf(own.Name) {
				return ""
			}
			return dir
		}
		if hasAny(dir, ".git") {
			break
		}
		isProjects = isProjects || slices.Contains([]string{".glmflow", ".claude", ".zcode"}, filepath.Base(dir))
	}
	if dir := filepath.Dir(start); filepath.Base(start) == "workflows" && !isProjects && namesPartOf(filepath.Base(dir)) {
		return dir
	}
	return ""
}

func hasAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}
