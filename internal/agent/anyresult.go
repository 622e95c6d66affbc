package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/answer"
	"github.com/glmflow/glmflow/internal/llm"
)

// Tools stand at the very start of a request, so a change to one voids the provider's whole cache, and the
// thinking that Claude has signed. A role whose asks differ in type therefore gets one submit_result for all of
// them, even those for text, and each ask gives its schema after its instructions.

func anyResultTool() llm.Tool {
	return llm.Tool{
		Name: submitName,
		Description: "Submit the answer to the current task, which ends it. Use it only if that task asks for it " +
			"and gives a schema; answer any other task in text. Pass the value itself as result, " +
			"not a string of JSON. If it is rejected, correct it and submit again.",
		Parameters: json.RawMessage(`{"type":"object","properties":{"result":` +
			`{"description":"A value that fits the JSON Schema in the current task."}},` +
			`"required":["result"],"additionalProperties":false}`),
	}
}

// takesAnyResult reports whether the ask is offered anyResultTool. One that has begun goes on as it began,
// since only then does its first turn hold what the model needs. So does one that is being rechecked.
func (l *loop) takesAnyResult() bool {
	if len(l.turns) > 0 {
		return l.turns[0].AnyResult
	}
	if recorded := l.recorded(); len(recorded) > 0 {
		return recorded[0].AnyResult
	}
	return l.ask.MixedResults || slices.ContainsFunc(l.history, func(turn facade.Turn) bool { return turn.AnyResult })
}

// offerAnyResult puts anyResultTool after the other tools.
func (l *loop) offerAnyResult() {
	if l.result != nil {
		l.result.tool = anyResultTool()
		return
	}
	l.tools = append(l.tools, tool{Tool: anyResultTool(), redo: true})
}

// submittedText returns the answer that a call of submit_result gives to an ask for text, or "" if it gives none.
func submittedText(call facade.ToolCall) string {
	fields, err := parseObject(call.Arguments)
	var text string
	if err != nil || json.Unmarshal(fields["result"], &text) != nil {
		return ""
	}
	if text, flaw := answer.Of(text, "", nil); flaw == "" {
		return text
	}
	return ""
}

// checkSubmittedText refuses a call of submit_result in an ask for text, unless it plainly holds the answer.
// One beside a longer text may only say that the work is done.
func (l *loop) checkSubmittedText(call facade.ToolCall, s state) error {
	text := submittedText(call)
	if !l.ask.MixedResults || text == "" || len(text) < len(strings.TrimSpace(s.lastText)) {
		return fmt.Errorf("this task has no %s; give your answer as text", submitName)
	}
	return nil
}
