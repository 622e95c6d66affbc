package prepare

import (
	"context"
	"fmt"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/executor/host"
	"github.com/glmflow/glmflow/internal/plugin"
	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/journal"
)

// PluginStore returns the plugins' part of the state folder.
func (e *Env) PluginStore() plugin.Store {
	return plugin.Store{Settings: e.Settings, Workspace: e.Workspace}
}

// Plugins returns those that are in use, the nearest first. Do not change them.
func (e *Env) Plugins() []*plugin.Plugin { return e.plugins }

// with returns the Env under other plugins. warnings tell of their hooks and servers that are left out.
func (e *Env) with(plugins []*plugin.Plugin) (_ *Env, warnings []string) {
	under := *e
	under.plugins = plugins
	under.Settings, warnings = e.PluginStore().Apply(e.Settings, plugins)
	return &under, warnings
}

// readFolder reads a plugin that is not installed. It returns nil for one that the settings rule out.
func (e *Env) readFolder(dir string) (*plugin.Plugin, error) {
	if e.Settings.NoProject && (sandbox.Holds(e.Workspace, dir) || sandbox.Holds(dir, e.Workspace)) {
		return nil, nil
	}
	p, err := plugin.Read(dir)
	if err != nil {
		return nil, fmt.Errorf("the plugin in %s is left out: %w", e.ShortPath(dir), err)
	}
	p.Scope = plugin.Folder
	return p, nil
}

// pluginsFor returns the plugins that a program, which may be nil, lies in, and then the installed ones.
func (e *Env) pluginsFor(program *facade.Program) (plugins []*plugin.Plugin, faults []error) {
	if program == nil {
		return e.plugins, nil
	}
	for _, dir := range program.Plugins {
		if p, err := e.readFolder(dir); err != nil {
			faults = append(faults, err)
		} else if p != nil {
			plugins = append(plugins, p)
		}
	}
	return markOwn(append(plugins, e.plugins...), program.Plugin), faults
}

// markOwn returns the plugins with IsOwn set on those of a name.
func markOwn(plugins []*plugin.Plugin, name string) []*plugin.Plugin {
	plugins = slices.Clone(plugins)
	for i, p := range plugins {
		if p.Name == name {
			own := *p
			own.IsOwn = true
			plugins[i] = &own
		}
	}
	return plugins
}

// readPlugins gives a launch that keeps nothing the plugins as they lie.
func (p *preparation) readPlugins(context.Context) error {
	plugins, _ := p.pluginsFor(p.input.Program) // The check has told of any fault.
	p.Env, _ = p.with(plugins)
	return nil
}

// pinPlugins gives new work a copy of each plugin, and records which.
func (p *preparation) pinPlugins(ctx context.Context) error {
	program := p.input.Program
	p.launch.Plugins = nil
	if program != nil && p.goal == nil && !program.Asks() && !program.HasOpenHole() {
		return nil
	}
	found, _ := p.pluginsFor(program) // The check has told of any fault.
	var plugins []*plugin.Plugin
	for _, lying := range found {
		kept, err := p.PluginStore().Keep(ctx, lying)
		if err != nil {
			p.Warn(fmt.Sprintf("the plugin %s is left out: %v", lying.Name, err))
			continue
		}
		plugins = append(plugins, kept)
		p.launch.Plugins = append(p.launch.Plugins, journal.Plugin{Name: kept.Name, Digest: kept.Digest, Scope: kept.Scope})
	}
	p.use(plugins)
	return ctx.Err()
}

// keepPlugins gives a later launch the versions that the work began with.
func (p *preparation) keepPlugins(context.Context) error {
	p.launch.Plugins = p.last.Plugins
	plugins, err := p.openPinned(p.launch.Plugins)
	if err != nil {
		return err
	}
	// The copy of a plugin that is not installed has no workflows, and a script may yet compute the name of one.
	lying, _ := p.pluginsFor(p.input.Program)
	for _, kept := range plugins {
		isOrigin := func(other *plugin.Plugin) bool { return other.Name == kept.Name && other.Scope == plugin.Folder }
		if i := slices.IndexFunc(lying, isOrigin); i >= 0 && kept.Scope == plugin.Folder {
			kept.Origin, kept.Workflows = lying[i].Root, lying[i].Workflows
		}
	}
	if program := p.input.Program; program != nil {
		plugins = markOwn(plugins, program.Plugin)
	}
	p.use(plugins)
	return nil
}

// use has the later steps work under the launch's plugins.
func (p *preparation) use(plugins []*plugin.Plugin) {
	var warnings []string
	p.Env, warnings = p.with(plugins)
	for _, warning := range warnings {
		p.Warn(warning)
	}
}

func (e *Env) openPinned(pins []journal.Plugin) (plugins []*plugin.Plugin, err error) {
	for _, pin := range pins {
		if e.Settings.NoProject && pin.Scope == plugin.Project {
			continue
		}
		p, err := e.PluginStore().Open(pin.Digest, pin.Scope)
		if err != nil {
			return nil, refusal.New(refusal.NotResumable, "the work began with a version of the plugin %s that cannot "+
				"be used: %v; install that version again, or go on with today's plugins by: glmflow amend", pin.Name, err)
		}
		plugins = append(plugins, p)
	}
	return plugins, nil
}

// ExecutorFor is NewExecutor with the plugins of a launch that is prepared.
func (e *Env) ExecutorFor(launch journal.Launch) (*host.Executor, error) {
	plugins, err := e.openPinned(launch.Plugins)
	if err != nil {
		return nil, err
	}
	under, _ := e.with(plugins) // Its preparation has warned.
	return under.NewExecutor(), nil
}
