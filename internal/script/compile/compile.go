// Package compile takes a script's source to a Program, or to all that is wrong with it, through
// typecheck, analyze and transpile. It is safe to use from several goroutines.
package compile

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/analyze"
	"github.com/glmflow/glmflow/internal/script/dialect"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/script/transpile"
	"github.com/glmflow/glmflow/internal/script/transpile/position"
	"github.com/glmflow/glmflow/internal/script/typecheck"
)

// Options say how to compile a script. The zero value works.
type Options struct {
	// Name is the file's name in messages.
	Name string
	// HeaderLines is the number of leading lines to treat as blank.
	HeaderLines int
	// ResolveModel says why a model that the script names cannot be used, and how to fix that.
	// Nil accepts every name.
	ResolveModel func(name string) error
	// Snippet leaves out the globals that only make sense in a run that is kept.
	Snippet bool
}

func declarations(snippet bool) string {
	text := facade.Declarations()
	if snippet {
		// A script cannot use a name with this prefix.
		hidden := regexp.MustCompile(`(?m)^(declare (?:function|const) )(agent|model|phase|report|hole|human|artifact|workflow|memory)\b`)
		return hidden.ReplaceAllString(text, "${1}"+typecheck.ReservedPrefix+"_${2}")
	}
	return text
}

// Compile checks and transpiles source, a whole file in UTF-8 with LF line ends.
//
// With diagnostics, the Program has no code, and as much of a plan as could be told. The error
// is ctx's, or a fault of the compiler and not of the script.
func Compile(ctx context.Context, source string, opts Options) (program *facade.Program, diagnostics []facade.Diagnostic, err error) {
	defer func() {
		if r := recover(); r != nil {
			program, diagnostics, err = nil, nil, fmt.Errorf("compile %s: internal fault: %v", opts.Name, r)
		}
	}()
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	hash := sha256.Sum256([]byte(source))
	program = &facade.Program{Name: opts.Name, Source: source, Hash: hex.EncodeToString(hash[:]), Plan: analyze.EmptyPlan()}
	program.BuiltIns = dialect.BuiltIns
	text := withoutHeader(source, opts.HeaderLines)
	index := position.NewIndex(text)

	var analysis analyze.Result
	var faults []typecheck.Fault
	code := text
	if export := saved.ClaudeExport(text); export >= 0 && !opts.Snippet {
		code = text[:export] + strings.Repeat(" ", len("export")) + text[export+len("export"):]
		analysis, faults = planClaude(code, index)
		analysis.AddJavaScriptFindings(code)
	} else {
		var script *typecheck.Script
		if script, faults, err = typecheck.Check(ctx, text, declarations(opts.Snippet)); err != nil {
			return nil, nil, fmt.Errorf("compile %s: %w", opts.Name, err)
		} else if script == nil {
			return program, describe(faults, text, index), nil
		}
		analysis = analyze.Analyze(script, analyze.Options{Locate: index.Locate, ResolveModel: opts.ResolveModel})
	}
	program.Plan, program.Warnings = analysis.Plan, describe(analysis.Warnings, text, index)
	for i := range program.Plan.Sites {
		if site := &program.Plan.Sites[i]; site.Op == facade.OpHole {
			site.ArgumentsEnd += len(source) - len(text)
		}
	}
	if faults = append(faults, analysis.Faults...); len(faults) > 0 {
		return program, describe(faults, text, index), nil
	}

	out, err := transpile.Transpile(transpileInput(opts.Name, code, analysis))
	if err != nil {
		return nil, nil, fmt.Errorf("compile %s: %w", opts.Name, err)
	}
	for _, e := range out.Errors {
		faults = append(faults, typecheck.Fault{
			Span:    typecheck.Span(e.Span),
			Code:    analyze.CodeUnsupported,
			Message: e.Message,
			Hint:    "this is not valid JavaScript inside a function, even under a @ts-ignore comment: rewrite or remove it",
		})
	}
	program.Code, program.SourceMap = out.Code, out.SourceMap
	return program, describe(faults, text, index), nil
}

// withoutHeader empties the first lines of source, and a shebang line in any case.
func withoutHeader(source string, lines int) string {
	if strings.HasPrefix(source, "#!") {
		lines = max(lines, 1)
	}
	rest, blank := source, 0
	for found := true; blank < lines && found; {
		if _, rest, found = strings.Cut(rest, "\n"); found {
			blank++
		}
	}
	return strings.Repeat("\n", blank) + rest
}

func transpileInput(name, text string, analysis analyze.Result) transpile.Input {
	in := transpile.Input{Name: name, Text: text, JavaScript: analysis.Plan.Dialect != "", Arguments: map[string]transpile.Span{}}
	for site, span := range analysis.Arguments {
		in.Arguments[site] = transpile.Span(span)
	}
	for _, span := range analysis.Patterns {
		in.Patterns = append(in.Patterns, transpile.Span(span))
	}
	return in
}
