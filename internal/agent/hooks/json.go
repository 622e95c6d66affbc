package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/glmflow/glmflow/internal/plainjson"
)

// plain gives a value one spelling, whatever spaces, order of keys and escapes it came with.
func plain(data json.RawMessage) json.RawMessage {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(data))
	if decoder.UseNumber(); decoder.Decode(&value) != nil {
		return data
	}
	line, _ := plainjson.Marshal(value) // It came from JSON.
	return line
}

var answerKey = regexp.MustCompile(`(?i)"(decision|continue|hookSpecificOutput|permissionDecision)"\s*:`)

// answerIn returns the JSON object on the last lines of a hook's output, or "" if that is plain text.
// An answer anywhere else is an error, since passing over it could turn a no into a yes.
func answerIn(output string) (string, error) {
	// A denial in UTF-16 with no byte order mark must not pass for a line of a log.
	if strings.Contains(output, "\x00") && answerKey.MatchString(strings.ReplaceAll(output, "\x00", "")) &&
		!answerKey.MatchString(output) {
		return "", errors.New("it holds NUL bytes; write it as UTF-8")
	}
	if !strings.HasPrefix(output, "{") && !answerKey.MatchString(output) {
		return "", nil
	}
	data, at := []byte(output), 0
	for line := range strings.Lines(output) {
		if strings.HasPrefix(strings.TrimSpace(line), "{") && json.Valid(data[at:]) {
			return output[at:], nil
		}
		at += len(line)
		if answerKey.MatchString(line) {
			break
		}
	}
	return "", errors.New("it must be one valid JSON object, on the last lines of the output")
}
