// Package validate checks a JSON value against the schema of a TypeScript type.
//
// It covers the keywords that such schemas use, with JavaScript's meanings: lengths count UTF-16
// units, and a pattern is an unanchored JavaScript regular expression. Constraints beside $ref,
// const, enum or anyOf are skipped, format is not checked, and default is not applied.
//
// It also takes the usual keywords of schemas that are written by hand. See AsStandard for their text.
package validate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
)

// matchTimeout ends a pattern that backtracks without end.
const matchTimeout = time.Second

// A Schema is a compiled JSON Schema. It is safe across goroutines.
type Schema struct{ root *rule }

// A rule is one schema object.
type rule struct {
	// Standard is set at the root of a schema whose text is read by code points.
	Standard json.RawMessage `json:"$schema"`

	Ref   string            `json:"$ref"`
	Defs  map[string]*rule  `json:"$defs"`
	Const json.RawMessage   `json:"const"`
	Enum  []json.RawMessage `json:"enum"`
	AnyOf []*rule           `json:"anyOf"`
	AllOf []*rule           `json:"allOf"`
	Type  string            `json:"type"`

	Minimum          *float64 `json:"minimum"`
	Maximum          *float64 `json:"maximum"`
	ExclusiveMinimum *float64 `json:"exclusiveMinimum"`
	ExclusiveMaximum *float64 `json:"exclusiveMaximum"`

	MinLength *float64 `json:"minLength"`
	MaxLength *float64 `json:"maxLength"`
	Pattern   string   `json:"pattern"`

	PrefixItems []*rule  `json:"prefixItems"`
	Items       *rule    `json:"items"`
	MinItems    *float64 `json:"minItems"`
	MaxItems    *float64 `json:"maxItems"`
	UniqueItems bool     `json:"uniqueItems"`

	Properties        map[string]*rule `json:"properties"`
	Required          []string         `json:"required"`
	PatternProperties map[string]*rule `json:"patternProperties"`
	Additional        *rule            `json:"additionalProperties"`

	// never is the schema false.
	never    bool
	linked   bool
	target   *rule
	literals []*value
	// expression is Pattern, and namePatterns are the keys of PatternProperties.
	expression   *expression
	namePatterns []*expression
	byCodePoint  bool
}

func (r *rule) UnmarshalJSON(data []byte) error {
	if r.never = bytes.Equal(data, []byte("false")); r.never || bytes.Equal(data, []byte("true")) {
		return nil
	}
	// The rest are forms that only schemas written by hand have.
	type fields rule
	written := struct {
		*fields
		Type            any              `json:"type"`
		Nullable        bool             `json:"nullable"`
		OneOf           []*rule          `json:"oneOf"`
		Definitions     map[string]*rule `json:"definitions"`
		Items           itemRules        `json:"items"`
		AdditionalItems *rule            `json:"additionalItems"`
	}{fields: (*fields)(r)}
	if err := json.Unmarshal(data, &written); err != nil {
		return err
	}
	r.Items = written.Items.all
	if written.Items.places != nil {
		r.PrefixItems, r.Items = written.Items.places, written.AdditionalItems
	}
	if r.Defs == nil {
		r.Defs = written.Definitions
	}
	types, isList := written.Type.([]any)
	if !isList && written.Type != nil {
		types = []any{written.Type}
	} else if written.Type == nil && r.Properties != nil {
		types = []any{"object"}
	}
	if written.Nullable && types != nil {
		types = append(types, "null")
	}
	var branches []*rule
	for _, name := range types {
		branch := *r
		if branch.Type, _ = name.(string); !slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, branch.Type) {
			return fmt.Errorf("%v is not a type", name)
		}
		branches = append(branches, &branch)
	}
	switch {
	case len(branches) == 1 && r.Properties != nil:
		r.Type, r.AnyOf = branches[0].Type, nil // Branches beside properties mostly add conditions, and the properties say more.
	case written.OneOf != nil:
		r.AnyOf = written.OneOf
	case len(branches) == 1:
		r.Type = branches[0].Type
	case r.AnyOf == nil:
		r.AnyOf = branches
	}
	return nil
}

// itemRules is the keyword items: one rule for all, or in older drafts a list for the places of a tuple.
type itemRules struct {
	all    *rule
	places []*rule
}

func (i *itemRules) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, &i.places)
	}
	return json.Unmarshal(data, &i.all)
}

// Compile reads a schema. It refuses a reference that leads nowhere and a pattern that is not valid.
func Compile(schema json.RawMessage) (*Schema, error) {
	root := &rule{}
	if err := json.Unmarshal(schema, root); err != nil {
		return nil, err
	}
	if err := root.link(root); err != nil {
		return nil, err
	}
	return &Schema{root: root}, nil
}

func (r *rule) link(root *rule) error {
	if r == nil {
		return errors.New("null is not a schema")
	} else if r.linked {
		return nil
	}
	r.linked = true
	if r.Ref != "" {
		name := strings.TrimPrefix(strings.TrimPrefix(r.Ref, "#/$defs/"), "#/definitions/")
		if unescaped, err := url.PathUnescape(name); err == nil {
			name = unescaped
		}
		if r.target = root.Defs[strings.NewReplacer("~1", "/", "~0", "~").Replace(name)]; r.target == nil {
			return fmt.Errorf("the reference %s leads nowhere", r.Ref)
		}
	}
	if r.Const != nil {
		r.Enum = []json.RawMessage{r.Const}
	}
	for _, text := range r.Enum {
		literal, err := parse(text)
		if err != nil {
			return err
		}
		r.literals = append(r.literals, literal)
	}
	r.byCodePoint = root.Standard != nil
	if err := r.compileExpressions(); err != nil {
		return err
	}
	children := slices.Concat(r.AnyOf, r.AllOf, r.PrefixItems, inOrder(r.Defs), inOrder(r.Properties), inOrder(r.PatternProperties))
	for _, child := range []*rule{r.Items, r.Additional} {
		if child != nil {
			children = append(children, child)
		}
	}
	for _, child := range children {
		if err := child.link(root); err != nil {
			return err
		}
	}
	return nil
}

func (r *rule) compileExpressions() (err error) {
	if r.Pattern != "" {
		if r.expression, err = compileExpression(r.Pattern, r.byCodePoint); err != nil {
			return err
		}
	}
	for _, source := range slices.Sorted(maps.Keys(r.PatternProperties)) {
		names, err := compileExpression(source, r.byCodePoint)
		if err != nil {
			return err
		}
		r.namePatterns = append(r.namePatterns, names)
	}
	return nil
}

func inOrder(rules map[string]*rule) []*rule {
	var list []*rule
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		list = append(list, rules[name])
	}
	return list
}

// alternatives returns the plain rules that r stands for, through references and unions.
func (r *rule) alternatives() []*rule {
	var plain []*rule
	seen := map[*rule]bool{}
	var visit func(*rule)
	visit = func(r *rule) {
		if seen[r] {
			return
		}
		seen[r] = true
		switch {
		case r.target != nil:
			visit(r.target)
		case r.AnyOf != nil && r.literals == nil:
			for _, branch := range r.AnyOf {
				visit(branch)
			}
		default:
			plain = append(plain, r)
		}
	}
	visit(r)
	return plain
}

// expected says in a few words what r accepts.
func (r *rule) expected() string {
	var names []string
	add := func(name string) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, plain := range r.alternatives() {
		switch {
		case plain.never:
		case plain.literals != nil:
			for _, literal := range plain.literals {
				add(literal.literal())
			}
		case plain.Type == "":
			add("any value")
		default:
			add(plain.Type)
		}
	}
	if len(names) == 0 {
		return "no value"
	}
	return strings.Join(names, " | ")
}
