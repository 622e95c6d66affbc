package typecheck

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"
	"github.com/microsoft/typescript-go/shim/checker"

	"github.com/glmflow/glmflow/internal/plainjson"
)

const (
	maxUnionMembers = 100
	// Named types are written out at each use, so a few lines can describe a vast schema.
	maxSchemaBytes = 256 << 10
	maxSchemaDepth = 100
	// maxScriptSchemaBytes bounds the sum over a script's asks, because the plan holds each one.
	maxScriptSchemaBytes = 16 << 20
)

// schemaCache holds what the schemas of one script share.
type schemaCache struct {
	built map[*checker.Type]builtSchema
	bytes int
	// plain holds the types that CheckJSON has passed.
	plain map[*checker.Type]bool
	// literals holds where each literal type is first written.
	literals map[string]int
}

type builtSchema struct {
	text    json.RawMessage
	refusal *Refusal
}

// Schema returns the JSON Schema of t, or says why it has none.
func (s *Script) Schema(t *checker.Type) (json.RawMessage, *Refusal) {
	cache := &s.schemas
	built, ok := cache.built[t]
	if !ok && cache.bytes <= maxScriptSchemaBytes {
		b := schemaBuilder{Script: s, open: map[*checker.Type]bool{}, names: map[*checker.Type]string{}, taken: map[string]bool{}}
		built = b.root(t)
		if cache.built == nil {
			cache.built = map[*checker.Type]builtSchema{}
		}
		cache.built[t] = built
		if built.refusal != nil {
			cache.bytes += b.bytes // so that many vast types cannot each take the whole time
		}
	}
	if cache.bytes += len(built.text); built.refusal == nil && cache.bytes > maxScriptSchemaBytes {
		return nil, &Refusal{Path: "$", Reason: fmt.Sprintf("takes the script's schemas past %d MiB in all", maxScriptSchemaBytes>>20),
			Hint: "use smaller result types, or make the asks that share a type from one function"}
	}
	return built.text, built.refusal
}

// A schemaBuilder writes one schema. After a refusal its methods return at once.
type schemaBuilder struct {
	*Script
	// open holds the types being written. One that is met again is recursive, and gets a name.
	open    map[*checker.Type]bool
	names   map[*checker.Type]string
	taken   map[string]bool
	defs    object
	refusal *Refusal
	// bytes is a lower bound on the length of the schema so far.
	bytes int
}

func (b *schemaBuilder) root(t *checker.Type) builtSchema {
	schema := b.schema(t, "$")
	if len(b.defs) > 0 {
		schema = append(schema, member{"$defs", b.defs.String()})
	}
	text := b.documented(schema, declaredAs(t)).String()
	b.grow(len(text) - b.bytes)
	if b.refusal != nil {
		return builtSchema{refusal: b.refusal}
	}
	return builtSchema{text: json.RawMessage(text)}
}

// declaredAs returns the alias or else the symbol that names t, or nil.
func declaredAs(t *checker.Type) *ast.Symbol {
	if alias := t.Alias().Symbol(); alias != nil {
		return alias
	}
	return t.Symbol()
}

func (b *schemaBuilder) fail(path, reason, hint string) object {
	if b.refusal == nil {
		b.refusal = &Refusal{Path: path, Reason: reason, Hint: hint}
	}
	return nil
}

func (b *schemaBuilder) grow(bytes int) {
	if b.bytes += bytes; b.bytes > maxSchemaBytes {
		b.fail("$", fmt.Sprintf("needs a schema of more than %d KiB", maxSchemaBytes>>10),
			"a named type is written out at each use: ask for less at once, or use an array or a Record where a type repeats")
	}
}

func (b *schemaBuilder) schema(t *checker.Type, path string) object {
	if b.grow(len("{}")); b.refusal != nil {
		return nil
	}
	t = unbrand(t)
	if value, ok := b.literal(t); ok {
		b.grow(len(value))
		return object{{"const", value}}
	}
	switch flags := t.Flags(); {
	case flags&checker.TypeFlagsUnknown != 0, b.IsBroken(t):
		return object{}
	case flags&checker.TypeFlagsNull != 0:
		return ofType("null")
	case flags&checker.TypeFlagsString != 0:
		return ofType("string")
	case flags&checker.TypeFlagsNumber != 0:
		return ofType("number")
	case flags&checker.TypeFlagsBoolean != 0:
		return ofType("boolean")
	case flags&(checker.TypeFlagsUnion|checker.TypeFlagsIntersection|checker.TypeFlagsObject) != 0:
		return b.composite(t, path)
	case flags&checker.TypeFlagsNever != 0:
		return b.fail(path, "is never", "no value has this type: remove it, or correct the types that contradict each other")
	case flags&checker.TypeFlagsInstantiableNonPrimitive != 0:
		return b.fail(path, "depends on a type parameter",
			"a schema is made once for each ask: write the ask where its type is known, and pass it in, as in retry(() => role.ask<Verdict>(text))")
	case flags&checker.TypeFlagsStringLike != 0:
		return b.fail(path, "is a template literal type", "use string, with a /** @pattern ... */ comment on the line above the property")
	}
	if b.refusal = b.refuse(t, path); b.refusal != nil {
		return nil
	}
	return b.fail(path, "is of type "+b.Checker.TypeToString(t), "list its properties, or use Record<string, unknown>")
}

// literal returns the JSON text of a string, number or boolean literal type.
func (s *Script) literal(t *checker.Type) (string, bool) {
	if t.Flags()&(checker.TypeFlagsStringLiteral|checker.TypeFlagsNumberLiteral|checker.TypeFlagsBooleanLiteral) == 0 {
		return "", false
	}
	value := t.AsLiteralType().Value()
	if text, ok := value.(string); ok {
		return plainjson.Text(text), true
	}
	text := fmt.Sprint(value)
	return text, json.Valid([]byte(text)) // 1e999 is a literal, and infinite
}

func (b *schemaBuilder) composite(t *checker.Type, path string) object {
	if b.open[t] || b.names[t] != "" {
		return b.reference(t)
	}
	if len(b.open) == maxSchemaDepth {
		return b.fail(Shorten(path, maxQuoted), fmt.Sprintf("is nested more than %d types deep", maxSchemaDepth),
			"flatten the type; a generic type that refers to itself must pass its own parameters on unchanged")
	}
	if b.refusal = b.refuse(t, path); b.refusal != nil {
		return nil
	}

	b.open[t] = true
	var schema object
	switch {
	case t.IsUnion() && len(t.Types()) > maxUnionMembers:
		b.fail(path, fmt.Sprintf("is a union of %d members, and the limit is %d", len(t.Types()), maxUnionMembers),
			"use string, and list the choices in the instructions")
	case t.IsUnion():
		schema = b.union(t.Types(), path)
	case b.Checker.IsArrayType(t):
		schema = ofType("array").with("items", b.schema(b.Checker.GetTypeArguments(t)[0], path+"[]").String())
	case t.IsTupleType():
		schema = b.tuple(t, path)
	default:
		schema = b.object(t, path)
	}
	delete(b.open, t)

	if name := b.names[t]; name != "" {
		b.defs = append(b.defs, member{name, schema.String()})
		return b.reference(t)
	}
	return schema
}

func (b *schemaBuilder) reference(t *checker.Type) object {
	if b.names[t] == "" {
		base := "Schema"
		if symbol := declaredAs(t); symbol != nil {
			base = strings.Replace(symbol.Name, internalName, "__", 1)
		}
		name := base
		for n := 2; b.taken[name]; n++ {
			name = base + strconv.Itoa(n)
		}
		b.names[t], b.taken[name] = name, true
	}
	return object{{"$ref", plainjson.Text("#/$defs/" + b.names[t])}}
}

func (b *schemaBuilder) union(members []*checker.Type, path string) object {
	members = b.inWrittenOrder(members)
	var values []string
	for _, t := range members {
		if value, ok := b.literal(t); ok {
			values = append(values, value)
		} else if t.Flags()&checker.TypeFlagsNull != 0 {
			values = append(values, "null")
		}
	}
	if len(values) == len(members) {
		enum := list(values)
		b.grow(len(enum))
		return object{{"enum", enum}}
	}
	values = values[:0]
	for _, t := range members {
		values = append(values, b.schema(t, path).String())
	}
	return object{{"anyOf", list(values)}}
}

// optional writes the type of something that may be left out, which is all that undefined means there.
func (b *schemaBuilder) optional(t *checker.Type, path string) object {
	members := slices.DeleteFunc(slices.Clone(t.Distributed()), func(t *checker.Type) bool { return t.Flags()&absent != 0 })
	switch len(members) {
	case 0, len(t.Distributed()):
		return b.schema(t, path)
	case 1:
		return b.schema(members[0], path)
	}
	return b.union(members, path)
}

func (b *schemaBuilder) tuple(t *checker.Type, path string) object {
	var prefix []string
	var rest string
	required := 0
	elements := b.Checker.GetTypeArguments(t)
	for i, flags := range t.TargetTupleType().ElementFlags() {
		path := fmt.Sprintf("%s[%d]", path, i)
		switch {
		case flags&checker.ElementFlagsRest != 0:
			rest = b.schema(elements[i], path).String()
		case flags&checker.ElementFlagsOptional != 0:
			prefix = append(prefix, b.optional(elements[i], path).String())
		default:
			prefix = append(prefix, b.schema(elements[i], path).String())
			required++
		}
	}
	schema := ofType("array")
	if len(prefix) > 0 { // JSON Schema forbids an empty list here
		schema = schema.with("prefixItems", list(prefix))
	}
	schema = schema.with("minItems", strconv.Itoa(required))
	if rest != "" {
		return schema.with("items", rest)
	}
	return schema.with("maxItems", strconv.Itoa(len(prefix)))
}

func (b *schemaBuilder) object(t *checker.Type, path string) object {
	var properties object
	var required []string
	for _, property := range b.properties(t) {
		if b.grow(len(property.Name) + len(`"":`)); b.refusal != nil {
			return nil
		}
		write := b.optional
		if property.Flags&ast.SymbolFlagsOptional == 0 {
			write = b.schema
			required = append(required, plainjson.Text(property.Name))
		}
		schema := write(b.Checker.GetTypeOfSymbol(property), path+"."+property.Name)
		properties = append(properties, member{property.Name, b.documented(schema, property).String()})
	}

	schema := ofType("object")
	if len(properties) > 0 {
		schema = schema.with("properties", properties.String())
	}
	if len(required) > 0 {
		schema = schema.with("required", list(required))
	}
	if value := b.Checker.GetStringIndexType(t); value != nil {
		return schema.with("additionalProperties", b.schema(value, path+"[*]").String())
	}
	return schema.with("additionalProperties", "false")
}

// documented adds what the JSDoc of symbol says to schema.
func (b *schemaBuilder) documented(schema object, symbol *ast.Symbol) object {
	for _, m := range b.keywords(symbol) {
		b.grow(len(m.value))
		schema = schema.with(m.key, m.value)
	}
	return schema
}
