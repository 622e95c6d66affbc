package plugins

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/plugin"
	"github.com/glmflow/glmflow/internal/workspace"
)

// maxInWorkspace bounds the plugins that are looked for among a workspace's own files.
const maxInWorkspace = 1000

// Trust lets the hooks and servers of plugins run, as all their files are now, and returns those that have any.
// only is the name of one that is installed, or the folder of one that is not. Empty means all that are installed,
// and those that the workspace holds. confirm gets each that is not trusted yet, and may refuse.
func Trust(ctx context.Context, env *prepare.Env, only string, confirm func(Info) error) (infos []Info, err error) {
	found, err := find(ctx, env, only)
	if err != nil {
		return nil, err
	}
	store := env.PluginStore()
	for _, p := range found {
		if !p.NeedsTrust() {
			continue
		}
		// What people are shown is the very copy that will run.
		if p, err = store.Keep(ctx, p); err != nil {
			return infos, err
		}
		info := describe(env, p)
		if !info.Trusted {
			if err := confirm(info); err != nil {
				return infos, err
			}
			if err := store.Trust(p); err != nil {
				return infos, err
			}
		}
		info.Trusted = true
		infos = append(infos, info)
	}
	return infos, nil
}

// Revoke takes back what Trust gives, for every version.
func Revoke(ctx context.Context, env *prepare.Env, only string) error {
	found, err := find(ctx, env, only)
	if only == "" {
		err = errors.Join(err, env.PluginStore().RevokeInWorkspace())
	}
	for _, p := range found {
		err = errors.Join(err, env.PluginStore().Revoke(p.Scope, p.Name))
	}
	return err
}

func find(ctx context.Context, env *prepare.Env, only string) ([]*plugin.Plugin, error) {
	found := slices.DeleteFunc(slices.Clone(env.Plugins()), func(p *plugin.Plugin) bool { return only != "" && p.Name != only })
	if only == "" {
		return append(found, inWorkspace(ctx, env)...), nil
	}
	if len(found) > 0 {
		return found, nil
	}
	p, err := plugin.Read(env.PluginStore().FolderAt(only))
	if err != nil {
		return nil, fmt.Errorf("%.200q names no installed plugin, and as a folder: %w", only, err)
	}
	p.Scope = plugin.Folder
	return []*plugin.Plugin{p}, nil
}

// inWorkspace returns the plugins with workflows that the workspace holds or lies in, but for those that are broken.
func inWorkspace(ctx context.Context, env *prepare.Env) (found []*plugin.Plugin) {
	w, err := workspace.Open(env.Workspace, env.Settings.ChildEnviron())
	if err != nil || env.Settings.NoProject {
		return nil
	}
	// Where no list of files is to be had, a launch still names the command for the plugin that it meets.
	manifests, _, _ := w.GlobUnignored(ctx, "**/.{claude,zcode,codex}-plugin/plugin.json", maxInWorkspace)
	dirs := []string{plugin.Around(filepath.Join(env.Workspace, "script"), "")}
	for _, manifest := range manifests {
		dirs = append(dirs, filepath.Join(env.Workspace, filepath.Dir(filepath.Dir(manifest))))
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		if dir == "" {
			continue
		}
		if p, err := plugin.Read(dir); err == nil && p.Workflows != nil {
			p.Scope = plugin.Folder
			found = append(found, p)
		}
	}
	return found
}
