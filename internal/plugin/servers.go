package plugin

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/config"
)

const maxServers = 50

// A server is an MCP server as a plugin writes it.
type server struct {
	Type, Command, URL, Cwd, HeadersHelper string
	Args                                   []string
	Env, Headers                           map[string]string
	TimeoutMs                              float64
	Enabled                                *bool
}

// String has all that says what runs, and what it is given.
func (s server) String() string {
	words := append([]string{s.Command + s.URL}, s.Args...)
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			words = append(words, fmt.Sprintf("[%s=%s]", name, values[name]))
		}
	}
	return strings.Join(words, " ")
}

func (p *Plugin) readServers(root folder, declared ...json.RawMessage) error {
	documents, err := root.documents("mcpServers", ".mcp.json", declared...)
	if err != nil {
		return err
	}
	for _, d := range documents {
		members, err := d.members("mcpServers")
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(members)) {
			var s server
			place := fmt.Sprintf("%s: the server %.60q", d.place, name)
			if err := decode(place, members[name], &s); err != nil {
				return err
			}
			switch {
			case s.Enabled != nil && !*s.Enabled:
			case (s.Command == "") == (s.URL == ""):
				return fmt.Errorf("%s needs either a command or a url", place)
			case !slices.Contains([]string{"", "stdio", "http", "streamable-http"}, s.Type):
				p.note("its server %.60s is left out, as its type is %.20s, and not stdio or http", name, s.Type)
			case s.HeadersHelper != "":
				p.note("its server %.60s is left out, as it needs a headersHelper", name)
			default:
				p.servers[name] = s
			}
		}
	}
	if len(p.servers) > maxServers {
		return fmt.Errorf("it has %d servers, and a plugin may have %d", len(p.servers), maxServers)
	}
	return nil
}

var notInToolName = regexp.MustCompile(`[^\w-]`)

// settingsOfServer returns a server as the settings hold it. Besides the plugin's variables, it gets those of
// the environment that it names.
func (p *Plugin) settingsOfServer(
	name string, variables map[string]string, getenv func(string) string,
) (config.ToolServer, error) {
	s := p.servers[name]
	set := config.ToolServer{
		// Roles and hooks that were written for Claude Code know its tools as mcp__plugin_PLUGIN_SERVER__TOOL.
		Name:    notInToolName.ReplaceAllString("plugin_"+p.Name+"_"+name, "_"),
		Plugin:  p.Name + ":" + name,
		Timeout: timeoutOf(s.TimeoutMs),
		Headers: map[string]string{},
	}
	var missing []string
	expand := func(text string) string {
		var unset []string
		text = config.Expand(text, func(name string) (string, bool) {
			key, isOption := strings.CutPrefix(name, optionPrefix)
			if isOption {
				name = optionVariable(key)
			}
			value, isKnown := variables[name]
			if !isKnown {
				value = getenv(name)
			}
			if isOption && p.options[key].Sensitive || !isKnown && looksSecret.MatchString(name) {
				set.Given = append(set.Given, value)
			}
			if value == "" && !isKnown {
				unset = append(unset, name)
			}
			return value, isKnown || value != ""
		})
		if strings.Contains(text, "${") { // Otherwise each had a default.
			missing = append(missing, unset...)
		}
		return text
	}
	set.Command, set.URL = expand(s.Command), expand(s.URL)
	// One that asks for the workspace starts where any other server does.
	if cwd := expand(s.Cwd); cwd != "" && cwd != variables["CLAUDE_PROJECT_DIR"] {
		if set.Folder = cwd; !filepath.IsAbs(cwd) {
			set.Folder = filepath.Join(p.Root, cwd)
		}
	}
	for _, arg := range s.Args {
		set.Args = append(set.Args, expand(arg))
	}
	set.Env = maps.Clone(variables)
	for key, value := range s.Env {
		set.Env[key] = expand(value)
	}
	for key, value := range s.Headers {
		if value = expand(value); value != "" {
			set.Headers[key] = value
		}
	}
	slices.Sort(missing)
	switch {
	case missing != nil:
		return set, fmt.Errorf("it needs %s; export that", strings.Join(slices.Compact(missing), ", "))
	case s.URL != "" && !config.IsServerURL(set.URL):
		return set, fmt.Errorf("its url %.200q is no address with http or https", s.URL)
	}
	return set, nil
}

// looksSecret matches the names of the variables whose values are blanked out of what a server says.
// Blanking any other, such as HOME, would damage its answers.
var looksSecret = regexp.MustCompile(`(?i)key|token|secret|pass|auth|credential|_pat$|_dsn$`)
