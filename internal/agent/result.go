package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/script/validate"
)

const (
	submitName     = facade.SubmitTool
	maxResultBytes = 1 << 20
)

// A resultType is the schema of a typed ask, and the tool that takes a value of it.
type resultType struct {
	// schema is what a result must fit.
	schema *validate.Schema
	// tool is what the model calls to submit one.
	tool llm.Tool
	// exact says that values of the wrong type are rejected, even where their meaning is clear.
	exact bool
}

func newResultType(schema json.RawMessage, exact bool) (*resultType, error) {
	compiled, err := validate.Compile(schema)
	if err != nil {
		return nil, err
	}
	var result map[string]json.RawMessage
	if err := json.Unmarshal(schema, &result); err != nil {
		return nil, err
	}
	parameters := map[string]any{
		"type": "object", "properties": map[string]any{"result": result},
		"required": []string{"result"}, "additionalProperties": false,
	}
	// References start from the root, which is now the tool's arguments.
	for _, key := range []string{"$defs", "definitions"} {
		if defs := result[key]; defs != nil {
			parameters[key] = defs
		}
		delete(result, key)
	}
	delete(result, "$schema")
	encoded, err := plainjson.Marshal(parameters)
	return &resultType{schema: compiled, exact: exact, tool: llm.Tool{
		Name: submitName,
		Description: "Submit the answer to the current task, which ends it. Pass the value itself as result, " +
			"not a string of JSON. If it is rejected, correct it and submit again.",
		Parameters: encoded,
	}}, err
}

// judge returns the value that a call submits, with its properties in the model's order, or the
// ways in which it misses the schema.
func (r *resultType) judge(arguments string) (json.RawMessage, []facade.Violation) {
	whole := func(expected, got string) []facade.Violation {
		return []facade.Violation{{Path: "$", Expected: expected, Got: got}}
	}
	if len(arguments) > maxResultBytes {
		expected := fmt.Sprintf("at most %d bytes of JSON", maxResultBytes)
		return nil, whole(expected, fmt.Sprintf("%d bytes", len(arguments)))
	}
	fields, err := parseObject(arguments)
	if err != nil {
		return nil, whole(`arguments of the form {"result": ...}`, "an error: "+err.Error())
	}
	value, ok := fields["result"]
	if !ok && r.isBare(fields) {
		value = json.RawMessage(unwrapped(arguments))
	} else if !ok {
		return nil, whole(`arguments of the form {"result": ...}`, "no result argument")
	}
	violations := r.schema.Check(value)
	if violations != nil {
		value = r.mend(value)
		violations = r.schema.Check(value)
	}
	if len(violations) > 0 {
		return nil, violations
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, value); err != nil {
		return nil, whole("valid JSON", "an error: "+err.Error())
	}
	return compact.Bytes(), nil
}

// isBare reports whether the arguments are the result's own properties, with no "result" around them.
func (r *resultType) isBare(fields map[string]json.RawMessage) bool {
	for name := range fields {
		if !r.schema.Declares(name) {
			return false
		}
	}
	return len(fields) > 0 && !r.exact
}

// mend gives the values in a result their right types. Even an exact result may come as a whole in
// a string, as GLM often sends it, since that leaves the type of each value as the model wrote it.
func (r *resultType) mend(value json.RawMessage) json.RawMessage {
	if !r.exact {
		return r.schema.Mend(value)
	}
	return json.RawMessage(unwrapped(string(value)))
}

func listViolations(violations []facade.Violation) string {
	var list strings.Builder
	for _, v := range violations {
		list.WriteString("\n" + v.String())
	}
	if len(violations) == validate.MaxViolations {
		list.WriteString("\n(there may be more)")
	}
	return list.String()
}

// rejection is what the model is told.
func rejection(violations []facade.Violation, attemptsLeft int) error {
	text := "the result was rejected:" + listViolations(violations)
	if attemptsLeft > 0 {
		text += fmt.Sprintf("\nCorrect this and submit the whole result again. Attempts left: %d.", attemptsLeft)
	}
	return errors.New(text)
}

func validationFailed(violations []facade.Violation, attempts int) *facade.Failure {
	failure := facade.Failf(facade.ValidationFailed,
		"the result did not fit its type in %d attempts; the last was rejected for:%s",
		attempts, listViolations(violations))
	failure.Violations = violations
	return failure
}

func notSubmitted(finalText string, violations []facade.Violation) *facade.Failure {
	failure := facade.Failf(facade.ResultNotSubmitted,
		"the agent ended without submitting a result, even after a reminder")
	if violations != nil {
		failure.Message = "the agent's result was rejected, and it submitted no other, even after a reminder:" +
			listViolations(violations)
	}
	failure.FinalText = finalText
	failure.Violations = violations
	return failure
}
