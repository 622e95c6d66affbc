package runtime

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/dop251/goja"
)

//go:embed json.js
var jsonCode string

// surrogateEscape matches the escapes of a pair of surrogates, or else that of one alone.
var surrogateEscape = regexp.MustCompile(`\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u[dD][89a-fA-F]..`)

// correctJSON sends the few calls that goja gets wrong to slower code in json.js.
func (s *Script) correctJSON() {
	holder := s.vm.Get("JSON").ToObject(s.vm)
	exact := s.runInstaller(jsonCode, holder.Get("parse"), holder.Get("stringify")).ToObject(s.vm)
	var parse, stringify nativeFunc
	parse = s.replaceMethod(holder, "parse", func(call goja.FunctionCall) goja.Value {
		if mayReadSource(call.Argument(1)) || mayHaveLoneSurrogate(call.Argument(0)) {
			return asFunction(exact.Get("parse"))(call)
		}
		return parse(call)
	})
	stringify = s.replaceMethod(holder, "stringify", func(call goja.FunctionCall) goja.Value {
		if goja.IsString(call.Argument(2)) {
			return asFunction(exact.Get("stringify"))(call)
		}
		return stringify(call)
	})
}

// mayReadSource reports whether a reviver may look at its third argument.
func mayReadSource(reviver goja.Value) bool {
	if asFunction(reviver) == nil {
		return false
	}
	parameters := reviver.(*goja.Object).Get("length")
	return parameters == nil || parameters.ToInteger() == 0 || parameters.ToInteger() > 2
}

// mayHaveLoneSurrogate finds half of a pair in a JSON text, as is left where a string was cut inside an emoji.
func mayHaveLoneSurrogate(value goja.Value) bool {
	if !goja.IsString(value) {
		return false
	}
	text := value.String()
	// Go makes U+FFFD of one that is not escaped, so the text then comes back from Go as another.
	if strings.Contains(text, "\uFFFD") && !slices.Equal(unitsOf(value.(goja.String)), utf16.Encode([]rune(text))) {
		return true
	}
	if !strings.Contains(text, `\ud`) && !strings.Contains(text, `\uD`) {
		return false
	}
	for _, span := range surrogateEscape.FindAllStringIndex(text, -1) {
		if span[1]-span[0] == len(`\ud800`) {
			return true
		}
	}
	return false
}
