package ripgrep

import (
	"strings"
	"sync"
	"unicode"

	"github.com/dlclark/regexp2/v2"
)

var (
	asciiWord = set{{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}}
	// unicodeWord is what is alphabetic, and marks, digits, connectors and joiners.
	unicodeWord = sync.OnceValue(func() set {
		return setOf(unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase,
			unicode.M, unicode.Nd, unicode.Pc, unicode.Join_Control)
	})
)

// perlClass returns the characters of \d, \s or \w, given the letter.
func perlClass(letter string, ascii bool) set {
	switch {
	case letter == "d" && ascii:
		return set{{'0', '9'}}
	case letter == "d":
		return setOf(unicode.Nd)
	case letter == "s" && ascii:
		return set{{'\t', '\r'}, {' ', ' '}}
	case letter == "s":
		return setOf(unicode.White_Space)
	case ascii:
		return asciiWord
	}
	return unicodeWord()
}

// property returns the characters of a name in \p{...}, such as Lu, Han or Script=Han. Nil means an unknown name.
func property(name string) set {
	key, value, hasKey := strings.Cut(strings.Replace(name, ":", "=", 1), "=")
	if !hasKey {
		key, value = "", name
	}
	var kinds []map[string]*unicode.RangeTable
	var prefixes []string
	switch loosely(key) {
	case "":
		kinds, prefixes = append(kinds, unicode.Categories, unicode.Scripts, unicode.Properties), []string{"", "sc="}
	case "gc", "generalcategory":
		kinds = append(kinds, unicode.Categories)
	case "sc", "script":
		kinds, prefixes = append(kinds, unicode.Scripts), []string{"sc="}
	case "scx", "scriptextensions":
		prefixes = []string{"scx="}
	}
	wanted := loosely(value)
	for alias, category := range unicode.CategoryAliases {
		if loosely(alias) == wanted {
			wanted = loosely(category)
			break
		}
	}
	for _, tables := range kinds {
		for known, table := range tables {
			if loosely(known) == wanted {
				return setOf(table)
			}
		}
	}
	for _, prefix := range prefixes {
		for _, spelling := range []string{strings.TrimSpace(value), capitalized(value), strings.ToUpper(value)} {
			if class := javaScriptProperty(prefix + spelling); class != nil {
				return class
			}
		}
	}
	return nil
}

// loosely drops what Unicode ignores in the name of a property.
func loosely(name string) string {
	return strings.TrimPrefix(strings.ToLower(strings.Join(strings.FieldsFunc(name, isSeparator), "")), "is")
}

func isSeparator(r rune) bool { return r == ' ' || r == '_' || r == '-' }

// capitalized gives the usual spelling of a name, as in Emoji_Presentation.
func capitalized(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), isSeparator)
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "_")
}

// javaScriptProperties holds the answers of javaScriptProperty for the names that exist.
var javaScriptProperties sync.Map

// javaScriptProperty serves the names for which Go has no table, such as Emoji, Alphabetic and Hani. The
// engine for JavaScript's patterns has those, and gives them away only by matching every character.
func javaScriptProperty(name string) set {
	if known, ok := javaScriptProperties.Load(name); ok {
		return known.(set)
	}
	runs, err := regexp2.Compile(`\p{`+name+`}+`, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil
	}
	all := make([]rune, unicode.MaxRune+1)
	for i := range all {
		all[i] = rune(i)
	}
	class := set{}
	err = runs.FindRunesMatches(all, 0, func(match regexp2.MatchView) bool {
		first, count, _ := match.GroupRange(0)
		class = append(class, span{rune(first), rune(first + count - 1)})
		return true
	})
	if err != nil {
		return nil
	}
	javaScriptProperties.Store(name, class)
	return class
}
