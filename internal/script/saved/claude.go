package saved

import (
	"encoding/json"
	"regexp"
	"strings"
)

var claudeStart = regexp.MustCompile(`^(?:#![^\n]*\n)?(?:\s|//[^\n]*\n|/\*(?:[^*]|\*+[^*/])*\*+/|['"]use strict['"];?)*(export)\s+const\s+meta\b`)

// ClaudeExport returns where the word export is in a script of Claude Code's dialect, and -1 for any other.
func ClaudeExport(source string) int {
	if found := claudeStart.FindStringSubmatchIndex(source); found != nil {
		return found[2]
	}
	return -1
}

// metaText returns the first string that a script of that dialect gives a key. The script is not run for it.
func metaText(source, key string) string {
	literal := regexp.MustCompile(`[{,\s]['"]?` + key + `['"]?\s*:\s*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|` + "`((?:[^`\\\\]|\\\\.)*)`)")
	found := literal.FindStringSubmatch(source[ClaudeExport(source):])
	if found == nil {
		return ""
	}
	return strings.NewReplacer(`\n`, "\n", `\\`, `\`, `\`, "").Replace(found[1] + found[2] + found[3])
}

// bindAnything returns the arguments of such a script where they are no object: other JSON, text, or null for none.
func bindAnything(given Given) (args json.RawMessage, ok bool) {
	text := strings.TrimSpace(given.JSON)
	switch isJSON := json.Valid([]byte(text)); {
	case len(given.Pairs) > 0, isJSON && text[0] == '{', text == "" && len(given.Inherited) > 0:
		return nil, false
	case text == "":
		return json.RawMessage("null"), true
	case isJSON:
		args, _ = json.Marshal(json.RawMessage(text))
	default:
		args, _ = json.Marshal(given.JSON)
	}
	return args, true
}
