package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/workspace"
)

// sharedSettings matches the keys of the user's settings that a checkout on this machine gets. It
// gets no others, because they may hold a password, or the address of a remote to push to.
var sharedSettings = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(user\.(name|email)|commit\.cleanup|(i18n|hooks|secrets)\.[a-z0-9-]+|` +
		`core\.(autocrlf|eol|safecrlf|filemode|symlinks|ignorecase|whitespace|commentchar|sparsecheckout(cone)?))$`)
})

// gitDir returns the folder of the checkout's own repository.
func (c *Checkout) gitDir() string { return filepath.Join(c.index().Folder, ".git") }

// borrowed returns the folders outside the checkout that its git has to read.
func (c *Checkout) borrowed() []string {
	own := []string{filepath.Join(c.git.Common(), "objects"), c.ownObjects(), filepath.Dir(c.filterSettingsFile())}
	return append(own, c.git.Borrowed...)
}

// inside runs git with the checkout's own repository. An agent may have changed that, so git gets
// the agent's access.
func (c *Checkout) inside(ctx context.Context, command workspace.Command) (string, error) {
	top, err := c.w.At(c.index().Folder)
	if err != nil {
		return "", err
	}
	if c.stated == nil { // On a worker, git runs there only before the agent does.
		grant := sandbox.Grant{Read: c.borrowed(), Write: []string{top.Root()}, Around: c.git.Settings}
		top = c.confinement.Confine(top, c.record.Access, grant)
	}
	command.Args = append([]string{"--git-dir", ".git"}, command.Args...)
	out, err := top.Git(ctx, command)
	return strings.TrimSuffix(out, "\n"), err
}

// makeRepository gives the folder a repository of its own, on a state's commit and with the user's
// branches, settings and hooks. So git status there shows the user's uncommitted edits as uncommitted.
func (c *Checkout) makeRepository(ctx context.Context, of state) error {
	users, err := c.repository(ctx)
	if err != nil {
		return err
	}
	files := refFiles(users, of.commit())
	for name, dir := range c.sharedFiles() {
		if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			files[name] = string(data)
		}
	}
	if err := c.initialize(ctx, c.gitDir(), files, c.index().Folder); err != nil {
		return err
	}
	settings, err := c.settingsFor(ctx, users)
	if err != nil {
		return err
	}
	file := filepath.Join(c.gitDir(), "config")
	made, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := os.WriteFile(file, append(made, settingsText(settings)...), 0o600); err != nil {
		return err
	}
	return c.fillIndex(ctx, of)
}

// sharedFiles returns the files of the user's repository that a checkout's gets, each with the git folder that has it.
func (c *Checkout) sharedFiles() map[string]string {
	return map[string]string{"info/attributes": c.git.Common(), "info/sparse-checkout": c.git.Repository[0]}
}

// settingsFor returns the settings of a new checkout, and puts in place the files that they name.
func (c *Checkout) settingsFor(ctx context.Context, users Repository) (settings workspace.GitConfig, err error) {
	if c.stated != nil {
		for line := range strings.Lines(users.Settings) {
			key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
			settings = append(settings, workspace.GitSetting{Key: key, Value: value})
		}
		return settings, nil
	}
	for _, setting := range c.git.Config {
		if sharedSettings().MatchString(setting.Key) {
			settings = append(settings, setting)
		}
	}
	if c.isPartialClone() { // With a remote that promises them, git does not mind the objects that it lacks.
		settings = append(settings, workspace.GitSetting{Key: "remote.unreachable.promisor", Value: "true"})
	}
	hooks, err := c.copyHooks(ctx)
	if err != nil {
		return nil, fmt.Errorf("copy the repository's hooks: %w", err)
	}
	settings = append(settings,
		workspace.GitSetting{Key: "core.hookspath", Value: hooks},
		workspace.GitSetting{Key: "include.path", Value: c.filterSettingsFile()})
	return settings, c.writeFilterSettings(c.directFilters())
}

// settingsText returns settings in the form of git's files.
func settingsText(settings workspace.GitConfig) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var text strings.Builder
	for _, setting := range settings {
		last := strings.LastIndexByte(setting.Key, '.')
		section, subsection, hasSubsection := strings.Cut(setting.Key[:last], ".")
		if hasSubsection {
			section += ` "` + escape(subsection) + `"`
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = \"%s\"\n", section, setting.Key[last+1:], escape(setting.Value))
	}
	return text.String()
}

// refFiles returns, by path, the files of a git folder that has the user's refs and is on the commit head.
func refFiles(users Repository, head string) map[string]string {
	files := map[string]string{}
	if users.Refs != "" {
		files["packed-refs"] = users.Refs + "\n"
	}
	if users.Branch == "" && head != "" {
		files["HEAD"] = head + "\n"
		return files
	}
	files["HEAD"] = "ref: " + cmp.Or(users.Branch, "refs/heads/main") + "\n"
	if head != "" {
		files[users.Branch] = head + "\n"
	}
	return files
}

// pointAt puts the checkout's git on a state's commit, and changes no file.
func (c *Checkout) pointAt(ctx context.Context, of state) error {
	if of.commit() == "" {
		return nil
	}
	if _, err := c.inside(ctx, workspace.Command{Args: []string{"update-ref", "HEAD", of.commit()}}); err != nil {
		return err
	}
	return c.fillIndex(ctx, of)
}

// fillIndex makes the index of the checkout's git that of a state's commit. The files that a sparse
// checkout leaves out are marked so, and do not count as deleted.
func (c *Checkout) fillIndex(ctx context.Context, of state) error {
	if of.commit() == "" {
		return nil
	}
	_, err := c.inside(ctx, workspace.Command{Args: []string{"read-tree", of.commit()}})
	if err != nil || of.pristine == "" {
		return err
	}
	differences, err := c.compare(ctx, of.head, of.pristine)
	if err != nil {
		return err
	}
	absent := setOf(pathsOf(slices.DeleteFunc(differences, func(c change) bool { return c.to.Mode != "" })))
	if len(absent) == 0 {
		return nil
	}
	indexed, err := c.inside(ctx, workspace.Command{Args: []string{"ls-files", "-z"}})
	if err != nil {
		return err
	}
	skipped := slices.DeleteFunc(splitNUL(indexed), func(name string) bool { return !absent[name] })
	_, err = c.inside(ctx, workspace.Command{
		Args:  []string{"update-index", "--skip-worktree", "-z", "--stdin"},
		Stdin: joinNUL(skipped),
	})
	return err
}
