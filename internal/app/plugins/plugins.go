// Package plugins has the use cases that look into plugins: to list, validate and trust them.
package plugins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/knowledge"
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/ordered"
	"github.com/glmflow/glmflow/internal/plugin"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/workflow"
)

// Info is what people are shown of a plugin.
type Info struct {
	// Name, Version and Description are the plugin's own.
	Name        string `json:"name"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
	// Scope is user, project or folder.
	Scope string `json:"scope,omitempty"`
	// Source is what it was installed from, and Commit what that was at.
	Source string `json:"source,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Digest is that of all its files, and Path their folder.
	Digest string `json:"digest,omitempty"`
	Path   string `json:"path,omitempty"`

	// These hold the names of its parts. Commands are among the skills.
	Workflows []string `json:"workflows"`
	Roles     []string `json:"roles"`
	Skills    []string `json:"skills"`
	// Programs describes its hooks and servers, which run only if it is Trusted.
	Programs []string `json:"programs"`
	Trusted  bool     `json:"trusted"`

	// Warnings tell of what has no effect here, and Problems of what cannot be used.
	Warnings []string `json:"warnings,omitempty"`
	Problems []string `json:"problems,omitempty"`
}

func newInfo(name string) Info {
	return Info{Name: name, Workflows: []string{}, Roles: []string{}, Skills: []string{}, Programs: []string{}}
}

func workflowsOf(p *plugin.Plugin) []saved.Entry {
	own := saved.Plugin{Name: p.Name, Root: cmp.Or(p.Origin, p.Root), Paths: p.Workflows}
	return saved.Folders{Plugins: []saved.Plugin{own}}.List("")
}

func describe(env *prepare.Env, p *plugin.Plugin) Info {
	info := newInfo(p.Name)
	info.Version, info.Description, info.Scope = p.Version, p.Description, p.Scope
	info.Digest, info.Path, info.Warnings = p.Digest, p.Root, slices.Clone(p.Notes)
	info.Programs = append(info.Programs, p.Programs()...)
	info.Trusted = env.PluginStore().IsTrusted(p)
	for _, entry := range workflowsOf(p) {
		info.Workflows = append(info.Workflows, entry.Name)
	}
	alone := knowledge.Folders{Plugins: []config.Plugin{p.Plugin}}
	library := alone.Load(nil)
	for _, skill := range library.Skills {
		info.Skills = append(info.Skills, skill.Name)
	}
	info.Problems = library.Problems

	// A role may start with a skill from anywhere.
	all := knowledge.In(env.Settings, env.Workspace)
	all.Plugins = slices.Concat(alone.Plugins, all.Plugins)
	roles := all.Roles()
	for _, name := range slices.Sorted(maps.Keys(alone.Roles())) {
		info.Roles = append(info.Roles, name)
		if err := roles[name].Problem; err != nil {
			info.Problems = append(info.Problems, fmt.Sprintf("the role %s cannot be used: %v", name, err))
		}
		for _, note := range roles[name].Notes {
			info.Warnings = append(info.Warnings, fmt.Sprintf("the role %s: %s", name, note))
		}
	}
	return info
}

// Describe returns an installed plugin, or why it cannot be used.
func Describe(env *prepare.Env, record plugin.Record, scope string) Info {
	info := newInfo(record.Name)
	if p, err := env.PluginStore().OpenRecord(record, scope); err == nil {
		info = describe(env, p)
	} else {
		info.Problems = []string{err.Error()}
	}
	info.Version, info.Scope, info.Digest = record.Version, scope, record.Digest
	info.Source, info.Commit = cmp.Or(record.Listing, record.String()), record.Commit
	return info
}

// List returns the installed plugins, the project's first.
func List(env *prepare.Env) []Info {
	infos := []Info{}
	for _, scope := range env.PluginStore().Scopes() {
		records, _ := env.PluginStore().Records(scope) // Opening the Env has told of a broken list.
		for _, record := range records {
			infos = append(infos, Describe(env, record, scope))
		}
	}
	return infos
}

// Validate reads the plugin or the marketplace in a folder, and checks each of its workflows. It runs nothing.
func Validate(ctx context.Context, env *prepare.Env, dir string) Info {
	market, faults := plugin.CheckCatalog(dir)
	info := newInfo(cmp.Or(market, filepath.Base(dir)))
	if market == "" || plugin.HasManifest(dir) {
		p, err := plugin.Read(dir)
		if err == nil && p.IsEmpty() && !plugin.HasManifest(dir) {
			err = plugin.ErrEmpty
		}
		if err == nil {
			info = describe(env, p)
			var strays []string
			strays, err = env.PluginStore().Strays(ctx, p)
			info.Problems = append(info.Problems, strays...)
			checkWorkflows(ctx, env, p, &info)
		}
		faults = append(faults, err)
	}
	for _, fault := range faults {
		if fault != nil {
			info.Problems = append(info.Problems, fault.Error())
		}
	}
	return info
}

func checkWorkflows(ctx context.Context, env *prepare.Env, p *plugin.Plugin, info *Info) {
	quiet := *env
	quiet.Warn = func(warning string) { ordered.AddOnce(&info.Warnings, warning) }
	for _, entry := range workflowsOf(p) {
		script := prepare.Script{Name: env.ShortPath(entry.Path), Path: entry.Path}
		var err error
		var program *facade.Program
		if script.Text, err = textfile.Read(entry.Path, workflow.MaxScriptBytes); err == nil {
			program, err = quiet.Check(ctx, script, workflow.CheckOptions{})
		}
		if err == nil {
			err = quiet.CheckRoles(program)
		}
		if faults, ok := errors.AsType[*prepare.ScriptError](err); ok {
			first := faults.Diagnostics[0]
			err = fmt.Errorf("%s:%d:%d: %s See all its faults with: glmflow check %[1]s",
				script.Name, first.Line, first.Column, first.Message)
		}
		if err != nil {
			info.Problems = append(info.Problems, err.Error())
		}
	}
}
