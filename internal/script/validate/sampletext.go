package validate

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/glmflow/glmflow/internal/script/pattern"
)

// setOfCharacters matches a class or an escape of a pattern.
var setOfCharacters = regexp.MustCompile(`(?s)\[(?:\\.|[^\]\\])*\]|\\[pPu]\{[^}]*\}|` +
	`\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u[[:xdigit:]]{4}|\\.`)

// parseForSamples reads a pattern with Go's parser, or returns nil. Go spells Unicode's classes differently
// and lacks many, so each is replaced by a few characters that the real matcher finds in it.
func (e *expression) parseForSamples() *syntax.Regexp {
	source := setOfCharacters.ReplaceAllStringFunc(e.source, func(set string) string {
		if !strings.Contains(set, `\u`) && !unicodeEscape.MatchString(set) {
			return set
		}
		return "[" + membersOf(set, e.flags) + "]"
	})
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil
	}
	return parsed
}

// membersOf returns the first few characters of a set as escapes, and readable ones if it has any.
func membersOf(set, flags string) string {
	const enough, block = 8, 0x1000
	matcher, err := pattern.Compile(set, flags, 0)
	if err != nil {
		return ""
	}
	var members []string
	candidates := []rune(readable)
	for next := rune(0); len(members) == 0 && next <= unicode.MaxRune+1; next += block {
		units := utf16.Encode(candidates)
		search := matcher.In(units)
		for groups, _ := search.Find(0); groups != nil && len(members) < enough; groups, _ = search.Find(groups[0].End) {
			members = append(members, fmt.Sprintf(`\x{%x}`, utf16.Decode(units[groups[0].Start:])[0]))
		}
		candidates = candidates[:0]
		for r := next; r < next+block; r++ {
			if unicode.IsGraphic(r) || unicode.IsSpace(r) {
				candidates = append(candidates, r)
			}
		}
	}
	return strings.Join(members, "")
}
