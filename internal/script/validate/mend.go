package validate

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/plainjson"
)

// Mend returns a JSON text with the right type for each value that has the wrong one, but can
// mean only one thing:
//
//   - a string that holds the JSON of what is expected, as "3", "true" or "[1, 2]"
//   - a number or a boolean where a string is expected
//   - null for an optional property, which is left out
//
// Values that fit are never touched. The result may still miss the schema.
func (s *Schema) Mend(data json.RawMessage) json.RawMessage {
	v, err := parse(data)
	if err != nil {
		return data
	}
	m := mender{checker: checker{done: map[visit][]facade.Violation{}}, mended: map[visit]*value{}, readings: map[*value][]*value{}}
	if mended := m.mend(s.root, v); mended != v {
		return mended.appendJSON(nil)
	}
	return data
}

// Declares reports whether the schema, or a branch of it, describes a property with this name.
func (s *Schema) Declares(name string) bool {
	return slices.ContainsFunc(s.root.alternatives(), func(r *rule) bool { return r.Properties[name] != nil })
}

// A mender never changes a value, but makes a new one. Like a checker it remembers its results,
// so that the branches of a recursive union do not repeat each other's work.
type mender struct {
	checker
	mended   map[visit]*value
	readings map[*value][]*value
	// depth counts the values around the current one, those that were unpacked from strings included.
	depth int
}

func (m *mender) fits(r *rule, v *value) bool { return len(m.check(r, v, "")) == 0 }

// mend returns v itself if it fits, or cannot be mended, or could be mended in several ways.
func (m *mender) mend(r *rule, v *value) *value {
	if known := m.mended[visit{r, v}]; known != nil {
		return known
	}
	m.mended[visit{r, v}] = v // An allOf may lead back here.
	if m.depth > maxDepth || m.fits(r, v) {
		return v
	}
	m.depth++
	var whole, partial []*value
	for _, branch := range r.alternatives() {
		switch mended := m.mendAs(branch, v); {
		case mended == nil || slices.ContainsFunc(whole, mended.equal):
		case m.fits(branch, mended):
			whole = append(whole, mended)
		default:
			partial = append(partial, mended)
		}
	}
	m.depth--
	// With a part mended, the violations speak only of the rest.
	if whole == nil {
		whole = partial
	}
	if len(whole) == 1 {
		m.mended[visit{r, v}] = whole[0]
	}
	return m.mended[visit{r, v}]
}

// mendAs returns nil if no reading of the value has the type of a plain rule.
func (m *mender) mendAs(r *rule, v *value) *value {
	if !r.admits(v) {
		readings := m.otherReadings(v)
		at := slices.IndexFunc(readings, r.admits)
		if at < 0 {
			return nil
		}
		v = readings[at]
	}
	switch v.kind {
	case "array":
		v = m.mendItems(r, v)
	case "object":
		v = m.mendProperties(r, v)
	}
	for _, part := range r.AllOf {
		if m.depth <= maxDepth {
			v = m.mend(part, v)
		}
	}
	return v
}

func (m *mender) mendItems(r *rule, v *value) *value {
	items := slices.Clone(v.items)
	for i, item := range items {
		if i < len(r.PrefixItems) {
			items[i] = m.mend(r.PrefixItems[i], item)
		} else if r.Items != nil {
			items[i] = m.mend(r.Items, item)
		}
	}
	if slices.Equal(items, v.items) {
		return v
	}
	return &value{kind: "array", items: items}
}

func (m *mender) mendProperties(r *rule, v *value) *value {
	mended, changed := &value{kind: "object", fields: map[string]*value{}}, false
	for _, name := range v.names {
		field, rules := v.fields[name], m.describing(r, name)
		misses := func(property *rule) bool { return !m.fits(property, field) }
		if field.kind == "null" && !slices.Contains(r.Required, name) && slices.ContainsFunc(rules, misses) {
			changed = true
			continue
		}
		if rules == nil && r.Additional != nil {
			rules = []*rule{r.Additional}
		}
		for _, property := range rules {
			field = m.mend(property, field)
		}
		changed = changed || field != v.fields[name]
		mended.names, mended.fields[name] = append(mended.names, name), field
	}
	if !changed {
		return v
	}
	return mended
}

// otherReadings returns the values of other types that say the same as v.
func (m *mender) otherReadings(v *value) []*value {
	readings, known := m.readings[v]
	if known {
		return readings
	}
	switch v.kind {
	case "number", "boolean":
		readings = []*value{{kind: "string", scalar: string(v.appendJSON(nil))}}
	case "string":
		// The text may have been encoded more than once.
		for inner := unpacked(v); inner != nil; inner = unpacked(inner) {
			readings = append(readings, inner)
		}
	}
	m.readings[v] = readings
	return readings
}

// unpacked returns the value whose JSON a string holds, or nil.
func unpacked(v *value) *value {
	text, isText := v.scalar.(string)
	if !isText {
		return nil
	}
	// Python's spelling comes from servers that parse the model's arguments themselves.
	if word := strings.TrimSpace(text); strings.EqualFold(word, "true") || strings.EqualFold(word, "false") {
		text = strings.ToLower(word)
	}
	inner, err := parse([]byte(text))
	if err != nil {
		return nil
	}
	// A long run of digits is an id, which would lose its end as a number.
	if number, isNumber := inner.scalar.(float64); isNumber && math.Abs(number) >= 1<<53 && !strings.ContainsAny(text, "eE") {
		return nil
	}
	return inner
}

func (v *value) appendJSON(data []byte) []byte {
	switch v.kind {
	case "number":
		return append(data, v.digits...)
	case "array":
		data = append(data, '[')
		for i, item := range v.items {
			if i > 0 {
				data = append(data, ',')
			}
			data = item.appendJSON(data)
		}
		return append(data, ']')
	case "object":
		data = append(data, '{')
		for i, name := range v.names {
			if i > 0 {
				data = append(data, ',')
			}
			data = append(data, plainjson.Text(name)+":"...)
			data = v.fields[name].appendJSON(data)
		}
		return append(data, '}')
	}
	return append(data, plainjson.Text(v.scalar)...)
}
