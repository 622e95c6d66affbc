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

// unwrapped returns the list or the object that a JSON string holds as text, which is how models and shells
// often pass one on. Any other arguments come back as they are.
func unwrapped(args string) string {
	var inner string
	if json.Unmarshal([]byte(args), &inner) != nil {
		return args
	}
	inner = strings.TrimSpace(inner)
	if !json.Valid([]byte(inner)) || inner[0] != '[' && inner[0] != '{' {
		return args
	}
	return inner
}

// MisplacedMeta returns where a script that is not in Claude Code's dialect exports a meta, or -1 if it does not.
func MisplacedMeta(source string) int {
	found := regexp.MustCompile(`(?m)^[ \t]*(export)\s+(?:(?:const|let|var)\s+meta\b|\{[^}]*\bmeta\b)`).FindStringSubmatchIndex(source)
	if found == nil || ClaudeExport(source) >= 0 {
		return -1
	}
	return found[2]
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
