package prepare

import (
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// A Review is a launch that is prepared, as Options.Admit sees it.
type Review struct {
	// Input has the program and its roles. A goal with no workflow has no program.
	Input workflow.Input
	// Launch has the limits, a goal's too.
	Launch journal.Launch
	// HasAgents says that the launch may ask a model.
	HasAgents bool
	// Models names those that it may use, the fallbacks last.
	Models []string
	// Lapsed names the plugins that have changed since the user trusted them, so that their hooks do not run.
	Lapsed []string
}

func (p *preparation) review() Review {
	program := p.input.Program
	isJudged := p.goal != nil && (p.goal.judge != "" || len(p.goal.checks) == 0)
	var lapsed []string
	for _, plugin := range p.plugins {
		if p.PluginStore().HasLapsed(plugin) {
			lapsed = append(lapsed, plugin.Name)
		}
	}
	return Review{
		Lapsed:    lapsed,
		Input:     p.input,
		Launch:    p.launch,
		HasAgents: isJudged || program == nil || program.Asks() || program.HasOpenHole(),
		Models:    append(p.modelsNamed(), p.Models.FallbackNames(p.launch.Fallback)...),
	}
}
