package typecheck

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/microsoft/typescript-go/shim/ast"
	"github.com/microsoft/typescript-go/shim/scanner"

	"github.com/glmflow/glmflow/internal/plainjson"
)

// keywords returns the description and constraints that the JSDoc of symbol gives.
func (s *Script) keywords(symbol *ast.Symbol) object {
	description, tags := s.jsdoc(symbol, maxSchemaDepth)
	var keywords object
	if description != "" {
		keywords = keywords.with("description", plainjson.Text(description))
	}
	for _, tag := range tags {
		name := tag.TagName().Text()
		if value, ok := tagValue(name, strings.TrimSpace(scanner.GetTextOfJSDocComment(tag.CommentList()))); ok {
			keywords = keywords.with(name, value)
		}
	}
	return keywords
}

// jsdoc returns the text and tags on the declarations of symbol. A property that has no text, or
// no tags, takes them from the one that it overrides, up to depth interfaces away.
func (s *Script) jsdoc(symbol *ast.Symbol, depth int) (description string, tags []*ast.Node) {
	if symbol == nil || depth == 0 {
		return "", nil
	}
	var texts []string
	for _, declaration := range symbol.Declarations {
		docs := declaration.JSDoc(nil)
		if len(docs) == 0 {
			continue
		}
		doc := docs[len(docs)-1].AsJSDoc()
		if text := strings.TrimSpace(scanner.GetTextOfJSDocComment(doc.Comment)); text != "" && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
		if doc.Tags != nil {
			tags = append(tags, doc.Tags.Nodes...)
		}
	}
	description = strings.Join(texts, "\n")
	if description == "" || len(tags) == 0 {
		baseDescription, baseTags := s.jsdoc(s.overridden(symbol), depth-1)
		if description == "" {
			description = baseDescription
		}
		if len(tags) == 0 {
			tags = baseTags
		}
	}
	return description, tags
}

// overridden returns the property of a base interface that symbol declares again, or nil.
func (s *Script) overridden(symbol *ast.Symbol) *ast.Symbol {
	if len(symbol.Declarations) == 0 {
		return nil
	}
	owner := symbol.Declarations[0].Parent
	if owner.Kind != ast.KindInterfaceDeclaration || owner.AsInterfaceDeclaration().HeritageClauses == nil {
		return nil
	}
	for _, base := range s.Checker.GetBaseTypes(s.Checker.GetTypeAtLocation(owner)) {
		if property := s.Checker.GetPropertyOfType(base, symbol.Name); property != nil {
			return property
		}
	}
	return nil
}

// tagValue returns the JSON value of the keyword that a tag stands for, if it stands for one.
func tagValue(name, text string) (string, bool) {
	switch name {
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems":
		number, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return "", false
		}
		value, err := json.Marshal(number) // fails for NaN and infinities
		return string(value), err == nil
	case "pattern", "format":
		return plainjson.Text(text), text != ""
	case "default":
		var value bytes.Buffer
		if json.Compact(&value, []byte(text)) == nil {
			return value.String(), true
		}
		return plainjson.Text(text), true
	}
	return "", false
}
