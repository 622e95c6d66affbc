// Package answer tells a model's answer from a reply that only looks like one: an empty reply, a
// tool call that was written out as text, or reasoning that has leaked into the text.
//
// Markup in backticks or in a code block is quoted, and left alone, so that a model can write about it.
package answer

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Flaw is the reason that a reply is not an answer. It completes the sentence "The reply ...".
type Flaw string

// The flaws of a reply.
const (
	Empty           Flaw = "was empty"
	CallInText      Flaw = "had a tool call written out in its text"
	CallInReasoning Flaw = "had a tool call written out in its reasoning"
	OnlyReasoning   Flaw = "had reasoning, and no answer after it"
)

type patterns struct {
	quoted, fenced, call, opening, closing, finalChannel *regexp.Regexp
}

var markup = sync.OnceValue(func() patterns {
	const thought = `(?:think|thinking|thought|reasoning|seed:think|mm:think)`
	return patterns{
		quoted: regexp.MustCompile("(?s)```.*?```|`[^`\n]+`"),
		fenced: regexp.MustCompile("(?s)^```([\\w-]*)\\s(.*)```$"),
		// Each family of models has its own way to write a call, which its server should have parsed.
		call: regexp.MustCompile(strings.Join([]string{
			`<(?:\w+:)?(?:tool_calls?|toolcall|tool_use|function_calls?|tool_code)>(?:\s*(?:[{\[<]|$)|\s*[\w.-]+\s*(?:[<{(\n]|$)|[\w.-]+)`,
			`[}\]>]\s*</(?:\w+:)?(?:tool_calls?|function_calls?)>`,
			`<arg_key>[^<]*</arg_key>`,
			`<function=[\w.-]+>`,
			`<(?:\w+:)?(?:invoke|function) name="[\w.-]+">`,
			`\[TOOL_CALLS\]\s*[\[\w]|\[TOOL_REQUEST\]\s*\{`,
			`<[|｜](?:tool[_▁]calls?(?:[_▁]section)?[_▁](?:begin|start)|tool_call|python_tag|DSML)[|｜>]`,
			`\bto=functions\.[\w-]+`,
		}, "|")),
		// Reasoning opens where a line or a sentence starts. Anywhere else its tag is only a word.
		opening:      regexp.MustCompile(`(?im)(?:^|[.!?>])[ \t]*(<` + thought + `>|◁think▷|\[THINK\]|<\|begin_of_thought\|>|<\|channel\|?>(?:analysis|thought))`),
		closing:      regexp.MustCompile(`(?i)</` + thought + `>|◁/think▷|\[/THINK\]|<\|end_of_thought\|>|<channel\|>`),
		finalChannel: regexp.MustCompile(`<\|channel\|>final<\|message\|>`),
	}
})

// Of returns the answer in a reply that made no tool call, or else its flaw. Reasoning that comes
// before the answer, in markup, is left out. tools are the names of those that the model has.
func Of(text, reasoning string, tools []string) (string, Flaw) {
	said, thought := splitReasoning(text)
	switch {
	case holdsCall(said) || isCall(said, tools):
		return "", CallInText
	case holdsCall(thought) || holdsCall(reasoning):
		return "", CallInReasoning
	case strings.TrimSpace(said) != "":
		return said, ""
	case strings.TrimSpace(thought+reasoning) != "":
		return "", OnlyReasoning
	}
	return "", Empty
}

// unquoted overwrites what is quoted, and keeps every other byte in its place.
func unquoted(text string) string {
	return markup().quoted.ReplaceAllStringFunc(text, func(quote string) string { return strings.Repeat("`", len(quote)) })
}

// splitReasoning parts a text into what the model said and what it only thought.
func splitReasoning(text string) (said, thought string) {
	if !strings.ContainsAny(text, "<[◁") {
		return text, ""
	}
	p, plain := markup(), unquoted(text)
	if at := p.finalChannel.FindStringIndex(plain); at != nil {
		return strings.TrimSuffix(strings.TrimSpace(text[at[1]:]), "<|return|>"), text[:at[0]]
	}
	var kept, dropped strings.Builder
	from := 0
	for _, end := range p.closing.FindAllStringIndex(plain, -1) {
		start, isOpened := openingIn(plain[:end[0]], from)
		if isOpened && isSection(plain, start, end) || !isOpened && !endsOpenThought(plain, from, end) {
			kept.WriteString(text[from:end[1]])
			from = end[1]
			continue
		}
		kept.WriteString(text[from:start])
		dropped.WriteString(text[start:end[1]])
		from = end[1]
	}
	// After reasoning that never ends, there is no answer.
	if _, isOpened := openingIn(plain, from); isOpened {
		return "", text
	}
	if dropped.Len() == 0 {
		return text, ""
	}
	return strings.TrimSpace(kept.String() + text[from:]), dropped.String()
}

// openingIn returns where reasoning first opens after a place, or else that place.
func openingIn(text string, from int) (int, bool) {
	match := markup().opening.FindStringSubmatchIndex(text[from:])
	if match == nil {
		return from, false
	}
	return from + match[2], true
}

// isSection reports whether a block is a part of the answer. Scripts ask for a section that is
// named reasoning, so such a one is, unless it is all that there is.
func isSection(text string, start int, closing []int) bool {
	return strings.EqualFold(text[closing[0]:closing[1]], "</reasoning>") && strings.TrimSpace(text[:start]+text[closing[1]:]) != ""
}

// endsOpenThought reports whether a closing tag with no opening one ends reasoning, as it does
// when the server's template has opened that. A tag between the words of a sentence is only a word.
func endsOpenThought(text string, from int, tag []int) bool {
	name := strings.ToLower(text[tag[0]:tag[1]])
	if name == "</reasoning>" || strings.Contains(strings.ToLower(text[from:tag[0]]), strings.Replace(name, "/", "", 1)) {
		return false
	}
	before, after := text[:tag[0]], text[tag[1]:]
	return !strings.HasSuffix(before, " ") && !strings.HasSuffix(before, `"`) || strings.HasPrefix(after, "\n")
}

// holdsCall looks for the markup of a tool call.
func holdsCall(text string) bool {
	return strings.ContainsAny(text, "<[=") && markup().call.MatchString(unquoted(text))
}

// isCall recognizes a reply that is, or ends with, a call of one of the tools in no markup, or in a code block.
func isCall(text string, tools []string) bool {
	text = strings.TrimSpace(text)
	namesTool := func(text string) bool {
		return slices.ContainsFunc(tools, func(tool string) bool { return strings.Contains(text, tool) })
	}
	if !namesTool(text) {
		return false
	}
	if block := markup().fenced.FindStringSubmatch(text); block != nil && (block[1] == "tool_code" || block[1] == "tool_call" || holdsCall(block[2])) {
		return true
	}
	text = strings.TrimSpace(strings.TrimSuffix(text, "```"))
	if name, _, isApplied := strings.Cut(strings.TrimPrefix(text, "["), "("); isApplied && slices.Contains(tools, name) {
		return strings.HasSuffix(strings.TrimSuffix(text, "]"), ")") && !strings.Contains(text, ") ")
	}
	// The JSON starts the reply, or one of its lines.
	for _, start := range []int{0, strings.LastIndex(text, "\n{") + 1, strings.LastIndex(text, "\n[") + 1} {
		if isCallInJSON([]byte(text[start:]), tools) {
			return true
		}
	}
	return false
}

func isCallInJSON(data []byte, tools []string) bool {
	type call struct {
		Name, Tool                         string
		Arguments, Parameters, Args, Input json.RawMessage
		Function                           *call
		Calls                              []call `json:"tool_calls"`
	}
	var calls []call
	if json.Unmarshal(data, &calls) != nil {
		calls = make([]call, 1)
		if json.Unmarshal(data, &calls[0]) != nil {
			return false
		}
		calls = append(calls, calls[0].Calls...)
	}
	return slices.ContainsFunc(calls, func(c call) bool {
		if c.Function != nil {
			c = *c.Function
		}
		hasArguments := c.Arguments != nil || c.Parameters != nil || c.Args != nil || c.Input != nil
		return hasArguments && (slices.Contains(tools, c.Name) || slices.Contains(tools, c.Tool))
	})
}
