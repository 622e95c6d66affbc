package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/workspace"
)

// Unconfined says why processes are not confined under these settings, or returns nil.
func Unconfined(settings config.Settings) error {
	if settings.Sandbox.Off {
		return errors.New("the settings have enabled = false under [sandbox]")
	}
	return sandbox.Missing()
}

// Exposed returns the secrets that confined processes get all the same, because they lie in the workspace or in a folder of the settings.
func (e *Executor) Exposed(root string) (secrets []string) {
	open := slices.Concat([]string{root}, e.settings.Sandbox.Read, e.settings.Sandbox.Write)
	for _, secret := range sandbox.Secrets(e.settings.Getenv, e.settings.StateDir, e.settings.ConfigDir) {
		if slices.ContainsFunc(open, func(dir string) bool { return sandbox.Holds(dir, secret) }) {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

// TempDir returns the private temporary folder of a run or a goal. Its name is short, as sockets are made there.
func TempDir(stateDir, id string) string {
	return filepath.Join(stateDir, "tmp", id[max(0, len(id)-12):])
}

// A place is where a task works.
type place struct {
	*workspace.Workspace
	// git is what git needs to be given there.
	git workspace.GitFolders
	// main is the user's workspace, which is another folder for an isolated role.
	main *workspace.Workspace
	// replica says that main is only a worker's own folder, which may be a home with its caches.
	replica bool
}

// placeOf asks git once, so that nothing an agent writes can widen a later policy of the launch.
func (e *Executor) placeOf(ctx context.Context, w *workspace.Workspace) place {
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, known := e.gitFolders[w]; !known {
		e.gitFolders[w] = w.GitFolders(context.WithoutCancel(ctx))
	}
	return place{Workspace: w, git: e.gitFolders[w], main: w}
}

// confine returns the view of a place for a task's commands.
func (e *Executor) confine(p place, task facade.Task) (*workspace.Workspace, error) {
	if task.Access == facade.AccessFull || Unconfined(e.settings) != nil {
		return p.Workspace, nil
	}
	temp, named := TempDir(e.settings.StateDir, task.Run), e.settings.Sandbox
	if err := os.MkdirAll(temp, 0o700); err != nil {
		return nil, &facade.Stop{Reason: facade.StopMachine, Message: "make a temporary folder: " + err.Error()}
	}
	work := slices.Concat([]string{p.Root()}, p.git.Repository, named.Write)
	grant := sandbox.Grant{
		Read: slices.Concat(work, named.Read, p.git.Borrowed, []string{e.outputDir(task.Run)}), Write: []string{temp},
		Around: append([]string{p.git.Top}, p.git.Settings...), Guarded: work, NoTCP: named.NoTCP,
	}
	if !p.replica {
		grant.Guarded = append([]string{p.main.Root()}, work...)
	}
	if task.Access != facade.AccessReadOnly {
		grant.Write = append(grant.Write, work...)
	}
	library, _ := e.library(p.main, false)
	for _, skill := range library.Skills {
		grant.Read = append(grant.Read, skill.Dir)
	}
	return p.Confined(e.policies.of(e.machine(), grant), "TMPDIR="+temp, "TMP="+temp, "TEMP="+temp), nil
}

func (e *Executor) surveyMachine() sandbox.Machine {
	private := []string{e.settings.StateDir, e.settings.ConfigDir}
	for _, provider := range e.settings.Providers {
		private = append(private, provider.KeySource) // The name of a variable is no absolute path, and is passed over.
	}
	return sandbox.Survey(e.settings.Getenv, private...)
}

// beyond returns the folders outside its workspace that an agent's file tools may read in, and write to.
func (e *Executor) beyond(task facade.Task) (read, write []string) {
	if task.Access == facade.AccessFull {
		return nil, []string{workspace.Anywhere}
	}
	return append([]string{e.outputDir(task.Run)}, e.settings.Sandbox.Read...), append([]string{TempDir(e.settings.StateDir, task.Run)}, e.settings.Sandbox.Write...)
}

var (
	denied      = regexp.MustCompile(`(?im)^.*(permission denied|\bEACCES\b).*$`)
	unconnected = regexp.MustCompile(`(?im)^.*((failed to|could not|couldn't|cannot) connect|dial tcp|(connect|bind|listen|urlopen)\b.*(permission denied|\bEACCES\b)).*$`)
)

// explainRefusal says what a confined command seems to have been refused, and how to allow it. The kernel
// tells no more than EACCES, so this goes by the output. It returns "" if there is no sign of one.
func (e *Executor) explainRefusal(w *workspace.Workspace, access facade.Access, output string) string {
	if !w.IsConfined() {
		return ""
	}
	output, noTCP := output[max(0, len(output)-64<<10):], e.settings.Sandbox.NoTCP
	line, may, cure := denied.FindString(output), "write only in the workspace and $TMPDIR, and read little else", "read or write under [sandbox] in config.toml, or --access"
	if access == facade.AccessReadOnly {
		may, cure = "write only in $TMPDIR, and read little besides the workspace", "read under [sandbox] in config.toml, or for writes a wider --access and persona"
	}
	if refused := unconnected.FindString(output); noTCP && refused != "" {
		line, may, cure = refused, "use no TCP", "network under [sandbox] in config.toml"
	} else if noTCP {
		cure += "; TCP is cut by network under [sandbox]"
	}
	if line == "" {
		return ""
	}
	return e.Redact(fmt.Sprintf("%q may be the sandbox: with %s access, commands may %s. Only the user can allow more, with %s",
		textfile.Clip(strings.TrimSpace(line), 120), facade.AccessFull.Narrow(access), may, cure))
}
