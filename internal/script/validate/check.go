package validate

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/glmflow/glmflow/facade"
)

// MaxViolations is the most that Check returns.
const MaxViolations = 20

// Check returns the ways in which a JSON text misses the schema, in the order of the text. None
// means that it fits.
func (s *Schema) Check(data []byte) []facade.Violation {
	v, err := parse(data)
	if err != nil {
		return violation("$", "valid JSON", "an error: "+err.Error())
	}
	c := checker{done: map[visit][]facade.Violation{}}
	return c.check(s.root, v, "$")
}

type checker struct {
	// done keeps the branches of a recursive union from checking the same subtree again and
	// again, which would take exponential time.
	done map[visit][]facade.Violation
	// timedOut spares the wait for each further string once a pattern has run out of time.
	timedOut []*expression
}

type visit struct {
	rule  *rule
	value *value
}

func violation(path, expected, got string) []facade.Violation {
	return []facade.Violation{{Path: path, Expected: expected, Got: got}}
}

func (c *checker) check(r *rule, v *value, path string) []facade.Violation {
	if r.target == nil && r.AnyOf == nil && r.AllOf == nil {
		if !r.admits(v) {
			return violation(path, r.expected(), v.String())
		}
		return c.checkInside(r, v, path)
	}
	found, ok := c.done[visit{r, v}]
	if !ok {
		c.done[visit{r, v}] = nil // An allOf may lead back here.
		found = c.checkUnion(r, v, path)
		c.done[visit{r, v}] = found
	}
	return found
}

// admits reports whether a value is of a plain rule's type, or one of its literals.
func (r *rule) admits(v *value) bool {
	if r.literals != nil {
		return slices.ContainsFunc(r.literals, v.equal)
	}
	if n, ok := v.scalar.(float64); ok && r.Type == "integer" {
		return n == math.Trunc(n)
	}
	return !r.never && (r.Type == "" || r.Type == v.kind)
}

// checkUnion reports on the branch that the value was most likely meant for: one whose tag it
// has, and among those the one that it misses least.
func (c *checker) checkUnion(r *rule, v *value, path string) []facade.Violation {
	var best []facade.Violation
	var bestTag string
	tags := map[string]*rule{}
	for _, branch := range r.alternatives() {
		if !branch.admits(v) {
			continue
		}
		found := c.checkInside(branch, v, path)
		if len(found) == 0 {
			return nil
		}
		tag := branch.missedTag(v)
		if tag != "" {
			if tags[tag] == nil {
				tags[tag] = &rule{}
			}
			tags[tag].AnyOf = append(tags[tag].AnyOf, branch.Properties[tag])
		}
		if best == nil || tag == "" && bestTag != "" || (tag == "") == (bestTag == "") && len(found) < len(best) {
			best, bestTag = found, tag
		}
	}
	switch {
	case best == nil:
		return violation(path, r.expected(), v.String())
	case bestTag != "" && len(tags[bestTag].AnyOf) > 1:
		return violation(member(path, bestTag), tags[bestTag].expected(), v.fields[bestTag].String())
	}
	return best
}

// missedTag names a property for which r has one literal and the object has another value.
func (r *rule) missedTag(v *value) string {
	for _, name := range v.names {
		if property := r.Properties[name]; property != nil && len(property.literals) == 1 && !property.admits(v.fields[name]) {
			return name
		}
	}
	return ""
}

// checkInside checks a value that a plain rule admits.
func (c *checker) checkInside(r *rule, v *value, path string) []facade.Violation {
	if r.literals != nil {
		return nil
	}
	var found []facade.Violation
	switch v.kind {
	case "number":
		found = checkNumber(r, v.scalar.(float64), path)
	case "string":
		found = c.checkString(r, v, path)
	case "array":
		found = c.checkArray(r, v, path)
	case "object":
		found = c.checkObject(r, v, path)
	}
	for _, part := range r.AllOf {
		found = append(found, c.check(part, v, path)...)
	}
	return found[:min(len(found), MaxViolations)]
}

func checkNumber(r *rule, n float64, path string) []facade.Violation {
	miss := func(sign string, bound *float64) []facade.Violation {
		return violation(path, "number "+sign+" "+formatNumber(*bound), formatNumber(n))
	}
	switch {
	case r.Minimum != nil && n < *r.Minimum:
		return miss(">=", r.Minimum)
	case r.Maximum != nil && n > *r.Maximum:
		return miss("<=", r.Maximum)
	case r.ExclusiveMinimum != nil && n <= *r.ExclusiveMinimum:
		return miss(">", r.ExclusiveMinimum)
	case r.ExclusiveMaximum != nil && n >= *r.ExclusiveMaximum:
		return miss("<", r.ExclusiveMaximum)
	}
	return nil
}

func checkLength(path, kind string, length int, least, most *float64) []facade.Violation {
	got := "length " + strconv.Itoa(length)
	switch {
	case least != nil && float64(length) < *least:
		return violation(path, kind+" of length >= "+formatNumber(*least), got)
	case most != nil && float64(length) > *most:
		return violation(path, kind+" of length <= "+formatNumber(*most), got)
	}
	return nil
}

func (c *checker) checkString(r *rule, v *value, path string) []facade.Violation {
	if r.MinLength == nil && r.MaxLength == nil && r.expression == nil {
		return nil
	}
	text := v.scalar.(string)
	length := utf8.RuneCountInString(text)
	if !r.byCodePoint {
		length = len(utf16.Encode([]rune(text)))
	}
	found := checkLength(path, "string", length, r.MinLength, r.MaxLength)
	if r.expression == nil || c.matches(r.expression, text) {
		return found
	}
	got := v.String()
	if slices.Contains(c.timedOut, r.expression) {
		got += ", and the pattern ran out of time"
	}
	return append(found, violation(path, "string matching /"+r.Pattern+"/", got)...)
}

func (c *checker) matches(e *expression, text string) bool {
	if slices.Contains(c.timedOut, e) {
		return false
	}
	matched, err := e.Matches(text)
	if err != nil {
		c.timedOut = append(c.timedOut, e)
	}
	return matched
}

// describing returns the rules that a property has by its name and by patterns. With none it is an additional one.
func (c *checker) describing(r *rule, name string) (rules []*rule) {
	if property := r.Properties[name]; property != nil {
		rules = append(rules, property)
	}
	for _, names := range r.namePatterns {
		if c.matches(names, name) {
			rules = append(rules, r.PatternProperties[names.source])
		}
	}
	return rules
}

func (c *checker) checkArray(r *rule, v *value, path string) []facade.Violation {
	found := checkLength(path, "array", len(v.items), r.MinItems, r.MaxItems)
	for i, item := range v.items {
		if r.UniqueItems && len(found) < MaxViolations && slices.ContainsFunc(v.items[:i], item.equal) {
			found = append(found, violation(path+"["+strconv.Itoa(i)+"]", "an item that is not in the array yet", item.String())...)
		}
		itemRule := r.Items
		if i < len(r.PrefixItems) {
			itemRule = r.PrefixItems[i]
		}
		if itemRule != nil && len(found) < MaxViolations {
			found = append(found, c.check(itemRule, item, path+"["+strconv.Itoa(i)+"]")...)
		}
	}
	return found
}

func (c *checker) checkObject(r *rule, v *value, path string) []facade.Violation {
	var found []facade.Violation
	for _, name := range r.Required {
		if v.fields[name] != nil {
			continue
		}
		expected := "any value"
		if property := r.Properties[name]; property != nil {
			expected = property.expected()
		}
		found = append(found, violation(member(path, name), expected, "nothing (the property is required)")...)
	}
	for _, name := range v.names {
		if len(found) >= MaxViolations {
			break
		}
		found = append(found, c.checkProperty(r, name, v.fields[name], member(path, name))...)
	}
	return found
}

func (c *checker) checkProperty(r *rule, name string, field *value, path string) (found []facade.Violation) {
	rules := c.describing(r, name)
	var patterns []string
	for _, names := range r.namePatterns {
		if slices.Contains(c.timedOut, names) {
			return violation(path, "a name that /"+names.source+"/ can be tried on", "one for which it ran out of time")
		}
		patterns = append(patterns, "/"+names.source+"/")
	}
	switch {
	case rules != nil || r.Additional == nil:
	case !r.Additional.never:
		rules = []*rule{r.Additional}
	case patterns != nil:
		return violation(path, "no such property, as its name does not match "+strings.Join(patterns, " or "), field.String())
	default:
		return violation(path, "no such property", field.String())
	}
	for _, property := range rules {
		found = append(found, c.check(property, field, path)...)
	}
	return found
}

// member extends a path as JavaScript would write it.
func member(path, name string) string {
	name = shorten(name)
	odd := func(r rune) bool { return r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if name == "" || unicode.IsDigit(rune(name[0])) || strings.ContainsFunc(name, odd) {
		return path + "[" + strconv.Quote(name) + "]"
	}
	return path + "." + name
}
