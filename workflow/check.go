package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/compile"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/textfile"
)

// MaxScriptBytes is the size of the largest script.
const MaxScriptBytes = 1 << 20

// checkDeadline is needed because TypeScript's narrowing is quadratic in a function's length.
const checkDeadline = 20 * time.Second

const simplify = "split the script into functions, and simplify its types"

// CheckOptions say how to check a script. The zero value works.
type CheckOptions struct {
	// Name is the file's name in messages. Empty means "script.ts".
	Name string
	// ResolveModel says why a model that the script names cannot be used. Nil accepts all.
	ResolveModel func(name string) error
	// Load returns the file name and the source of a workflow that the script runs. Nil finds none.
	Load func(name string) (file, source string, err error)
	// Snippet allows only args, run, log, files, git, world, channel and future.
	Snippet bool
	// Child is as in Options. Nil checks in this process, with no limit on memory, and a deadline
	// that the checker heeds only between statements.
	Child []string
}

// Check type-checks, analyzes and transpiles a script, which may have a header, and any common
// encoding and line ends.
//
// With diagnostics, the program cannot run, and holds as much of the plan as could be told. An
// error means that source is no script at all, that its header is broken, that a workflow
// which it runs cannot be used, or that the check passed a limit.
func Check(ctx context.Context, source string, opts CheckOptions) (*facade.Program, []facade.Diagnostic, error) {
	program, diagnostics, err := checkAlone(ctx, source, opts)
	if err == nil && len(diagnostics) == 0 {
		err = link(ctx, program, opts)
	}
	return program, diagnostics, err
}

func checkAlone(ctx context.Context, source string, opts CheckOptions) (*facade.Program, []facade.Diagnostic, error) {
	if opts.Name == "" {
		opts.Name = "script.ts"
	}
	source, err := textfile.ReadFrom(strings.NewReader(source), MaxScriptBytes)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", opts.Name, err)
	}
	header, body, err := saved.Parse(source)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", opts.Name, err)
	}
	if strings.TrimSpace(body) == "" {
		return nil, nil, fmt.Errorf(
			`%s: the script is empty; write at least one statement, such as: return await files.glob("*")`, opts.Name)
	}
	stages := compile.Options{
		Name:         opts.Name,
		HeaderLines:  header.Lines,
		ResolveModel: opts.ResolveModel,
		Snippet:      opts.Snippet,
	}
	program, diagnostics, err := compileIn(ctx, opts.Child, source, stages)
	if err != nil {
		return nil, nil, err
	}
	if len(diagnostics) > 0 && !opts.Snippet {
		if at := saved.MisplacedMeta(source); at >= 0 {
			return program, []facade.Diagnostic{misplacedMeta(source, at)}, nil
		}
	}
	// A schema is part of its ask's key, so its bytes must be those that come back from storage.
	for i := range program.Plan.Sites {
		if site := &program.Plan.Sites[i]; site.Schema != nil && err == nil {
			site.Schema, err = json.Marshal(site.Schema)
		}
	}
	return program, diagnostics, err
}

// misplacedMeta takes the place of all the faults of a script that was meant for Claude Code's dialect, and was
// checked as TypeScript. at is the offset of its export.
func misplacedMeta(source string, at int) facade.Diagnostic {
	start := strings.LastIndexByte(source[:at], '\n') + 1
	line, _, _ := strings.Cut(source[start:], "\n")
	return facade.Diagnostic{
		Code:    compile.CodeMeta,
		Line:    strings.Count(source[:at], "\n") + 1,
		Column:  at - start + 1,
		Length:  len("export"),
		Message: "meta must be a literal const, and the script's first statement.",
		Hint:    compile.MetaHint + "; a TypeScript script has no meta, and exports nothing",
		Source:  textfile.Clip(line, 240),
	}
}

func compileIn(
	ctx context.Context, child []string, source string, opts compile.Options,
) (*facade.Program, []facade.Diagnostic, error) {
	if len(child) > 0 {
		return compileInChild(ctx, child, source, opts)
	}
	limited, cancel := context.WithTimeout(ctx, checkDeadline)
	defer cancel()
	program, diagnostics, err := compile.Compile(limited, source, opts)
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		err = fmt.Errorf("%s: the check took more than %s; %s", opts.Name, checkDeadline, simplify)
	}
	return program, diagnostics, err
}
