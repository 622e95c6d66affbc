package acp

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/validate"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^\\s*```(\\w*)\\s*$(.*?)^\\s*```\\s*$")
	// valueStart tells an attempt at JSON from brackets in prose.
	valueStart = regexp.MustCompile(`\{\s*(["'}]|\w+\s*:)|\[\s*([-"'\d\[\]{]|(true|false|null)\b)`)
)

// extract judges the last value in an answer, and only that, since an earlier one may be an example or a draft.
// It returns the value if it fits the schema, or else how it misses. Both are nil if it is not valid JSON.
// exact is facade.Ask's.
func extract(answer string, schema *validate.Schema, exact bool) (value json.RawMessage, violations []facade.Violation) {
	if value = json.RawMessage(strings.TrimSpace(lastCandidate(strings.TrimSpace(answer)))); !json.Valid(value) {
		return nil, nil
	}
	if !exact {
		value = schema.Mend(value)
	}
	if violations = schema.Check(value); violations != nil {
		return nil, violations
	}
	return value, nil
}

// lastCandidate returns what was last meant as JSON: the whole, a fenced block, something in brackets, or a bare last line.
func lastCandidate(answer string) (last string) {
	if json.Valid([]byte(answer)) {
		return answer
	}
	if line := strings.TrimSpace(answer[strings.LastIndexByte(answer, '\n')+1:]); json.Valid([]byte(line)) && !valueStart.MatchString(line) {
		return line
	}
	from := 0
	for _, at := range fencedBlock.FindAllStringSubmatchIndex(answer, -1) {
		if language, block := answer[at[2]:at[3]], answer[at[4]:at[5]]; language == "" || strings.EqualFold(language, "json") || json.Valid([]byte(block)) {
			last, from = block, at[1]
		}
	}
	for rest := answer[from:]; ; rest = rest[len(last):] {
		at := valueStart.FindStringIndex(rest)
		if at == nil {
			return last
		}
		rest = rest[at[0]:]
		last = bracketed(rest)
	}
}

// bracketed returns text up to the bracket that closes its first, or all of it.
func bracketed(text string) string {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return text[:i+1]
			}
		}
	}
	return text
}
