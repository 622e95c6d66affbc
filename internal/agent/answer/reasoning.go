package answer

import "strings"

const (
	// These are tokens of the models that think, and have no other use.
	opensThought  = `<(?:seed:|mm:)?think>|◁think▷|\[THINK\]|<\|begin_of_thought\|>|<\|channel\|?>(?:analysis|thought)`
	closesThought = `</(?:seed:|mm:)?think>|◁/think▷|\[/THINK\]|<\|end_of_thought\|>|<channel\|>|<\|channel\|>final<\|message\|>`
)

var (
	// The tags thinking, thought and reasoning are also what a script may ask an answer to have.
	// They count only at the very start.
	leadingThought = pattern(`(?i)^\s*(?:` + opensThought + `|<thinking>|<thought>)`)
	endOfThought   = pattern(`(?i)` + closesThought + `|</thinking>|</thought>`)
	onlyReasoning  = pattern(`(?is)^\s*<reasoning>[^<]*(?:</reasoning>\s*)?$`)
	opening        = pattern(opensThought)
	closing        = pattern(closesThought)
	// A thought inside the text starts a line or a sentence. A tag that a space follows is a word of that sentence.
	innerThought = pattern(`(?m)(?:^|[.!?>])[ \t]*(?:` + opensThought + `)(?:[^ .]|$)`)
)

// splitReasoning parts a text into what the model said and the reasoning that came before it.
func splitReasoning(text string) (said, thought string) {
	if !strings.ContainsAny(text, "<[◁") {
		return text, ""
	}
	if onlyReasoning().MatchString(text) {
		return "", text
	}
	end := endOfOpenThought(text)
	if leadingThought().MatchString(text) {
		end = endOfLeadingThought(text)
	}
	if end == 0 {
		return text, ""
	}
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text[end:]), "<|return|>")), text[:end]
}

// endOfLeadingThought returns where the reasoning ends that the text starts with. Reasoning is
// careless with backticks, so only a tag that has one on each side is quoted.
func endOfLeadingThought(text string) int {
	for _, tag := range endOfThought().FindAllStringIndex(text, -1) {
		if !strings.HasSuffix(text[:tag[0]], "`") || !strings.HasPrefix(text[tag[1]:], "`") {
			return tag[1]
		}
	}
	return len(text)
}

// endOfOpenThought returns where reasoning ends that the server's template has opened, or zero.
// Its closing tag is the text's first, and is neither quoted nor a word of a sentence.
func endOfOpenThought(text string) int {
	tag := closing().FindStringIndex(text)
	if tag == nil || opening().MatchString(text[:tag[0]]) {
		return 0
	}
	before, after := text[:tag[0]], text[tag[1]:]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	restOfLine, _, _ := strings.Cut(after, "\n")
	isInBlock := strings.Count(before, "```")%2 == 1 && strings.Count(after, "```")%2 == 1
	isInSpan := strings.Count(line, "`")%2 == 1 && strings.Count(restOfLine, "`")%2 == 1
	words := strings.TrimRight(line, " \t")
	switch {
	case isInBlock || isInSpan:
		return 0
	case words == "" || endsWithAny(words, ".!?。"):
		return tag[1]
	case words == line && !endsWithAny(line, `'"([{/=|*_`) && !strings.ContainsAny(after[:min(len(after), 1)], `'")]},`):
		return tag[1]
	}
	return 0
}

func endsWithAny(text, characters string) bool { return strings.TrimRight(text, characters) != text }

// holdsReasoning reports whether a thought opens in the middle of a text.
func holdsReasoning(text string) bool {
	return strings.ContainsAny(text, "<[◁") && innerThought().MatchString(unquoted(text))
}
