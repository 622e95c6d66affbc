package toolname_test

import (
	"testing"

	"github.com/glmflow/glmflow/internal/agent/toolname"
)

func TestAnEntryNamesAToolOrAWholeServer(t *testing.T) {
	for _, c := range []struct {
		entry, tool    string
		allows, denies bool
	}{
		{"shell", "shell", true, true},
		{"read", "read_file", false, false},
		{"mcp__git", "mcp__git__log", true, true},
		{"mcp__git__*", "mcp__git__log", true, true},
		{"mcp__git", "mcp__github__log", false, false},
		{"mcp__git__log", "mcp__git__log_all", false, false},
		// A star after part of a name only takes away.
		{"web_*", "web_search", false, true},
	} {
		list := []string{c.entry}
		if allows := toolname.Allows(list, c.tool); allows != c.allows {
			t.Errorf("%s allows %s: %v", c.entry, c.tool, allows)
		}
		if denies := toolname.Denies(list, c.tool); denies != c.denies {
			t.Errorf("%s denies %s: %v", c.entry, c.tool, denies)
		}
	}
}

func TestNoListAllowsAllAndAnEmptyOneNothing(t *testing.T) {
	if !toolname.Allows(nil, "shell") || toolname.Allows([]string{}, "shell") || toolname.Denies(nil, "shell") {
		t.Error("a missing list and an empty one are mixed up")
	}
}

func TestIsValid(t *testing.T) {
	for name, want := range map[string]bool{"edit_file": true, "mcp__any__thing": true, "Bash": false, "": false} {
		if toolname.IsValid(name) != want {
			t.Errorf("%q is valid: %v", name, !want)
		}
	}
}
