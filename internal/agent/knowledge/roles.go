package knowledge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
)

// A Role is a persona that a Markdown file defines.
type Role struct {
	facade.Persona
	Path string
	// OfProject says that the checkout supplies it. Hides is then the path of the user's role of that name, if there is one.
	OfProject bool
	Hides     string
	// Plugin is the name of the one that supplies it, or empty.
	Plugin string
	// Notes tell of the keys in its file that have no effect here, none of which is a limit, and of a plugin's role
	// that it hides.
	Notes []string
	// Problem says why it cannot be used.
	Problem error
}

// Roles returns the defined roles by name. The nearest of a name hides the others.
func (f Folders) Roles() map[string]Role {
	roles := map[string]Role{}
	skills := sync.OnceValue(func() []Skill {
		all, _ := f.skills() // Load tells of their problems.
		return all
	})
	add := func(name string, role Role) {
		near, isKnown := roles[name]
		if !isKnown {
			roles[name] = role
		} else if near.OfProject && !role.OfProject && near.Hides == "" && near.Path != role.Path {
			near.Hides = role.Path
			roles[name] = near
		}
	}
	for _, folder := range f.places("agents", ".claude", ".zcode") {
		for _, file := range folder.markdownFiles() {
			name, role := readRole(file, config.Plugin{}, skills)
			role.OfProject = file.mayBeStrangers
			add(name, role)
		}
	}
	for _, plugin := range f.Plugins {
		for _, path := range plugin.Roles {
			for _, file := range (place{plugin.Root, path, true}).markdownFiles() {
				name, role := readRole(file, plugin, skills)
				name = innerName(path, file, strings.TrimPrefix(name, plugin.Name+":"))
				add(plugin.Name+":"+name, role)
				if near, isTaken := roles[name]; plugin.IsOwn && !isTaken {
					roles[name] = role
				} else if plugin.IsOwn && near.Plugin == "" {
					near.Notes = append(near.Notes, fmt.Sprintf("it comes from %s; for the plugin's own, write %s:%s",
						near.Path, plugin.Name, name))
					roles[name] = near
				}
			}
		}
	}
	return roles
}

// readRole reads a role's file. plugin is the zero value for one that is in none.
func readRole(file place, plugin config.Plugin, skills func() []Skill) (name string, role Role) {
	role.Path, role.Plugin = file.path, plugin.Name
	text, err := file.read()
	if role.Problem = err; err != nil {
		return file.stem(), role
	}
	written, body, err := splitFrontMatter(text)
	if written == nil && err == nil {
		err = checkNoLimits(body)
	}
	fields := roleFields(written)
	name = cmp.Or(fields.text("name"), file.stem())
	role.System = plugin.Expand(body)
	err = errors.Join(err, role.readModel(fields, file), role.readLimits(name, fields), role.preload(fields, skills))
	if err != nil {
		role.Problem = fmt.Errorf("%s: %w", file.path, err)
	}
	return name, role
}

func (r *Role) readModel(fields roleFields, file place) error {
	if model := fields.text("model"); model != "inherit" {
		r.Model = model
	}
	if file.mayBeStrangers && config.NamesAgent(r.Model) {
		return errors.New("a project's role cannot start an installed agent, nor can a plugin's; name that model in the script")
	}
	if r.Effort = strings.ToLower(fields.text("effort")); r.Effort != "" && !slices.Contains(facade.Efforts(), r.Effort) {
		return errors.New("effort must be off, minimal, low, medium, high, xhigh or max")
	}
	return nil
}

// preload adds the skills that the file names to the role's text.
func (r *Role) preload(fields roleFields, skills func() []Skill) error {
	var missing []string
	for _, name := range namesIn(fields.all("skills")) {
		find := func(name string) int {
			return slices.IndexFunc(skills(), func(skill Skill) bool { return skill.Name == name })
		}
		i := find(r.Plugin + ":" + name)
		if i < 0 {
			i = find(name)
		}
		if i < 0 {
			missing = append(missing, name)
			continue
		}
		skill := skills()[i]
		r.System += fmt.Sprintf("\n\nThe skill %s is loaded for you. Its other files are in %s.\n%s", skill.Name, skill.Dir, skill.Body)
	}
	if missing == nil {
		return nil
	}
	// A plugin's role often counts on the skills of other plugins, and the user cannot edit its file.
	if r.Plugin != "" {
		r.Notes = append(r.Notes, "it goes without the skills that are not installed: "+strings.Join(missing, ", "))
		return nil
	}
	return fmt.Errorf("it starts with skills that agents do not have: %s; install them, or take them out of its skills",
		strings.Join(missing, ", "))
}
