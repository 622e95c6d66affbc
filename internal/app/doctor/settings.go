package doctor

import (
	"context"
	"strings"

	"github.com/glmflow/glmflow/internal/view"
)

func (e *examination) checkSettings(context.Context) (findings []view.Finding) {
	switch {
	case e.fault != nil && e.settings.StateDir == "":
		return []view.Finding{problem(e.fault.Error(), "Set GLMFLOW_HOME to a folder that you can write to.")}
	case e.fault != nil:
		for line := range strings.Lines(e.fault.Error()) {
			findings = append(findings,
				problem(strings.TrimSpace(line), "Edit the file there. --no-project-config ignores a project's."))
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

func (e *examination) checkPlugins(context.Context) (findings []view.Finding) {
	for _, p := range e.env.Plugins() {
		finding := fine("it is in use")
		if p.NeedsTrust() && !e.env.PluginStore().IsTrusted(p) {
			finding = warning("its hooks and servers are new or have changed, and are ignored",
				"Read them, and if you agree, run: "+p.TrustCommand())
		}
		findings = append(findings, about(p.Name, finding)...)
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
		return []view.Finding{
			warning(project.File+
				" has settings that can run programs or redirect keys. They are new or have changed, and are ignored",
				"Read them, and if you agree, run: glmflow trust"),
		}
	}
}
