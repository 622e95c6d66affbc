// Package transpile turns a script that passed the check into JavaScript that goja can run.
//
// It edits the text without moving lines, has esbuild strip the types and lower what goja lacks,
// and takes the edits out of the source map again. The code is all ASCII, because goja counts
// columns in bytes and source maps count them in UTF-16 units.
package transpile

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/pattern"
)

// A Span is a range of bytes in the script's text.
type Span struct{ Start, End int }

// Input is a script, and the places in it that need rewriting.
type Input struct {
	// Name is the file's name in the source map.
	Name string
	Text string
	// JavaScript says that it has no types.
	JavaScript bool
	// Arguments gives, by site, the text between the parentheses of its call.
	Arguments map[string]Span
	// Patterns are the regular expression literals.
	Patterns []Span
}

// A SyntaxError is code that JavaScript forbids and TypeScript let pass, or was told to ignore.
type SyntaxError struct {
	Span
	Message string
}

// Output is the code with its source map, or else the errors that prevent them.
type Output struct {
	Code, SourceMap string
	Errors          []SyntaxError
}

// Transpile returns a script that calls facade.MainHook once, with the input as an async function.
func Transpile(in Input) (Output, error) {
	edited := applyEdits(in.Text, edits(in))
	opts := api.TransformOptions{
		Loader: api.LoaderTS,
		Target: api.ES2022,
		Supported: map[string]bool{
			"async-generator": false,
			"for-await":       false,
			"dynamic-import":  false,
			// goja corrupts its stack when a?.f(...args) stops short, and every site has a spread.
			"optional-chain": false,
		},
		Charset: api.CharsetASCII,
		// This also drops every comment, and comments are never escaped.
		MinifyWhitespace: true,
		LegalComments:    api.LegalCommentsNone,
		Sourcemap:        api.SourceMapExternal,
		SourcesContent:   api.SourcesContentExclude,
		LogLevel:         api.LogLevelSilent,
	}
	if in.JavaScript {
		opts.Loader = api.LoaderJS
	}
	result := api.Transform(edited.text, opts)
	if !isASCII(string(result.Code)) {
		// A tag sees its template's raw text, so that can be escaped only as a plain string.
		opts.Supported["template-literal"] = false
		result = api.Transform(edited.text, opts)
	}

	var out Output
	for _, message := range result.Errors {
		if message.Location == nil {
			return Output{}, errors.New("transpile: " + message.Text)
		}
		start := edited.lineStarts[message.Location.Line-1] + message.Location.Column
		span := Span{edited.origin(start), edited.origin(start + message.Location.Length)}
		out.Errors = append(out.Errors, SyntaxError{span, message.Text})
	}
	if len(out.Errors) > 0 {
		return out, nil
	}
	return edited.remap(string(result.Code), result.Map, in.Name)
}

func edits(in Input) []edit {
	var edits []edit
	for site, span := range in.Arguments {
		open := "..." + facade.SiteHook + "(" + quote(site) + ","
		if span.Start == span.End {
			edits = append(edits, edit{span, open + ")"})
		} else {
			edits = append(edits, edit{Span{span.Start, span.Start}, open}, edit{Span{span.End, span.End}, ")"})
		}
	}
	for _, span := range in.Patterns {
		// esbuild leaves a literal as it is, and escapes in it would show in its source property.
		// Only the constructor can hand a pattern to another matcher than goja's.
		// It comes from a literal because the script may have its own RegExp.
		source, flags := pattern.SplitLiteral(in.Text[span.Start:span.End])
		if !isASCII(source) || pattern.IsBeyondGoja(source, flags) {
			edits = append(edits, edit{span, "/(?:)/.constructor(" + quote(source) + "," + quote(flags) + ")"})
		}
	}
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) })

	end := len(in.Text)
	return slices.Concat(
		[]edit{{Span{0, 0}, facade.MainHook + `(async function () {"use strict";`}},
		edits,
		[]edit{{Span{end, end}, "\n});"}},
	)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
