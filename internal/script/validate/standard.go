package validate

import (
	"encoding/json"
	"fmt"
	"regexp"
	"regexp/syntax"
	"sync"

	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/script/pattern"
)

// AsStandard marks a schema that was written by hand, by giving it the keyword $schema. Its text is then
// read by code points, as JSON Schema and Ajv read it: in lengths, and in patterns, which get the flag u.
func AsStandard(schema json.RawMessage) json.RawMessage {
	root, isObject := plainjson.ParseObject(schema)
	if !isObject || root.Get("$schema") != nil {
		return schema
	}
	root.Set("$schema", "http://json-schema.org/draft-07/schema#")
	return json.RawMessage(plainjson.Text(root))
}

// An expression is the pattern of a string, or of the names of some properties.
type expression struct {
	*pattern.Pattern
	source, flags string
	// forSamples gives nil if no text can be made up for the pattern.
	forSamples func() *syntax.Regexp
}

var unicodeEscape = regexp.MustCompile(`\\[pPu]\{`)

func compileExpression(source string, byCodePoint bool) (*expression, error) {
	e := &expression{source: source}
	e.forSamples = sync.OnceValue(e.parseForSamples)
	if byCodePoint {
		e.flags = "u"
	}
	var err error
	e.Pattern, err = pattern.Compile(source, e.flags, matchTimeout)
	if err != nil && byCodePoint && !unicodeEscape.MatchString(source) {
		return compileExpression(source, false) // The flag forbids some loose spellings whose meaning is clear.
	} else if err != nil {
		return nil, fmt.Errorf("the pattern /%s/ is not valid: %w", source, err)
	}
	return e, nil
}
