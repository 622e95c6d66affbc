package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// addPlan says what the script may use. The commands are never shortened.
func (s *status) addPlan(plan facade.Plan) {
	const mostRoles = 20
	s.Commands, s.Roles = plan.Commands, plan.Roles
	if len(plan.Roles) > mostRoles {
		s.Roles = append(slices.Clone(plan.Roles[:mostRoles]), fmt.Sprintf("(%d more)", len(plan.Roles)-mostRoles))
	}
}

// script reads the text that the call holds, or else the file that it names.
func script(a *app.App, names string, text, path *string) (app.Script, error) {
	if err := exactlyOne(names, text != nil, path != nil); err != nil {
		return app.Script{}, err
	}
	if text != nil && strings.HasPrefix(strings.TrimSpace(*text), "```") {
		return app.Script{}, refusal.New(refusal.InvalidInput, "the script is in a Markdown fence; send only the code")
	}
	if text != nil {
		return app.Script{Name: "script.ts", Text: *text}, nil
	}
	return a.LoadInside(*path)
}

func create(ctx context.Context, c *call) (any, error) {
	in := c.in
	if err := exactlyOne("script, path and saved", in.Script != nil, in.Path != nil, in.Saved != nil); err != nil {
		return nil, err
	}
	a, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	start := app.Start{Name: view.Line(in.Name, maxName), Single: !in.AllowDuplicate, Origin: c.origin()}
	if start.Name == "" && in.Script != nil {
		start.Name = view.Line(*in.Script, lineChars/2)
	}
	switch start.Args.JSON = string(in.Args); {
	case in.Saved == nil:
		start.Script, err = script(a, "script and path", in.Script, in.Path)
	case in.Saved.Args != nil && in.Args != nil:
		err = refusal.New(refusal.InvalidInput, "give args or saved.args, not both")
	default:
		start.Args.JSON += string(in.Saved.Args)
		start.Script, err = a.LoadSaved(in.Saved.Name, in.Saved.Scope)
	}
	if err != nil {
		return nil, err
	}

	launch, err := c.launch(a, journal.Budget{})
	if err != nil {
		return nil, err
	}
	var started app.Started
	var rehearsal *view.Rehearsal
	if in.DryRun {
		rehearsal, err = a.Rehearse(ctx, start, launch, 1)
	} else {
		started, err = a.Detach(start, launch)
	}
	if faults, ok := errors.AsType[*app.ScriptError](err); ok && in.Script != nil {
		return draft(a, in.Name, faults), nil
	} else if err != nil {
		return nil, err
	} else if in.DryRun {
		return rehearsalReply{true, "This was a rehearsal with placeholders, and no run was started.", rehearsal.Brief()}, nil
	}
	return c.follow(ctx, a, started, true), nil
}

type rehearsalReply struct {
	OK       bool   `json:"ok"`
	Response string `json:"response"`
	view.Rehearsal
}

func draft(a *app.App, name string, faults *app.ScriptError) *refusalReply {
	reply := refusalOf(faults)
	if phases := faults.Program.Plan.Phases; len(phases) > 0 {
		name = cmp.Or(name, phases[0])
	}
	var err error
	if reply.DraftPath, err = a.SaveDraft(name, faults.Program.Source); err != nil {
		reply.DraftPath, reply.Response = "", reply.Response+" No draft could be saved: "+err.Error()
	} else {
		reply.Response += " Then send the script again, or edit the draft and pass draftPath as path."
	}
	return reply
}
