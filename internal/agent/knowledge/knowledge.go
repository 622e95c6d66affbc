package knowledge

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/workspace"
)

const (
	maxFileBytes = 256 << 10
	// maxFolders bounds those that are searched below one folder of roles or rules.
	maxFolders = 200
)

// Folders says where to look. A field that is empty is passed over.
type Folders struct {
	// Workspace has its links resolved. Config is the folder of the user's settings, and Home the user's own.
	Workspace, Config, Home string
	// Plugins come after all of those.
	Plugins []config.Plugin
}

// In returns the folders that the settings allow in a workspace.
func In(settings config.Settings, workspace string) Folders {
	if settings.NoProject {
		workspace = ""
	}
	return Folders{workspace, settings.ConfigDir, settings.HomeDir, settings.Plugins}
}

// projectFolders returns the workspace, and each folder above it up to the root of its repository. A repository
// that holds the home folder is not the project's.
func (f Folders) projectFolders() []string {
	if f.Workspace == "" {
		return nil
	}
	home, _ := filepath.EvalSymlinks(f.Home)
	var folders []string
	for dir := f.Workspace; dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, dir)
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return folders
		}
	}
	return []string{f.Workspace}
}

// A place is a path below one of the Folders.
type place struct {
	// base is the root of the repository for the project, and that of the plugin for a plugin.
	base, path string
	// mayBeStrangers is set for both of those.
	mayBeStrangers bool
}

// places returns the paths with one name in glmflow's folders and in those of other tools, nearest first.
func (f Folders) places(name string, others ...string) (places []place) {
	add := func(base, folder string, ofProject bool, dirs ...string) {
		for _, dir := range dirs {
			if base != "" {
				places = append(places, place{base, filepath.Join(folder, dir, name), ofProject})
			}
		}
	}
	folders := f.projectFolders()
	for _, folder := range folders {
		add(folders[len(folders)-1], folder, true, append([]string{".glmflow"}, others...)...)
	}
	add(f.Config, f.Config, false, "")
	add(f.Home, f.Home, false, others...)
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
	if p.mayBeStrangers && !sandbox.Holds(p.base, resolved) {
		return "", fmt.Errorf("%s: it is a link that leads outside the repository or the plugin", p.path)
	}
	if info, err := os.Stat(resolved); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s: it is not a regular file", p.path)
	}
	text, err := textfile.Read(p.path, maxFileBytes)
	return strings.TrimSpace(text), err
}

// markdownFiles returns those in a folder and below it, the nearest first. It follows links, and so stops at a
// number of folders.
func (p place) markdownFiles() (files []place) {
	if info, err := os.Stat(p.path); err == nil && !info.IsDir() && strings.EqualFold(filepath.Ext(p.path), ".md") {
		return []place{p} // A plugin may name its files one by one.
	}
	seen := map[string]bool{}
	for folders := []place{p}; len(folders) > 0 && len(seen) < maxFolders; folders = folders[1:] {
		resolved, err := filepath.EvalSymlinks(folders[0].path) // Most of these folders do not exist.
		if err != nil || seen[resolved] {
			continue
		}
		seen[resolved] = true
		entries, _ := os.ReadDir(resolved)
		for _, entry := range entries {
			inner := folders[0].join(entry.Name())
			if info, err := os.Stat(inner.path); err == nil && info.IsDir() {
				folders = append(folders, inner)
			} else if strings.EqualFold(filepath.Ext(entry.Name()), ".md") {
				files = append(files, inner)
			}
		}
	}
	return files
}

// A Library is what every agent in a workspace is told.
type Library struct {
	// User is the text of the user's AGENTS.md.
	User string
	// Project holds the instructions that every agent starts with, from the repository's root down.
	Project []Instruction
	// Later finds those that an agent gets when it touches a file. It is nil if there is no project.
	Later *Instructions
	// Skills are sorted by name.
	Skills []Skill
	// Problems tell of the files that were left out.
	Problems []string
}

// Load reads the library. w tells which files git ignores.
func (f Folders) Load(w *workspace.Workspace) (l Library) {
	if f.Config != "" {
		var err error
		l.User, err = place{f.Config, filepath.Join(f.Config, "AGENTS.md"), false}.read()
		l.leaveOut(err)
	}
	if folders := f.projectFolders(); folders != nil {
		l.Later = readInstructions(folders, w)
		l.Project = l.Later.atStart
		l.Problems = append(l.Problems, l.Later.TakeProblems()...)
	}
	l.loadSkills(f)
	return l
}

// notGiven starts each of the Problems.
const notGiven = "agents are not given "

func (l *Library) leaveOut(err error) {
	if err != nil {
		l.Problems = append(l.Problems, notGiven+err.Error())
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

// looseFields reads front matter that is not YAML, most often for a colon in a description. An indented line goes
// on with the value above it. Unless that is a block, the line may as well be a key that has slipped, so it is both.
func looseFields(lines []string) map[string]any {
	fields := map[string]any{}
	key, keyIndent, isBlock := "", 0, false
	for _, line := range lines {
		line, _, _ = strings.Cut(line, " # ")
		text := strings.TrimSpace(line)
		if text == "" || text[0] == '#' {
			continue
		}
		indent, pair := strings.Index(line, text), looseKey.FindStringSubmatch(text)
		if pair != nil && (key == "" || indent <= keyIndent) {
			key, keyIndent, fields[pair[1]] = pair[1], indent, pair[2]
			isBlock = strings.Trim(pair[2], "|>+-") == ""
		} else if key != "" {
			fields[key] = strings.TrimSpace(textOf(fields[key]) + " " + text)
			if pair != nil && !isBlock && fields[pair[1]] == nil {
				fields[pair[1]] = pair[2]
			}
		}
	}
	return fields
}

var looseKey = regexp.MustCompile(`^["']?([^\s"':：]+)["']?\s*[:：][\s\pZ]*(.*)$`)

// innerName returns the folders from a plugin's path down to one of its files, and then name, with colons between.
func innerName(from string, file place, name string) string {
	dirs, err := filepath.Rel(from, filepath.Dir(file.path))
	if err != nil || dirs == "." || !filepath.IsLocal(dirs) {
		return name
	}
	return strings.ReplaceAll(filepath.ToSlash(dirs), "/", ":") + ":" + name
}

// stem returns a file's name without its extension.
func (p place) stem() string { return strings.TrimSuffix(filepath.Base(p.path), filepath.Ext(p.path)) }

func textOf(value any) string {
	if value == nil {
		return ""
	}
	return strings.TrimSpace(fmt.Sprint(value))
}
