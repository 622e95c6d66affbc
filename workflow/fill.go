package workflow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/textfile"
)

// ErrUnstableFill is why a body that reaches outside its hole is refused.
var ErrUnstableFill = errors.New(
	"the body changes the script around the hole; write only statements, with balanced braces")

// FillHole checks program with body, which is statements, as the body of the hole whose site is
// hole. It returns like Check, with places in the filled script. Give the result to
// journal.Journal.Fill.
func FillHole(
	ctx context.Context, program *facade.Program, hole, body string, opts CheckOptions,
) (*facade.Program, []facade.Diagnostic, error) {
	site := program.Site(hole)
	if site == nil || site.Op != facade.OpHole || site.Filled {
		return nil, nil, fmt.Errorf("%s has no open hole %q", program.Name, hole)
	}
	body, err := textfile.ReadFrom(strings.NewReader(body), MaxScriptBytes)
	if err != nil {
		return nil, nil, fmt.Errorf("the body: %w", err)
	}
	head := program.Source[:site.ArgumentsEnd] + ", async () => {\n" + strings.TrimRight(body, "\n") + "\n}"
	opts.Name = program.Name
	opts.Load = loaderOf(program, opts.Load)
	filled, diagnostics, err := Check(ctx, head+program.Source[site.ArgumentsEnd:], opts)
	if err != nil || len(diagnostics) > 0 {
		return filled, diagnostics, err
	}
	// The run so far must replay in the filled script.
	filled.BuiltIns, filled.Plugin, filled.Plugins = program.BuiltIns, program.Plugin, program.Plugins
	for _, reached := range program.Reached {
		if err := linkReached(ctx, filled, reached, opts); err != nil {
			return nil, nil, err
		}
	}
	if now := filled.Site(hole); now == nil || !now.Filled || now.ArgumentsEnd != len(head) {
		return nil, nil, ErrUnstableFill
	}
	schemas := map[string][]byte{}
	for _, site := range filled.Plan.Sites {
		schemas[site.ID] = site.Schema
	}
	for _, old := range program.Plan.Sites {
		if !bytes.Equal(old.Schema, schemas[old.ID]) {
			return nil, nil, ErrUnstableFill
		}
	}
	return filled, nil, nil
}

// loaderOf returns a CheckOptions.Load that gives the workflows of program as they were when it was
// checked, since their files may have changed. It leaves any others to load, which may be nil.
func loaderOf(program *facade.Program, load loader) loader {
	return func(name string) (file, source string, err error) {
		if child := program.Children[name]; child != nil {
			return child.Name, child.Source, nil
		}
		if reason, ok := program.Unusable[name]; ok {
			return "", "", errors.New(reason)
		}
		if load == nil {
			return "", "", errors.New("there are no saved workflows here")
		}
		return load(name)
	}
}

type loader = func(name string) (file, source string, err error)
