package knowledge

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/agent/toolname"
)

// keptNameBytes is how much of an MCP tool's name stays when it is changed to suit providers.
const keptNameBytes = 57

// toolsOf reads the tools that a role allows. It leaves out those that agents here do not have.
// That includes Bash(git:*) and the like, which a whole shell would widen.
func toolsOf(value any) []string {
	tools := []string{}
	for _, name := range namesIn(value) {
		if name = ourName(name); toolname.IsValid(name) && !strings.Contains(name, "(") && !slices.Contains(tools, name) {
			tools = append(tools, name)
		}
	}
	return tools
}

// deniedOf reads the tools that a role denies, and errs towards more: Bash(rm:*) denies the whole shell.
func deniedOf(values ...any) (denied []string) {
	odd := regexp.MustCompile(`[^\w-]`)
	for _, name := range namesIn(values) {
		name, _, _ = strings.Cut(name, "(")
		name, _, isPattern := strings.Cut(ourName(name), "*")
		if plain := odd.ReplaceAllString(name, "_"); isPattern || plain != name || len(plain) > keptNameBytes {
			name = plain[:min(len(plain), keptNameBytes)] + "*"
		}
		if (toolname.IsValid(name) || isPattern) && !slices.Contains(denied, name) {
			denied = append(denied, name)
		}
	}
	return denied
}

// ourName translates Claude Code's names.
func ourName(name string) string {
	if strings.HasPrefix(name, toolname.ServerPrefix) {
		return name
	}
	name = strings.ToLower(name)
	return cmp.Or(map[string]string{
		"read": "read_file", "ls": "glob", "write": "write_file", "edit": "edit_file", "multiedit": "edit_file",
		"bash": "shell", "task": "explore", "agent": "explore", "websearch": "web_search", "webfetch": "web_read",
		"todowrite": "todo",
	}[name], name)
}

// namesIn reads a list, or names parted by commas or spaces. A rule in parentheses stays with its name.
func namesIn(value any) (names []string) {
	if list, ok := value.([]any); ok {
		for _, item := range list {
			names = append(names, namesIn(item)...)
		}
		return names
	}
	var name strings.Builder
	// A rule that is never closed must not swallow the names after it.
	depth, balanced := 0, strings.Count(textOf(value), "(") == strings.Count(textOf(value), ")")
	for _, r := range regexp.MustCompile(`\s+\(`).ReplaceAllString(textOf(value), "(") + " " {
		switch {
		case r == '(':
			depth++
			name.WriteRune(r)
		case r == ')':
			depth = max(0, depth-1)
		case depth > 0 && balanced:
		case !strings.ContainsRune(" \t\r\n,;:[]{}\"'，、；", r):
			name.WriteRune(r)
		case name.Len() > 0:
			names = append(names, strings.TrimPrefix(name.String(), "-"))
			name.Reset()
		}
	}
	return names
}
