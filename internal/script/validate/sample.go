package validate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strings"
)

const (
	// Below sampleDepth a sample leaves out all that it may, so that a recursive type ends.
	sampleDepth = 6
	// maxSampleSize bounds the values and characters of one sample.
	maxSampleSize = 100_000
	sampleTries   = 20
	// readable holds the characters that a sample prefers.
	readable = "abcdefxyzABCDEFXYZ0123456789"
)

// Sample makes up a value, and reports whether it fits the schema. With full, lists are not
// empty and optional properties are there, as far as the schema allows.
func (s *Schema) Sample(random *rand.Rand, full bool) (data json.RawMessage, fits bool) {
	for try := 0; try < sampleTries && !fits; try++ {
		maker := sampler{Rand: random, full: full && try < sampleTries/2, room: maxSampleSize}
		data, _ = json.Marshal(maker.value(s.root, "placeholder", 0)) // It is plain data.
		fits = len(s.Check(data)) == 0
	}
	return data, fits
}

type sampler struct {
	*rand.Rand
	full bool
	room int
}

func (s *sampler) value(r *rule, name string, depth int) any {
	choices := slices.DeleteFunc(r.alternatives(), func(r *rule) bool { return r.never })
	if s.room--; len(choices) == 0 || s.room < 0 || depth > maxDepth/4 {
		return nil
	}
	r = choices[s.IntN(len(choices))]
	if leaf := slices.IndexFunc(choices, func(r *rule) bool { return r.Type != "object" && r.Type != "array" }); leaf >= 0 && depth >= sampleDepth {
		r = choices[leaf]
	}
	switch {
	case r.AllOf != nil:
		return s.all(r, name, depth+1)
	case len(r.Enum) > 0:
		return r.Enum[s.IntN(len(r.Enum))]
	case r.Type == "null":
		return nil
	case r.Type == "boolean":
		return s.IntN(2) == 0
	case r.Type == "number", r.Type == "integer":
		return s.number(r)
	case r.Type == "array", r.Type == "" && r.PrefixItems != nil:
		return s.array(r, name, depth+1)
	case r.Type == "object", r.Type == "" && r.PatternProperties != nil:
		return s.object(r, depth+1)
	}
	return s.text(r, name)
}

// all joins the properties of objects. Of other values it takes the last that a part has a type for.
func (s *sampler) all(r *rule, name string, depth int) any {
	own := *r
	own.AllOf = nil
	joined := s.value(&own, name, depth)
	for _, part := range r.AllOf {
		value := s.value(part, name, depth)
		fields, isObject := value.(map[string]any)
		if earlier, wasObject := joined.(map[string]any); isObject && wasObject {
			maps.Copy(earlier, fields)
		} else if part.expected() != "any value" {
			joined = value
		}
	}
	return joined
}

func or(bound *float64, otherwise float64) float64 {
	if bound == nil {
		return otherwise
	}
	return *bound
}

// number prefers a small whole one.
func (s *sampler) number(r *rule) float64 {
	inf := math.Inf(1)
	low := max(or(r.Minimum, -inf), math.Nextafter(or(r.ExclusiveMinimum, -inf), inf), -math.MaxFloat64)
	high := min(or(r.Maximum, inf), math.Nextafter(or(r.ExclusiveMaximum, inf), -inf), math.MaxFloat64)
	first, last := math.Ceil(low), math.Floor(high)
	if first > last {
		return low/2 + high/2
	}
	first = max(first, min(0, last-10))
	return first + float64(s.IntN(int(min(10, last-first))+1))
}

func (s *sampler) includes(depth int) bool { return depth < sampleDepth && (s.full || s.IntN(3) > 0) }

func (s *sampler) array(r *rule, name string, depth int) []any {
	length := 0.0
	if s.includes(depth) {
		length = float64(1 + s.IntN(2))
	}
	// A script takes a tuple apart by its places, even where the schema allows fewer or more.
	if places := float64(len(r.PrefixItems)); places > 0 && depth < sampleDepth {
		length += places
		if r.Items == nil || r.Items.never {
			length = places
		}
	}
	items := []any{}
	for length = min(max(length, or(r.MinItems, 0)), or(r.MaxItems, math.MaxFloat64)); float64(len(items)) < length && s.room > 0; {
		item := r.Items
		if len(items) < len(r.PrefixItems) {
			item = r.PrefixItems[len(items)]
		} else if item == nil {
			item = &rule{}
		}
		items = append(items, s.value(item, name, depth))
	}
	return items
}

func (s *sampler) object(r *rule, depth int) map[string]any {
	fields := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(r.Properties)) {
		if slices.Contains(r.Required, name) || s.includes(depth) {
			fields[name] = s.value(r.Properties[name], name, depth)
		}
	}
	for _, names := range r.namePatterns {
		if property := r.PatternProperties[names.source]; !property.never && s.includes(depth) {
			if name := s.text(&rule{expression: names}, "key"); r.Properties[name] == nil {
				fields[name] = s.value(property, "value", depth)
			}
		}
	}
	for _, name := range r.Required {
		if r.Properties[name] == nil {
			rules := append(new(checker).describing(r, name), cmp.Or(r.Additional, &rule{}))
			fields[name] = s.value(rules[0], name, depth)
		}
	}
	if r.Additional != nil && !r.Additional.never && s.includes(depth) {
		fields[s.text(&rule{}, "key")] = s.value(r.Additional, "value", depth)
	}
	return fields
}

// text differs from call to call, as scripts name roles after results.
func (s *sampler) text(r *rule, name string) string {
	text := []rune(fmt.Sprintf("%s-%06x", name, s.IntN(1<<24)))
	if r.expression != nil && r.expression.forSamples() != nil {
		text = s.matching(r.expression.forSamples(), nil)
	}
	for float64(len(text)) < or(r.MinLength, 0) && s.room > 0 {
		last := 'x'
		if len(text) > 0 {
			last = text[len(text)-1] // A pattern most likely allows more of it.
		}
		text, s.room = append(text, last), s.room-1
	}
	if most := or(r.MaxLength, math.MaxFloat64); float64(len(text)) > most {
		text = text[len(text)-int(max(0, most)):]
	}
	return string(text)
}

// matching appends text that a pattern matches.
func (s *sampler) matching(pattern *syntax.Regexp, text []rune) []rune {
	if s.room--; s.room < 0 {
		return text
	}
	parts, times := pattern.Sub, 1
	switch pattern.Op {
	case syntax.OpLiteral:
		return append(text, pattern.Rune...)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return append(text, 'x')
	case syntax.OpCharClass:
		return append(text, s.within(pattern.Rune))
	case syntax.OpAlternate:
		parts = parts[s.IntN(len(parts)):][:1]
	case syntax.OpStar, syntax.OpPlus:
		times = 1 + s.IntN(8)
	case syntax.OpRepeat:
		times = max(pattern.Min, min(1, pattern.Max))
	default:
	}
	for range times {
		for _, part := range parts {
			text = s.matching(part, text)
		}
	}
	return text
}

// within picks a character from pairs of bounds, a readable one if it can.
func (s *sampler) within(ranges []rune) rune {
	choices := strings.Map(func(r rune) rune {
		for pair := range slices.Chunk(ranges, 2) {
			if pair[0] <= r && r <= pair[1] {
				return r
			}
		}
		return -1
	}, readable)
	if choices == "" {
		return append(ranges, 'x')[0]
	}
	return rune(choices[s.IntN(len(choices))])
}
