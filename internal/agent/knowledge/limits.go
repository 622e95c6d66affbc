package knowledge

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/dialect"
)

// roleFields is the front matter of a role. Each tool spells the keys its own way, and a limit must not be
// lost to that: maxTurns, max-turns and MAX_TURNS are one key.
type roleFields map[string]any

// all returns the values of every spelling of a key that has one.
func (f roleFields) all(key string) (values []any) {
	plain := strings.NewReplacer("-", "", "_", "")
	for _, written := range slices.Sorted(maps.Keys(f)) {
		if strings.EqualFold(plain.Replace(written), key) && textOf(f[written]) != "" {
			values = append(values, f[written])
		}
	}
	return values
}

// text returns the first of those. Front matter that is not YAML keeps its quotes, which this drops.
func (f roleFields) text(key string) string {
	if values := f.all(key); values != nil {
		return strings.Trim(textOf(values[0]), `"'`)
	}
	return ""
}

// lateLimit matches a limit under a line of dashes, as in front matter with a title or a comment above it.
var lateLimit = regexp.MustCompile(
	`(?im)^---+[ \t]*\n(.+\n)*?(((dis)?allowed.?)?tools|permission.?mode|max.?turns|read.?only|access):.*\n(.*\n)*?---`)

// checkNoLimits is for the text of a role with no front matter.
func checkNoLimits(text string) error {
	if lateLimit.MatchString(text) {
		return errors.New("its limits would not hold, as its front matter is not at the top; start the file with a line of ---")
	}
	return nil
}

// readLimits sets all by which a role's file narrows what its agent may do. A limit that cannot hold is an error.
func (r *Role) readLimits(name string, fields roleFields) error {
	return errors.Join(r.readTools(fields), r.readAccess(name, fields), r.readTurns(fields), r.readTheRest(fields))
}

func (r *Role) readTools(fields roleFields) error {
	allowed, denied := append(fields.all("tools"), fields.all("allowedTools")...), fields.all("disallowedTools")
	for _, value := range slices.Concat(allowed, denied) {
		if _, isTable := value.(map[string]any); isTable || strings.Contains(textOf(value), ": false") {
			return errors.New("tools and disallowedTools must be lists of names, such as: Read, Grep")
		}
	}
	if allowed != nil && !slices.Equal(namesIn(allowed), []string{"*"}) {
		r.Tools = toolsOf(allowed)
	}
	r.Denied = deniedOf(denied...)
	return nil
}

func (r *Role) readAccess(name string, fields roleFields) error {
	r.Access, r.Isolation = facade.Access(fields.text("access")), fields.text("isolation")
	if !r.Access.IsValid() || r.Isolation != "" && r.Isolation != facade.IsolationWorktree {
		return errors.New("access must be read-only, workspace or full, and isolation worktree")
	}
	// A role that replaces a read-only one stays so, unless its file says otherwise.
	mayWrite := r.Access != "" || slices.Contains(r.Tools, "write_file") || slices.Contains(r.Tools, "edit_file")
	if access, _ := dialect.BuiltInAgentType(name); !mayWrite {
		r.Access = access
	}
	switch mode := fields.text("permissionMode"); strings.ToLower(mode) {
	case "", "default", "manual", "acceptedits", "auto", "bypasspermissions":
		// These only say when a person is asked. Here that is the run's to say, and none widens its access.
	case "plan":
		r.Access = facade.AccessReadOnly
	case "dontask": // What is not allowed by name is denied.
		if !mayWrite && !slices.Contains(r.Tools, "shell") {
			r.Access = facade.AccessReadOnly
		}
	default:
		return fmt.Errorf("permissionMode is %.40q; write plan, default, acceptEdits, auto, dontAsk or bypassPermissions", mode)
	}
	if !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(fields.text("readonly"))) {
		r.Access = facade.AccessReadOnly
	}
	return nil
}

func (r *Role) readTurns(fields roleFields) error {
	text := fields.text("maxTurns")
	if text == "" {
		return nil
	}
	turns, err := strconv.ParseInt(text, 10, 32)
	if err != nil || turns < 1 {
		return errors.New("maxTurns must be a whole number, 1 or more")
	}
	r.MaxTurns = int(turns)
	return nil
}

// readTheRest refuses the limits that have no counterpart here, and notes the other keys that have none.
func (r *Role) readTheRest(fields roleFields) error {
	if fields.all("permission") != nil || fields.all("permissions") != nil {
		return errors.New("its rules under permission cannot hold here; write them as access, tools or disallowedTools")
	}
	if hooks := fields.all("hooks"); hooks != nil {
		for _, event := range []string{"PreToolUse", "PermissionRequest", "UserPromptSubmit", "Stop"} {
			if strings.Contains(textOf(hooks), event) {
				return fmt.Errorf("its %s hook could refuse something, and a role's hooks do not run here; "+
					"move the hook to your settings or to a plugin", event)
			}
		}
		r.Notes = append(r.Notes, "its hooks do not run; move them to your settings or to a plugin")
	}
	if fields.all("mcpServers") != nil {
		r.Notes = append(r.Notes, "its mcpServers are not started; agents get those of your settings and plugins")
	}
	return nil
}
