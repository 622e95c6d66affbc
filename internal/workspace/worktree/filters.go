package worktree

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/workspace"
)

// A filter is a program that converts files on their way into and out of git, as git-lfs and
// git-crypt do. Each field is a shell command, or empty.
type filter struct {
	// clean turns a working file into what git stores.
	clean string
	// smudge turns that back.
	smudge string
	// process does both for many files, and outranks the other two.
	process string
}

// filters returns those that the user's settings define, by name.
func (s *Store) filters() map[string]filter {
	filters := map[string]filter{}
	for _, setting := range s.git.Config {
		rest, isOfFilter := strings.CutPrefix(setting.Key, "filter.")
		dot := strings.LastIndexByte(rest, '.')
		if !isOfFilter || dot < 0 {
			continue
		}
		name := rest[:dot]
		f := filter{
			clean:   s.git.Config.Get("filter." + name + ".clean"),
			smudge:  s.git.Config.Get("filter." + name + ".smudge"),
			process: s.git.Config.Get("filter." + name + ".process"),
		}
		if f != (filter{}) {
			filters[name] = f
		}
	}
	return filters
}

// shellWord matches a word of a command that may be a path.
var shellWord = regexp.MustCompile("[^\\s\"'`=:;|&<>()]+")

// quotedWord matches one in quotes, which may have spaces.
var quotedWord = regexp.MustCompile(`"[^"]*"|'[^']*'`)

// filterWords returns those of all filters' commands.
func (s *Store) filterWords() (words []string) {
	for _, f := range s.filters() {
		commands := f.clean + " " + f.smudge + " " + f.process
		words = append(words, shellWord.FindAllString(commands, -1)...)
		for _, quoted := range quotedWord.FindAllString(commands, -1) {
			words = append(words, quoted[1:len(quoted)-1])
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// filterGrant returns what a filter may reach. It reads the user's repository, where most keep their
// keys, and the files that its command names. It writes only to the store of git-lfs.
func (s *Store) filterGrant() sandbox.Grant {
	grant := sandbox.Grant{
		Read:    slices.Concat([]string{s.w.Root()}, s.git.Repository, s.git.Borrowed),
		Write:   append([]string{s.lfsStore()}, s.confinement.FilterPaths...),
		Around:  append([]string{s.git.Top}, s.git.Settings...),
		Guarded: append([]string{s.git.Top}, s.git.Repository...),
	}
	for _, word := range s.filterWords() {
		path := s.w.ExpandHome(strings.NewReplacer("$HOME/", "~/", "${HOME}/", "~/").Replace(word))
		if info, err := os.Stat(path); err == nil && filepath.IsAbs(path) && info.Mode().IsRegular() {
			grant.Around = append(grant.Around, path)
		}
	}
	return grant
}

func (s *Store) lfsStore() string {
	dir := cmp.Or(s.git.Config.Get("lfs.storage"), "lfs")
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(s.git.Common(), dir)
}

// filterSettingsFile is included in the settings of the checkout's git. Agents cannot write to it.
func (c *Checkout) filterSettingsFile() string { return filepath.Join(c.home, "settings", "filters") }

// writeFilterSettings tells the checkout's git how to run the filters. All are required, since git
// otherwise stores a file as it is when one fails.
func (c *Checkout) writeFilterSettings(filters map[string]filter) error {
	var settings workspace.GitConfig
	for name, f := range filters {
		commands := map[string]string{"clean": f.clean, "smudge": f.smudge, "process": f.process, "required": "true"}
		for key, value := range commands {
			if value != "" {
				settings = append(settings, workspace.GitSetting{Key: "filter." + name + "." + key, Value: value})
			}
		}
	}
	if err := os.MkdirAll(filepath.Dir(c.filterSettingsFile()), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(c.filterSettingsFile(), []byte(settingsText(settings)), atomicfile.Options{Mode: 0o600})
}

// directFilters returns the filters as the checkout's git runs them by itself. They are pointed to
// the user's git folder, for their keys.
func (c *Checkout) directFilters() map[string]filter {
	pointed := "export GIT_DIR=" + shellQuote(c.git.Repository[0]) + "; "
	filters := c.filters()
	for name, f := range filters {
		if f.process != "" {
			filters[name] = filter{process: pointed + f.process}
			continue
		}
		// git reads a percent sign in these two as the start of a placeholder.
		pointed := strings.ReplaceAll(pointed, "%", "%%")
		filters[name] = filter{clean: pointed + cmp.Or(f.clean, "cat"), smudge: pointed + cmp.Or(f.smudge, "cat")}
	}
	return filters
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// cleanedFile exists for each blob that a filter is known to have made.
func (s *Store) cleanedFile(blob string) string { return filepath.Join(s.dir, "cleaned", blob) }

func (s *Store) noteCleaned(blob string) error {
	if err := os.MkdirAll(filepath.Dir(s.cleanedFile(blob)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(s.cleanedFile(blob), nil, 0o600)
}
