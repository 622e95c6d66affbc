// Package approval writes what a call will do as the details of a question, for the person who is to approve it.
// It leaves nothing out, unless the details have passed facade.MaxQuestionBytes, where nobody is asked.
package approval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/textfile"
)

const (
	// headlineBytes is how much of a path or a command a headline has.
	headlineBytes = 80
	// maxDepth is how deep values are taken apart. What lies deeper is shown as JSON.
	maxDepth = 32
)

// Headline asks whether to allow a tool, and names the start of its subject, which may be empty. A cut would split a
// key, so the subject must have none left.
func Headline(tool, subject string) string {
	line := strings.Join(strings.Fields(textfile.Clip(subject, 4*headlineBytes)), " ")
	return "Allow " + strings.TrimSpace(tool+" "+textfile.Clip(line, headlineBytes)) + "?"
}

// CommandLine joins words, and quotes those that a shell would not take as they are.
func CommandLine(words []string) string {
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=.,/:@%", r)
	}
	var quoted []string
	for _, word := range words {
		if word == "" || strings.ContainsFunc(word, isSpecial) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted = append(quoted, word)
	}
	return strings.Join(quoted, " ")
}

// Arguments returns a detail for each value within the JSON of a call's arguments, with a name such as
// edits[0].text. A name that occurs twice has both of its values, since whoever reads the JSON may take either.
func Arguments(arguments json.RawMessage) []facade.Detail {
	var l listing
	l.add("", bytes.TrimSpace(arguments), 0)
	return l.details
}

// A listing collects the details of Arguments.
type listing struct {
	// details holds those so far.
	details []facade.Detail
	// size counts their bytes.
	size int
}

func (l *listing) add(name string, value json.RawMessage, depth int) {
	if l.size > facade.MaxQuestionBytes {
		return
	}
	var members plainjson.Object
	var items []json.RawMessage
	if depth < maxDepth {
		members, _ = plainjson.ParseObject(value) // It has none unless it is an object,
		_ = json.Unmarshal(value, &items)         // and none of these unless it is a list.
	}
	for _, member := range members {
		if depth > 0 {
			member.Name = name + "." + member.Name
		}
		l.add(member.Name, member.Value, depth+1)
	}
	for i, item := range items {
		l.add(fmt.Sprintf("%s[%d]", name, i), item, depth+1)
	}
	if len(members)+len(items) > 0 {
		return
	}
	text, isString := plainjson.Unquote(value)
	if !isString {
		text = string(value)
	}
	name = cmp.Or(name, "arguments")
	l.details = append(l.details, facade.Detail{Name: name, Text: text})
	l.size += len(name) + len(text)
}

// Cleaned returns details with clean applied to their names and texts.
func Cleaned(details []facade.Detail, clean func(string) string) (cleaned []facade.Detail) {
	for _, detail := range details {
		cleaned = append(cleaned, facade.Detail{Name: clean(detail.Name), Text: clean(detail.Text), Patch: detail.Patch})
	}
	return cleaned
}
