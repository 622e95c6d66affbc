// Package answer tells a model's answer from a reply that only looks like one: an empty reply, a
// tool call that was written out as text, or reasoning that has leaked into the text.
//
// Models also write about such markup. So text is dropped only where it is surely reasoning, a
// doubtful reply is sent back, and markup in backticks or in a code block is left alone.
package answer

import (
	"regexp"
	"strings"
	"sync"
)

// A Flaw is the reason that a reply is not an answer. It completes the sentence "The reply ...".
type Flaw string

// The flaws of a reply.
const (
	Empty           Flaw = "was empty"
	OnlyReasoning   Flaw = "had reasoning, and no answer after it"
	StrayReasoning  Flaw = "had the markup of reasoning inside its text"
	CallInText      Flaw = "had a tool call written out in its text"
	CallInReasoning Flaw = "had a tool call written out in its reasoning"
)

// Of returns the answer in a reply that made no tool call, or else its flaw. Reasoning that comes
// before the answer, in markup, is left out. tools are the names of those that the model has.
func Of(text, reasoning string, tools []string) (string, Flaw) {
	said, thought := splitReasoning(text)
	thought = strings.TrimSpace(thought + "\n" + reasoning)
	isBlank := strings.TrimSpace(said) == ""
	switch {
	case holdsCall(said, tools) || endsWithQuotedCall(said, tools):
		return "", CallInText
	// Reasoning may also weigh a call, and go on to decide against it.
	case holdsCall(thought, tools) && (isBlank || announcesWork(said) || endsLikeACall(thought)):
		return "", CallInReasoning
	case isBlank && thought != "":
		return "", OnlyReasoning
	case isBlank:
		return "", Empty
	case holdsReasoning(said):
		return "", StrayReasoning
	}
	return said, ""
}

// pattern compiles a regular expression when it is first used, which keeps the process's start quick.
func pattern(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(alternatives, "|")) })
}

var quotation = pattern("(?s)```.*?```", "`[^`\n]+`")

// unquoted overwrites what is quoted, and keeps every other byte in its place.
func unquoted(text string) string {
	return quotation().ReplaceAllStringFunc(text, func(quote string) string { return strings.Repeat("`", len(quote)) })
}
