// Package knowledge reads what the user and the project have written for agents: AGENTS.md, skills,
// and roles. A project's files may be a stranger's, so no link may lead one outside the workspace.
package knowledge

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/textfile"
)

const maxFileBytes = 256 << 10

// Folders says where to look. A field that is empty is passed over.
type Folders struct {
	// Workspace has its links resolved. Config is the folder of the user's settings, and Home the user's own.
	Workspace, Config, Home string
}

// In returns the folders that the settings allow in a workspace.
func In(settings config.Settings, workspace string) Folders {
	if settings.NoProject {
		workspace = ""
	}
	return Folders{workspace, settings.ConfigDir, settings.HomeDir}
}

// A place is a path below one of the Folders.
type place struct {
	base, path string
	ofProject  bool
}

// places returns the paths with one name in glmflow's folders and in those of other tools, nearest first.
func (f Folders) places(name string, others ...string) (places []place) {
	add := func(base string, ofProject bool, dirs ...string) {
		for _, dir := range dirs {
			if base != "" {
				places = append(places, place{base, filepath.Join(base, dir, name), ofProject})
			}
		}
	}
	add(f.Workspace, true, append([]string{".glmflow"}, others...)...)
	add(f.Config, false, "")
	add(f.Home, false, others...)
	return places
}

func (p place) join(names ...string) place {
	p.path = filepath.Join(append([]string{p.path}, names...)...)
	return p
}

// read returns a file's text, which is empty if there is no such file.
func (p place) read() (string, error) {
	resolved, err := filepath.EvalSymlinks(p.path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if rel, err := filepath.Rel(p.base, resolved); p.ofProject && (err != nil || !filepath.IsLocal(rel)) {
		return "", fmt.Errorf("%s: it is a link that leads outside the workspace", p.path)
	}
	if info, err := os.Stat(resolved); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s: it is not a regular file", p.path)
	}
	text, err := textfile.Read(p.path, maxFileBytes)
	return strings.TrimSpace(text), err
}

// A Library is what every agent in a workspace is told.
type Library struct {
	// User and Project are the texts of AGENTS.md.
	User, Project string
	// Skills are sorted by name.
	Skills []Skill
	// Problems tell of the files that were left out.
	Problems []string
}

// Load reads the library.
func (f Folders) Load() (l Library) {
	read := func(base string, ofProject bool) string {
		if base == "" {
			return ""
		}
		text, err := place{base, filepath.Join(base, "AGENTS.md"), ofProject}.read()
		l.leaveOut(err)
		return text
	}
	l.User, l.Project = read(f.Config, false), read(f.Workspace, true)
	l.loadSkills(f)
	return l
}

func (l *Library) leaveOut(err error) {
	if err != nil {
		l.Problems = append(l.Problems, "agents are not given "+err.Error())
	}
}

// splitFrontMatter returns the fields between two lines of dashes, if text starts with one, and the rest.
func splitFrontMatter(text string) (fields map[string]any, body string, err error) {
	lines := strings.Split(text, "\n")
	if strings.TrimSpace(lines[0]) != "---" {
		return nil, text, nil
	}
	for i, line := range lines[1:] {
		if strings.TrimRight(line, " \t") != "---" {
			continue
		}
		if yaml.Unmarshal([]byte(strings.Join(lines[1:i+1], "\n")), &fields) != nil {
			fields = looseFields(lines[1 : i+1])
		}
		return fields, strings.TrimSpace(strings.Join(lines[i+2:], "\n")), nil
	}
	return nil, "", errors.New("its front matter has no closing line of ---")
}

// looseFields reads front matter that is not YAML, most often for a colon in a description.
func looseFields(lines []string) map[string]any {
	fields, key := map[string]any{}, ""
	for _, line := range lines {
		if line, _, _ = strings.Cut(line, " # "); strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		if name, value, ok := strings.Cut(line, ":"); ok && name != "" && !strings.ContainsAny(name, " \t") {
			key, fields[name] = name, strings.TrimSpace(value)
		} else if key != "" {
			fields[key] = strings.TrimSpace(textOf(fields[key]) + " " + strings.TrimSpace(line))
		}
	}
	return fields
}

func textOf(value any) string {
	if value == nil {
		return ""
	}
	return strings.TrimSpace(fmt.Sprint(value))
}
