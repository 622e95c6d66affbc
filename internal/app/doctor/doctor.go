// Package doctor looks for what would keep runs from working, and says how to mend it.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace"
)

// An examination is what the doctor's checks look at.
type examination struct {
	// workspace is an absolute path.
	workspace string
	// env is nil if the settings do not load.
	env *prepare.Env
	// fault says why they do not.
	fault error
	// settings then hold only what the environment gives, and their StateDir may be empty.
	settings config.Settings
	// opts are the caller's.
	opts Options
}

// Options say how far the doctor goes. The zero value sends one small request to each provider.
type Options struct {
	// Offline says that no check may send a request.
	Offline bool
	// Ask gives a real ask to each of Models.
	Ask bool
	// Models that is nil means each model that the settings name.
	Models []string
	// Announce is told what those asks cost, before any request is sent.
	Announce func(text string)
}

// A checkup looks at one subject. It runs beside the others, and bounds its own time.
type checkup struct {
	// subject starts the subject of each of its findings.
	subject string
	// needsSettings skips the check if the settings do not load.
	needsSettings bool
	// run does the check.
	run func(*examination, context.Context) []view.Finding
}

// checkups lists them in the order of their findings.
func checkups() []checkup {
	return []checkup{
		{"settings", false, (*examination).checkSettings},
		{"trust", true, (*examination).checkTrust},
		{"plugin", true, (*examination).checkPlugins},
		{"journal", false, (*examination).checkJournal},
		{"disk", false, (*examination).checkDisk},
		{"git", false, (*examination).checkGit},
		{"sandbox", true, (*examination).checkSandbox},
		{"default model", true, (*examination).checkDefaultModel},
		{"alias", true, (*examination).checkAliases},
		{"fallback", true, (*examination).checkFallbacks},
		{"provider", true, (*examination).checkProviders},
		{"ask", true, (*examination).checkAsks},
		{"coding agent", true, (*examination).checkAgents},
		{"MCP server", true, (*examination).checkToolServers},
		{"knowledge", true, (*examination).checkKnowledge},
	}
}

// Examine looks for what would keep runs from working in the workspace dir, also when the settings
// do not load. No finding holds a key.
func Examine(ctx context.Context, environ []string, dir string, opts Options) ([]view.Finding, error) {
	root, err := workspace.Root(dir)
	if err != nil {
		return nil, err
	}
	e := &examination{workspace: root, opts: opts}
	a, err := app.Open(environ, root, func(string) {}) // The warnings are read from the settings.
	if err == nil {
		defer a.Close()
		e.env = a.Env()
		e.settings = e.env.Settings
	} else {
		e.fault = err
		e.settings, _ = config.Folders(environ) // Its error is the fault.
	}
	if e.env != nil && opts.Ask {
		costs := e.trialCosts()
		prepare.BlankKeys(e.settings, &costs)
		if opts.Announce != nil && costs != "" {
			opts.Announce(costs)
		}
	}
	return inParallel(checkups(), func(c checkup) []view.Finding {
		findings := []view.Finding{skipped("the settings do not load")}
		if e.env != nil || !c.needsSettings {
			findings = c.run(e, ctx)
		}
		for i := range findings {
			f := &findings[i]
			f.Subject = strings.TrimSpace(c.subject + " " + f.Subject)
			prepare.BlankKeys(e.settings, &f.Subject, &f.Message, &f.Fix)
		}
		return findings
	}), nil
}

// inParallel returns the findings in the order of the items.
func inParallel[T any](items []T, look func(T) []view.Finding) []view.Finding {
	findings := make([][]view.Finding, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { findings[i] = look(item) })
	}
	group.Wait()
	return slices.Concat(findings...)
}

func fine(format string, args ...any) view.Finding {
	return view.Finding{Grade: view.GradeOK, Message: fmt.Sprintf(format, args...)}
}

func skipped(reason string) view.Finding {
	return view.Finding{Grade: view.GradeSkipped, Message: reason}
}

func warning(message, fix string) view.Finding {
	return view.Finding{Grade: view.GradeWarning, Message: message, Fix: fix}
}

func problem(message, fix string) view.Finding {
	return view.Finding{Grade: view.GradeProblem, Message: message, Fix: fix}
}

// about names one of a check's several things, such as a provider.
func about(name string, findings ...view.Finding) []view.Finding {
	for i := range findings {
		findings[i].Subject = name
	}
	return findings
}
