package workspace

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Spell returns a file's name as the journal has it. That is valid UTF-8, and Unspell gives the name back.
//
// A byte that is not UTF-8 becomes an escape such as \xe9. So do a backslash that would be read as the start of
// an escape, and U+FFFD, which therefore marks a name that has lost bytes on its way. All other names stay the same.
func Spell(name string) string {
	if !strings.ContainsRune(name, utf8.RuneError) && !strings.Contains(name, `\x`) {
		return name
	}
	var spelled []byte
	for name != "" {
		letter, size := utf8.DecodeRuneInString(name)
		_, looksEscaped := escapeAt(name)
		for _, b := range []byte(name[:size]) {
			if letter == utf8.RuneError || looksEscaped {
				spelled = fmt.Appendf(spelled, `\x%02x`, b)
			} else {
				spelled = append(spelled, b)
			}
		}
		name = name[size:]
	}
	return string(spelled)
}

// Unspell returns the name on the disk of a file that the journal knows as spelled.
func Unspell(spelled string) string {
	if !strings.Contains(spelled, `\x`) {
		return spelled
	}
	var name []byte
	for spelled != "" {
		b, isEscape := escapeAt(spelled)
		if isEscape {
			name, spelled = append(name, b), spelled[escapeLength:]
		} else {
			name, spelled = append(name, spelled[0]), spelled[1:]
		}
	}
	return string(name)
}

// IsSpelled reports whether a name from the journal still says which file it means.
func IsSpelled(name string) bool { return !strings.ContainsRune(name, utf8.RuneError) }

const escapeLength = len(`\xe9`)

// escapeAt returns the byte for which the start of text stands, if that is one that Spell escapes.
func escapeAt(text string) (b byte, isEscape bool) {
	if len(text) < escapeLength || !strings.HasPrefix(text, `\x`) {
		return 0, false
	}
	value, err := strconv.ParseUint(text[2:escapeLength], 16, 8)
	return byte(value), err == nil && (value >= utf8.RuneSelf || value == '\\')
}
