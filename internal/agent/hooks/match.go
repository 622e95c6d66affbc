package hooks

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/glmflow/glmflow/internal/agent/toolname"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/script/dialect"
)

// matches reports whether a hook of the input's event is for this call and this agent.
func (r *Runner) matches(hook config.Hook, in Input) bool {
	if extra := hook.OfPlugin; extra != nil {
		if extra.AgentTypes != nil && !r.isOneOf(extra.AgentTypes, extra.Plugin) {
			return false
		}
		if extra.Rule != "" && !r.followsRule(extra.Rule, in) {
			return false
		}
	}
	if hook.Matcher == nil || in.Tool+in.Source == "" {
		return true
	}
	return hook.Matcher.MatchString(in.Tool+in.Source) || in.Tool != "" && hook.Matcher.MatchString(hostsTool(in.Tool, hook))
}

// isOneOf reports whether the agent's type matches, with the plugin's name in front or without.
func (r *Runner) isOneOf(types config.Matcher, plugin string) bool {
	name := strings.TrimPrefix(cmp.Or(r.AgentType, dialect.UsualAgentType), plugin+":")
	return types.MatchString(name) || types.MatchString(plugin+":"+name)
}

// followsRule reports whether a call may be one that a rule such as Bash(git push:*) or Edit(*.ts) is about.
// In doubt it says yes, so that no guard is passed over.
func (r *Runner) followsRule(rule string, in Input) bool {
	tool, pattern, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(rule), ")"), "(")
	name := hostsName(in.Tool)
	tools := strings.Split(tool, "|")
	isEdit := name == "Write" && slices.Contains(tools, "Edit") // A rule for Edit is about all that changes files.
	if in.Tool == "" || !toolname.Denies(tools, name) && !isEdit {
		return false
	}
	arguments := argumentsOf(in.ToolInput)
	command, isCommand := arguments["command"].(string)
	path, hasPath := cmp.Or(arguments["path"], arguments["file_path"]).(string)
	switch {
	case pattern == "":
		return true
	case isCommand:
		// The words may be anywhere in a longer line, and others may stand between them, as in git -C x push.
		words := strings.FieldsFunc(strings.TrimSuffix(pattern, ":*"), func(r rune) bool { return r == ' ' || r == '*' })
		rest := strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(command)
		for _, word := range words {
			var found bool
			if _, rest, found = strings.Cut(rest, strings.Trim(word, `"'`)); !found {
				return false
			}
		}
	case hasPath:
		// As in a .gitignore, a pattern for a folder is about all that is in it.
		glob := "**/" + strings.Trim(strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "~"), "/") + "{,/**}"
		matched, err := doublestar.Match(glob, strings.TrimLeft(filepath.ToSlash(r.absolute(path)), "/"))
		return matched || err != nil
	}
	return true
}
