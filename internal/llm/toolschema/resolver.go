package toolschema

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/plainjson"
)

// maxReferences is how many references one rewriting follows. References can multiply a small
// schema without end.
const maxReferences = 500

// A resolver writes out the references and the unions of one schema.
type resolver struct {
	root     object
	followed int
}

func newResolver(root object) *resolver { return &resolver{root: slices.Clone(root)} }

// resolved puts what a schema refers to in the place of its reference. The schema's own keywords win.
func (r *resolver) resolved(schema object) object {
	schema = slices.Clone(schema)
	for schema.Get("$ref") != nil {
		target := r.target(decoded[string](schema, "$ref"))
		schema.Delete("$ref")
		for _, member := range target {
			if schema.Get(member.Name) == nil {
				schema = append(schema, member)
			}
		}
	}
	return schema
}

// target returns the empty schema for a reference that leads nowhere, or that is one too many.
func (r *resolver) target(reference string) object {
	r.followed++
	pointer, isLocal := strings.CutPrefix(reference, "#")
	if !isLocal || r.followed > maxReferences {
		return nil
	}
	target := r.root
	for _, step := range strings.Split(pointer, "/")[1:] {
		if unescaped, err := url.PathUnescape(step); err == nil {
			step = unescaped
		}
		target = parse(target.Get(strings.NewReplacer("~1", "/", "~0", "~").Replace(step)))
	}
	return target
}

// asObject returns one plain object that takes what the schema takes, and perhaps more. It has the
// properties of all branches, and requires those that each alternative requires.
func (r *resolver) asObject(schema object, depth int) object {
	schema = r.resolved(schema)
	var properties propertySet
	properties.add(schema)
	required := decoded[[]string](schema, "required")
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		var ofBranches []string
		for i, data := range list(schema, keyword) {
			if depth == maxDepth {
				break
			}
			branch := r.asObject(parse(data), depth+1)
			properties.add(branch)
			own := decoded[[]string](branch, "required")
			if i == 0 || keyword == "allOf" {
				ofBranches = append(ofBranches, own...)
			} else {
				ofBranches = slices.DeleteFunc(ofBranches, func(name string) bool { return !slices.Contains(own, name) })
			}
		}
		for _, name := range ofBranches {
			if !slices.Contains(required, name) {
				required = append(required, name)
			}
		}
	}
	schema.Delete("allOf", "anyOf", "oneOf")
	schema.Set("type", "object")
	schema.Set("properties", properties.merged())
	if required != nil {
		schema.Set("required", required)
	}
	return schema
}

// A propertySet gathers the properties of several schemas, in the order in which they first appear.
type propertySet struct {
	names   []string
	schemas map[string][]json.RawMessage
}

func (s *propertySet) add(schema object) {
	if s.schemas == nil {
		s.schemas = map[string][]json.RawMessage{}
	}
	for _, property := range parse(schema.Get("properties")) {
		if s.schemas[property.Name] == nil {
			s.names = append(s.names, property.Name)
		}
		s.schemas[property.Name] = append(s.schemas[property.Name], property.Value)
	}
}

func (s *propertySet) merged() object {
	var properties object
	for _, name := range s.names {
		union := plainjson.Text(unionOf(s.schemas[name]))
		properties = append(properties, plainjson.Member{Name: name, Value: json.RawMessage(union)})
	}
	return properties
}
