package knowledge

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/config"
)

const (
	maxSkills          = 200
	maxDescriptionSize = 250
	skillFile          = "SKILL.md"
	// ownSkill teaches a model to write workflows, which an agent cannot start.
	ownSkill = "glmflow"
)

// A Skill is a set of instructions that an agent loads when it needs them.
type Skill struct {
	Name, Description, Body string
	// Dir holds its other files. It is absolute, with its links resolved.
	Dir string
}

func (l *Library) loadSkills(f Folders) {
	skills, problems := f.skills()
	for _, err := range problems {
		l.leaveOut(err)
	}
	l.Skills = skills[:min(len(skills), maxSkills)]
	if rest := skills[len(l.Skills):]; len(rest) == 1 {
		l.leaveOut(fmt.Errorf("%s: there may be %d skills", rest[0].Dir, maxSkills))
	} else if len(rest) > 1 {
		l.leaveOut(fmt.Errorf("%s and %d more: there may be %d skills", rest[0].Dir, len(rest)-1, maxSkills))
	}
	slices.SortFunc(l.Skills, func(a, b Skill) int { return strings.Compare(a.Name, b.Name) })
}

// skills returns all that there are, the nearest first. One hides those of the same name after it.
func (f Folders) skills() (skills []Skill, problems []error) {
	seen := map[string]bool{ownSkill: true}
	add := func(skill *Skill, err error) {
		if err != nil {
			problems = append(problems, err)
		} else if skill != nil && !seen[skill.Name] {
			seen[skill.Name] = true
			skills = append(skills, *skill)
		}
	}
	for _, folder := range f.places("skills", ".agents", ".claude", ".zcode") {
		for _, file := range folder.skillFiles() {
			add(readSkill(file, false))
		}
	}
	for _, plugin := range f.Plugins {
		for _, path := range plugin.Skills {
			folder := place{plugin.Root, path, true}
			for _, file := range append(folder.skillFiles(), folder.join(skillFile)) {
				skill, err := readSkill(file, false)
				add(ofPlugin(plugin, skill), err)
			}
		}
		for _, path := range plugin.Commands {
			for _, file := range (place{plugin.Root, path, true}).markdownFiles() {
				skill, err := readSkill(file, true)
				if skill != nil {
					skill.Name = innerName(path, file, file.stem())
				}
				add(ofPlugin(plugin, skill), err)
			}
		}
	}
	return skills, problems
}

// skillFiles returns where each folder in this one would have its skill.
func (p place) skillFiles() (files []place) {
	entries, _ := os.ReadDir(p.path) // Most of these folders do not exist.
	for _, entry := range entries {
		files = append(files, p.join(entry.Name(), skillFile))
	}
	return files
}

// ofPlugin gives a skill, which may be nil, its plugin's name and variables.
func ofPlugin(plugin config.Plugin, skill *Skill) *Skill {
	if skill == nil {
		return nil
	}
	if skill.Name == filepath.Base(plugin.Root) { // A copy's folder is named for its digest.
		skill.Name = plugin.Name
	}
	skill.Name = plugin.Name + ":" + strings.TrimPrefix(skill.Name, plugin.Name+":")
	skill.Body = strings.ReplaceAll(plugin.Expand(skill.Body), "${CLAUDE_SKILL_DIR}", skill.Dir)
	if strings.Contains(skill.Body, "$ARGUMENTS") {
		skill.Body += "\n\n($ARGUMENTS stands for what your task gives this skill to work on.)"
	}
	return skill
}

// readSkill returns nil if there is none for agents. A command needs no description: its first line will do.
func readSkill(file place, isCommand bool) (*Skill, error) {
	text, err := file.read()
	if text == "" || err != nil {
		return nil, err
	}
	fields, body, err := splitFrontMatter(text)
	described := textOf(fields["description"])
	if isCommand && described == "" {
		described, _, _ = strings.Cut(strings.TrimLeft(body, "# "), "\n")
	}
	description := []rune(strings.Join(strings.Fields(described), " "))
	if err == nil && len(description) == 0 {
		err = errors.New("it needs front matter with a description")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.path, err)
	}
	if textOf(fields["disable-model-invocation"]) == "true" {
		return nil, nil
	}
	// The folder is that of the file itself, which is known to be in the repository if it has to be.
	resolved, err := filepath.EvalSymlinks(file.path)
	name := cmp.Or(strings.Join(strings.Fields(textOf(fields["name"])), " "), filepath.Base(filepath.Dir(file.path)))
	return &Skill{name, string(description[:min(len(description), maxDescriptionSize)]), body, filepath.Dir(resolved)}, err
}
