package app

import (
	"errors"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/journal"
)

// trimPlugins deletes the versions of plugins that are not installed, and that no remaining run or goal began with.
func (p *pruner) trimPlugins() error {
	inUse := map[string]bool{}
	note := func(launch journal.Launch) {
		for _, plugin := range launch.Plugins {
			inUse[plugin.Digest] = true
		}
	}
	for run, err := range p.journal.Runs("") {
		if err != nil {
			return err
		}
		note(run.Launch)
	}
	goals, err := goal.List(p.journal, "")
	if err != nil {
		return err
	}
	for i := range goals {
		note(goals[i].Launch())
	}
	unused, err := p.env.PluginStore().Unused(inUse)
	if err != nil {
		p.env.Warn("the old versions of plugins stay: " + err.Error())
	}
	var faults error
	for _, dir := range unused {
		faults = errors.Join(faults, workspace.RemoveAll(dir))
	}
	return faults
}
