package runtime

import (
	"encoding/json"
	"unicode/utf8"

	"github.com/dop251/goja"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/plainjson"
)

// Limits on a value that leaves the script.
const (
	maxValueBytes = 32 << 20
	maxValueDepth = 1000
)

// A codec moves values across the script's border as JSON. It holds the VM's own functions from
// before the script could replace them. Its methods throw into the script.
type codec struct {
	vm               *goja.Runtime
	parse, stringify goja.Callable
}

func newCodec(vm *goja.Runtime) codec {
	object := vm.Get("JSON").ToObject(vm)
	parse, _ := goja.AssertFunction(object.Get("parse"))
	stringify, _ := goja.AssertFunction(object.Get("stringify"))
	return codec{vm, parse, stringify}
}

// decode gives undefined for no data.
func (c codec) decode(data json.RawMessage) goja.Value {
	if len(data) == 0 {
		return goja.Undefined()
	}
	// Most values are text, which goja's parser is slow to get to.
	if text, ok := plainjson.Unquote(data); ok {
		return c.vm.ToValue(text)
	}
	value, err := c.parse(goja.Undefined(), c.vm.ToValue(string(data)))
	must(err)
	return value
}

// decodeOutcome gives an outcome's value, with its long texts in their places.
func (c codec) decodeOutcome(outcome facade.Outcome) goja.Value {
	value := c.decode(outcome.Value)
	for _, long := range outcome.LongTexts {
		must(value.ToObject(c.vm).Set(long.Field, c.text(long.Text)))
	}
	return value
}

// text gives the string that JSON would make of some bytes: each that is not UTF-8 becomes U+FFFD.
func (c codec) text(raw string) goja.Value {
	if utf8.ValidString(raw) {
		return c.vm.ToValue(raw)
	}
	var text goja.StringBuilder
	text.LikelyUnicode(len(raw)) // No byte makes more than one unit of UTF-16.
	for _, r := range raw {
		text.WriteRune(r)
	}
	return text.String()
}

// encode gives nil for a value with no JSON form: undefined, a function or a symbol.
func (c codec) encode(value goja.Value) json.RawMessage {
	text, err := c.stringify(goja.Undefined(), value)
	must(err)
	if goja.IsUndefined(text) {
		return nil
	}
	data := json.RawMessage(text.String())
	if len(data) > maxValueBytes {
		panic(c.vm.NewTypeError("the value takes more than %d MiB as JSON; pass less, or use a file",
			maxValueBytes>>20))
	}
	if tooDeep(data) {
		panic(c.vm.NewTypeError("the value is nested more than %d levels deep; flatten it", maxValueDepth))
	}
	return data
}

// encodeArgs follows the rule of facade.Call.Args.
func (c codec) encodeArgs(values []goja.Value) []json.RawMessage {
	for len(values) > 0 && goja.IsUndefined(values[len(values)-1]) {
		values = values[:len(values)-1]
	}
	if len(values) == 0 {
		return nil
	}
	args := make([]json.RawMessage, len(values))
	for i, value := range values {
		if args[i] = c.encode(value); args[i] == nil {
			args[i] = json.RawMessage("null")
		}
	}
	return args
}

// value turns Go data into plain script objects.
func (c codec) value(data any) goja.Value {
	encoded, err := json.Marshal(data)
	if err != nil {
		panic(c.vm.NewGoError(err))
	}
	return c.decode(encoded)
}

func tooDeep(data []byte) bool {
	depth, quoted := 0, false
	for i := 0; i < len(data) && depth <= maxValueDepth; i++ {
		switch b := data[i]; {
		case b == '\\':
			i++
		case b == '"':
			quoted = !quoted
		case quoted:
		case b == '[' || b == '{':
			depth++
		case b == ']' || b == '}':
			depth--
		}
	}
	return depth > maxValueDepth
}
