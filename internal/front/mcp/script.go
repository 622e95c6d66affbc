package mcp

import (
	"cmp"
	"strings"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/author"
	"github.com/glmflow/glmflow/internal/app/refusal"
)

// loadScript returns the script that a call holds as text, or else that in the file which it names.
// names is what the tool calls those two inputs, for the refusal of a call with both or neither.
func loadScript(a *app.App, names string, text, path *string) (app.Script, error) {
	if err := exactlyOne(names, text != nil, path != nil); err != nil {
		return app.Script{}, err
	}
	if path != nil {
		return a.LoadInside(*path)
	}
	if strings.HasPrefix(strings.TrimSpace(*text), "```") {
		return app.Script{}, refusal.New(refusal.InvalidInput, "the script is in a Markdown fence; send only the code")
	}
	return app.Script{Name: "script.ts", Text: *text}, nil
}

// refuseWithDraft is the refusal of a script that came as text and has faults. It saves the script
// to a file, so that the model can edit that instead of sending it all again. name may be empty.
func refuseWithDraft(a *app.App, name string, faults *app.ScriptError) *refusalReply {
	reply := refusalOf(faults)
	if phases := faults.Program.Plan.Phases; len(phases) > 0 {
		name = cmp.Or(name, phases[0])
	}
	path, err := author.SaveDraft(a.Env(), name, faults.Program.Source)
	if err != nil {
		reply.Response += " No draft could be saved: " + err.Error()
		return reply
	}
	reply.DraftPath = path
	reply.Response += " Then send the script again, or edit the draft and pass draftPath as path."
	return reply
}
