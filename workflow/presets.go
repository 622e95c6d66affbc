package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/glmflow/glmflow/facade"
)

// checkSpec returns a preset's spec with sorted keys, so that equal specs have equal bytes. The
// type checker has seen the spec's shape, but not its values, nor what came through any.
func checkSpec(call facade.Call) ([]byte, error) {
	var spec map[string]any
	if err := call.Arg(1, &spec); err != nil {
		return nil, err
	}
	if len(call.Args) > 1 && len(call.Args[1]) > maxSpecBytes {
		return nil, fmt.Errorf("the spec has %d bytes, and may have %d", len(call.Args[1]), maxSpecBytes)
	}
	var faults []error
	required := func(name, want string, valid func(any) bool) {
		if !valid(spec[name]) {
			faults = append(faults, fmt.Errorf("%s must be %s", name, want))
		}
	}
	optional := func(name, want string, valid func(any) bool) {
		if spec[name] != nil {
			required(name, want, valid)
		}
	}
	const (
		text   = "a string that is not empty"
		field  = `like {field: "name"}`
		fields = `a list of one or more like {field: "name"}`
	)
	switch call.Op {
	case facade.OpChart:
		required("x", field, isField)
		required("y", field+", or "+fields, func(v any) bool { return isField(v) || listOf(isField, 1)(v) })
		optional("baseline", field, isField)
		optional("type", "line, bar or scatter", oneOf("line", "bar", "scatter"))
		optional("scale", "linear or log", oneOf("linear", "log"))
	case facade.OpTable:
		required("columns", fields, listOf(isField, 1))
		optional("key", text, isText)
	case facade.OpMetrics:
		required("metrics", fields, listOf(isField, 1))
	case facade.OpBoard:
		required("key", text, isText)
		required("status", text, isText)
		required("columns", "a list of one or more names", listOf(isText, 1))
		optional("cardTitle", text, isText)
		optional("detail", "a list of fields", listOf(isField, 0))
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return json.Marshal(spec)
}

func isText(value any) bool {
	text, _ := value.(string)
	return text != ""
}

func isField(value any) bool {
	object, _ := value.(map[string]any)
	return isText(object["field"])
}

func oneOf(choices ...string) func(any) bool {
	return func(value any) bool {
		text, _ := value.(string)
		return slices.Contains(choices, text)
	}
}

func listOf(valid func(any) bool, least int) func(any) bool {
	return func(value any) bool {
		list, ok := value.([]any)
		return ok && len(list) >= least && !slices.ContainsFunc(list, func(item any) bool { return !valid(item) })
	}
}
