package answer_test

import (
	"testing"

	"github.com/glmflow/glmflow/internal/agent/answer"
)

func of(text, reasoning string) (string, answer.Flaw) {
	return answer.Of(text, reasoning, []string{"read_file", "shell"})
}

func TestCallsInTheTextOrTheReasoning(t *testing.T) {
	const inJSON = `{"name": "read_file", "arguments": {"path": "a"}}`
	for _, call := range []string{
		"<tool_call>write_file<arg_key>path</arg_key><arg_value>a</arg_value></tool_call>",
		"<tool_call>shell\n<arg_key>command</arg_key>\n<arg_value>echo `date`</arg_value>\n</tool_call>",
		"<tool_call>\n" + inJSON + "\n</tool_call>",
		"<tool_call>[" + inJSON + "]</tool_call>",
		inJSON + "\n</tool_call>",
		"<tool_call>",
		"<function=read_file>\n<parameter=path>a</parameter>\n</function>",
		"<function_calls>\n<invoke name=\"read_file\">",
		"<minimax:tool_call>\n<invoke name=\"shell\">",
		"[TOOL_CALLS]read_file[ARGS]{}",
		"<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0",
		"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file",
		"<｜DSML｜function_calls>",
		"<|python_tag|>" + inJSON,
		"<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>{}",
	} {
		if _, flaw := of("I will look. "+call, ""); flaw != answer.CallInText {
			t.Errorf("in the text, %q: %q", call, flaw)
		}
		if _, flaw := of("I will look.", "So: "+call); flaw != answer.CallInReasoning {
			t.Errorf("in the reasoning, %q: %q", call, flaw)
		}
	}
	for _, text := range []string{
		inJSON, "[" + inJSON + "]", "Let me look:\n```json\n" + inJSON + "\n```\n", `{"type": "function", "function": ` + inJSON + `}`,
		"{\n  \"name\": \"shell\",\n  \"parameters\": {}\n}", `read_file(path="a")`, `[read_file({"path": "a"})]`,
		"Let me read it.\n```\n<tool_call>" + inJSON + "</tool_call>\n```", "I will look.\n```tool_code\nprint(default_api.read_file(path='a'))\n```",
		"<tools>" + inJSON + "</tools>", "<read_file><path>a</path></read_file>", inJSON + "\nThat will show it.", "First " + inJSON,
		"Action: read_file\nAction Input: {}", `{"arguments": {"path": "a"}, "name": "read_file"}`,
		"```tool_code\nprint(read_file(path='a'))\n```", "```xml\n<tool_call>" + inJSON + "</tool_call>\n```",
	} {
		if _, flaw := of(text, ""); flaw != answer.CallInText {
			t.Errorf("%q: %q", text, flaw)
		}
	}
	for reasoning, want := range map[string]answer.Flaw{
		"So: " + inJSON: answer.CallInReasoning, "I could send <tool_call>" + inJSON + "</tool_call>, but I know it already.": "",
	} {
		if _, flaw := of("It is 42.", reasoning); flaw != want {
			t.Errorf("after %q: %q", reasoning, flaw)
		}
	}
}

func TestReasoningIsLeftOut(t *testing.T) {
	for text, want := range map[string]string{
		"<think>hm</think>\n\nYes.":         "Yes.",
		"\n<thinking>hm `a`</thinking>Yes.": "Yes.",
		"hm, so.\n</think>\n\nYes.":         "Yes.",
		"hm</think>Yes.":                    "Yes.",
		"</think>Yes.":                      "Yes.",
		"◁think▷hm◁/think▷Yes.":             "Yes.",
		"[THINK]hm[/THINK]Yes.":             "Yes.",
		"<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>Yes.": "Yes.",
		"<think>hm</think>": "", "<think>hm": "",
		"The user wants a number. </think> 42": "42", "I need the ` here</think>It is `x`.": "It is `x`.",
		"<think>a ``` and a ` and `</think>`</think>It is ```x```.": "It is ```x```.",
		"<think></think>\n": "", "hm\n</think>": "", "<reasoning>hm</reasoning>": "",
		"<|channel|>analysis<|message|>hm": "",
	} {
		if got, flaw := of(text, ""); got != want || (flaw == answer.OnlyReasoning) != (want == "") {
			t.Errorf("%q: %q, %q", text, got, flaw)
		}
	}
	for _, text := range []string{"<think>a</think>Yes.\n<think>b</think>", "Yes. <think>but is it?</think>", "Yes.\n<think>but"} {
		if _, flaw := of(text, ""); flaw != answer.StrayReasoning {
			t.Errorf("%q: %q", text, flaw)
		}
	}
	if _, flaw := of(" \n", ""); flaw != answer.Empty {
		t.Errorf("a blank reply: %q", flaw)
	}
}

func TestAnswersAboutMarkupAreLeftAlone(t *testing.T) {
	for _, text := range []string{
		" Yes.\n",
		"The parser drops `<tool_call>{}</tool_call>` and `</think>`.",
		"It writes calls so:\n```\n<tool_call>{\"name\": \"read_file\", \"arguments\": {}}</tool_call>\n```\nThat is the bug.",
		"The server must parse <tool_call> tags, and the </think> tag too.",
		"Qwen wraps its reasoning in <think> and </think>.",
		"It strips <think>...</think> blocks.",
		"text.split('</think>')[1] raises IndexError.",
		"The code splits on (</think>) but never checks.",
		"It strips tags. <think> blocks are removed first.",
		"<example>\n<thinking>steps</thinking>\n<answer>x</answer></example>",
		"The template ends so:\n```\n</think>\n```",
		"Here is an example:\n```\n<tool_call>{\"name\": \"read_file\", \"arguments\": {}}</tool_call>\n```",
		"It looks for \"</think>\" in the text.",
		"<reasoning>It is even.</reasoning>\n<answer>Yes.</answer>",
		`{"name": "Ada", "arguments": ["read_file"]}`,
		"read_file(path) returns the text (or an error)",
		"Use <b>bold</b> where a < b, and [links](x).",
	} {
		if got, flaw := of(text, "I could use `<tool_call>{}`."); got != text || flaw != "" {
			t.Errorf("%q: %q, %q", text, got, flaw)
		}
	}
}
