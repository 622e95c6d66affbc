package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/workspace"
)

// maxOutputBytes bounds what one call of a tool adds to the conversation.
const maxOutputBytes = 48 << 10

// A tool is something that the model can call.
type tool struct {
	// Tool is what the model is sent: the name, the description and the schema.
	llm.Tool
	// params is nil for a tool that checks its arguments itself.
	params []param
	// redo says that running a call twice does no harm, so that a resume may repeat one.
	redo bool
	// parallel says that calls may run side by side.
	parallel bool
	// webSearch counts each call against the ask's limit on searches.
	webSearch bool
	// run serves one call. Its text and its error are both for the model.
	run func(context.Context, invocation) (string, error)
	// preview, if set, says what a call would do now, better than its arguments do. It changes nothing.
	preview func(invocation) ([]facade.Detail, error)
	// mend, if set, corrects a mistake in the JSON of the arguments that only this tool can recognise.
	mend func(arguments string) string
}

// An invocation is one call of a tool: its arguments, and the places where it leaves its traces.
type invocation struct {
	// values holds the checked arguments by name. One that was left out is missing.
	values map[string]any
	// raw is the JSON object that they came from.
	raw json.RawMessage
	// id tells the call from the ask's others, and stays the same after a resume.
	id string
	// seen holds, by path, the digests of files as the model will know them once it has read the
	// results of the calls before this one.
	seen map[string]string
	// known holds them as it knew them when it made the call.
	known map[string]string
	// touched is where the tool notes the files that it read or wrote.
	touched *facade.Footprint
	// result is where it puts what its answer has besides text, such as images.
	result *facade.Turn
}

// A workbench is what the tools work on.
type workbench struct {
	// Workspace gives the files and runs the commands.
	*workspace.Workspace
	// readable is the view of the tools that read, which may reach further.
	readable *workspace.Workspace
	// clean blanks secrets. Tools use it before they cut text, since half a key would not be found.
	clean func(string) string
	// drafts notes the files that are being written.
	drafts atomicfile.Drafts
	// surroundings say where the temporary folder is.
	surroundings Surroundings
	// outputs saves those that are cut.
	outputs outputs
}

func (w workbench) readers() []tool {
	return []tool{w.readTool(), w.globTool(), w.grepTool()}
}

// newTool makes a tool whose arguments are the fields of the struct In, as SchemaOf describes. They
// may be strings, ints, bools and lists. One that a call leaves out is zero.
func newTool[In any](name, description string, run func(context.Context, In, invocation) (string, error)) tool {
	derived := signatureOf[In]()
	return tool{
		Tool:   llm.Tool{Name: name, Description: description, Parameters: derived.schema},
		params: derived.params,
		run: func(ctx context.Context, call invocation) (string, error) {
			in, err := inputOf[In](name, call)
			if err != nil {
				return "", err
			}
			return run(ctx, in, call)
		},
	}
}

// inputOf returns the arguments of a call of the tool with that name.
func inputOf[In any](name string, call invocation) (in In, err error) {
	if err := json.Unmarshal([]byte(plainjson.Text(call.values)), &in); err != nil {
		return in, fmt.Errorf("%s was not run, because its arguments do not fit its schema: %w", name, err)
	}
	return in, nil
}

// readOnly marks a tool that changes nothing, whose calls may be repeated and run side by side.
func readOnly(t tool) tool {
	t.redo = true
	t.parallel = true
	return t
}

func findTool(tools []tool, name string) (tool, error) {
	var names []string
	for _, t := range tools {
		if t.Name == name {
			return t, nil
		}
		names = append(names, t.Name)
	}
	return tool{}, fmt.Errorf("there is no tool %.80q; the tools for the workspace are %s",
		name, cmp.Or(strings.Join(names, ", "), "none"))
}
