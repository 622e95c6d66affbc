package runtime

import (
	_ "embed"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/dop251/goja"

	"github.com/glmflow/glmflow/internal/script/pattern"
)

//go:embed regexp.js
var regExpCode string

// correctRegExp has the package pattern match the regular expressions that are beyond goja.
func (s *Script) correctRegExp() {
	s.errorClasses["SyntaxError"] = s.vm.Get("SyntaxError")
	compile := func(call goja.FunctionCall) goja.Value {
		source, flags := sourceText(call.Argument(0).(goja.String)), call.Argument(1).String()
		compiled, err := pattern.Compile(source, flags, 0)
		if err != nil {
			panic(s.newError("SyntaxError", "Invalid regular expression: /%s/%s: %v", source, flags, err))
		}
		return s.matcher(compiled)
	}
	s.runInstaller(regExpCode, s.vm.ToValue(pattern.IsBeyondGoja), s.function(compile))
}

// matcher gives a function from a text and a position to the groups of the next match, each as
// [name, start, end], or to null.
func (s *Script) matcher(compiled *pattern.Pattern) goja.Value {
	var lastText goja.String
	var search *pattern.Search
	return s.function(func(call goja.FunctionCall) goja.Value {
		if text := call.Argument(0).(goja.String); lastText == nil || !lastText.SameAs(text) {
			lastText, search = text, compiled.In(unitsOf(text))
		}
		found, err := search.Find(int(call.Argument(1).ToInteger()))
		s.checkRange(err)
		if found == nil {
			return goja.Null()
		}
		groups := make([]any, len(found))
		for i, group := range found {
			groups[i] = s.vm.NewArray(compiled.GroupName(i), group.Start, group.End)
		}
		return s.vm.NewArray(groups...)
	})
}

func unitsOf(text goja.String) []uint16 {
	units := make([]uint16, text.Length())
	for i := range units {
		units[i] = text.CharAt(i)
	}
	return units
}

// sourceText writes surrogates as escapes, since a Go string cannot hold one that is alone.
func sourceText(source goja.String) string {
	var text strings.Builder
	for _, unit := range unitsOf(source) {
		if utf16.IsSurrogate(rune(unit)) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		} else {
			text.WriteRune(rune(unit))
		}
	}
	return text.String()
}
