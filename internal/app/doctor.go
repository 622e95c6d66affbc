package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace"
)

// An examination is what the doctor's checks look at.
type examination struct {
	workspace string
	// app is nil if the settings do not load, and fault says why. The settings then hold only
	// what the environment gives, and StateDir may be empty.
	app      *App
	fault    error
	settings config.Settings
	opts     DoctorOptions
}

// DoctorOptions say how far the doctor goes. The zero value sends one small request to each provider.
type DoctorOptions struct {
	// Offline says that no check may send a request.
	Offline bool
	// Ask gives a real ask to each of Models, or if that is nil to each model that the settings name.
	Ask    bool
	Models []string
	// Announce is told what those asks cost, before any request is sent.
	Announce func(text string)
}

// A checkup looks at one subject. It runs beside the others, and bounds its own time.
type checkup struct {
	subject string
	// needsApp skips the check if the settings do not load.
	needsApp bool
	run      func(*examination, context.Context) []view.Finding
}

// checkups lists them in the order of their findings.
func checkups() []checkup {
	return []checkup{
		{"settings", false, (*examination).checkSettings},
		{"trust", true, (*examination).checkTrust},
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

// Doctor looks for what would keep runs from working in the workspace dir, also when the settings
// do not load. No finding holds a key.
func Doctor(ctx context.Context, environ []string, dir string, opts DoctorOptions) ([]view.Finding, error) {
	root, err := workspace.Root(dir)
	if err != nil {
		return nil, err
	}
	e := &examination{workspace: root, opts: opts}
	// The warnings are read from the settings.
	if e.app, e.fault = Open(environ, root, func(string) {}); e.fault == nil {
		defer e.app.Close()
		e.settings = e.app.settings
	} else {
		e.settings, _ = config.Folders(environ) // Its error is the fault.
	}
	if e.app != nil && opts.Ask {
		costs := e.trialCosts()
		blankKeys(e.settings, &costs)
		tell(opts.Announce, costs)
	}
	return inParallel(checkups(), func(c checkup) []view.Finding {
		findings := []view.Finding{skipped("the settings do not load")}
		if e.app != nil || !c.needsApp {
			findings = c.run(e, ctx)
		}
		for i := range findings {
			f := &findings[i]
			f.Subject = strings.TrimSpace(c.subject + " " + f.Subject)
			blankKeys(e.settings, &f.Subject, &f.Message, &f.Fix)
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

func (e *examination) checkSettings(context.Context) (findings []view.Finding) {
	switch {
	case e.fault != nil && e.settings.StateDir == "":
		return []view.Finding{problem(e.fault.Error(), "Set GLMFLOW_HOME to a folder that you can write to.")}
	case e.fault != nil:
		for line := range strings.Lines(e.fault.Error()) {
			findings = append(findings, problem(strings.TrimSpace(line), "Edit the file there. --no-project-config ignores a project's."))
		}
		return findings
	}
	findings = append(findings, fine("no faults; yours are read from %s", e.settings.File()))
	for _, text := range e.settings.Warnings {
		// checkTrust tells of that one.
		if !strings.Contains(text, "glmflow trust") {
			findings = append(findings, warning(text, "Move the setting there, or remove it."))
		}
	}
	return findings
}

func (e *examination) checkTrust(context.Context) []view.Finding {
	switch project := e.settings.Project; {
	case e.settings.NoProject:
		return []view.Finding{fine("the project's settings are ignored, as asked")}
	case project.Text == "":
		return []view.Finding{fine("the project has no settings that need trust")}
	case project.Trusted:
		return []view.Finding{fine("%s is trusted as it is now", project.File)}
	default:
		return []view.Finding{warning(project.File+" has settings that can run programs or redirect keys. They are new or have changed, and are ignored",
			"Read them, and if you agree, run: glmflow trust")}
	}
}
