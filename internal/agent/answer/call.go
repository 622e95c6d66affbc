package answer

import (
	"slices"
	"strings"
)

// Each family of models has its own markup for a call, which its server should have parsed.
var callMarkup = pattern(
	`<(?:\w+:)?(?:tool_calls?|toolcall|tool_use|function_calls?|tool_code)>(?:\s*(?:[{\[<]|$)|\s*[\w.-]+\s*(?:[<{(\n]|$)|[\w.-]+)`,
	`[}\]>]\s*</(?:\w+:)?(?:tool_calls?|function_calls?)>`,
	`<arg_key>[^<]*</arg_key>`,
	`<function=[\w.-]+>`,
	`<(?:\w+:)?(?:invoke|function) name="[\w.-]+">`,
	`\[TOOL_CALLS\]\s*[\[\w]|\[TOOL_REQUEST\]\s*\{`,
	`<[|｜](?:tool[_▁]calls?(?:[_▁]section)?[_▁](?:begin|start)|tool_call|python_tag|DSML)[|｜>]`,
	`\bto=functions\.[\w-]+`,
)

// These are calls only if the name that they capture is a tool's.
var namedCall = pattern(
	`"(?:name|tool)"\s*:\s*"([\w-]+)"\s*,\s*"(?:arguments|parameters|args|input)"\s*:`,
	`\}\s*,\s*"name"\s*:\s*"([\w-]+)"\s*\}`,
	`<([\w-]+)>\s*<\w+>`,
	`Action:\s*([\w-]+)\s+Action Input:`,
	`(?:^\s*\[?|print\(|default_api\.)([\w-]+)\((?:\w+\s*=|\s*[{"'])`,
)

var (
	lastBlock = pattern("(?s)^(.*?)```[\\w-]*\\s(.*)```\\s*$")
	intention = pattern(`(?i)\b(?:let me|let's|let us|i will|i'll|i need to|i am going to|i'm going to)\b`)
)

// holdsCall looks for a call that is not quoted.
func holdsCall(text string, tools []string) bool {
	if !strings.ContainsAny(text, "<[={(:") {
		return false
	}
	text = unquoted(text)
	if callMarkup().MatchString(text) {
		return true
	}
	return slices.ContainsFunc(namedCall().FindAllStringSubmatch(text, -1), func(match []string) bool {
		return slices.Contains(tools, strings.Join(match[1:], ""))
	})
}

// endsWithQuotedCall recognizes a call of one of the tools in a code block that the model meant to
// be run: the block is the whole reply, or follows words such as "Let me look".
func endsWithQuotedCall(text string, tools []string) bool {
	if !strings.Contains(text, "```") {
		return false
	}
	parts := lastBlock().FindStringSubmatch(text)
	if parts == nil {
		return false
	}
	leadIn, block := parts[1], parts[2]
	namesTool := slices.ContainsFunc(tools, func(tool string) bool { return strings.Contains(block, tool) })
	return namesTool && holdsCall(block, tools) && (strings.TrimSpace(leadIn) == "" || announcesWork(leadIn))
}

// announcesWork reports whether a short text says what the model is about to do.
func announcesWork(text string) bool {
	const short = 400
	return len(text) <= short && intention().MatchString(text)
}

// endsLikeACall reports whether the last thing in a text is markup or JSON, and not a sentence.
func endsLikeACall(text string) bool {
	text = strings.TrimSpace(endOfThought().ReplaceAllString(text, ""))
	return endsWithAny(text, ">}]")
}
