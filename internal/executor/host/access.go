package host

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/workspace"
)

// Unconfined says why processes are not confined under these settings, or returns nil.
func Unconfined(settings config.Settings) error {
	if settings.Sandbox.Off {
		return errors.New("the settings have enabled = false under [sandbox]")
	}
	return sandbox.Missing()
}

// Exposed returns the paths of the secrets that confined processes can read all the same, because
// they lie in the workspace at root or in a folder that the settings allow.
func (e *Executor) Exposed(root string) (secrets []string) {
	open := slices.Concat([]string{root}, e.settings.Sandbox.Read, e.settings.Sandbox.Write)
	for _, secret := range sandbox.Secrets(e.settings.Getenv, e.settings.StateDir, e.settings.ConfigDir) {
		if slices.ContainsFunc(open, func(dir string) bool { return sandbox.Holds(dir, secret) }) {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

// TempDir returns the private temporary folder of a run or a goal. Its name is short, because the
// path of a socket that is made there may have only about 100 bytes.
func TempDir(stateDir, id string) string {
	return filepath.Join(stateDir, "tmp", id[max(0, len(id)-12):])
}

// ToolsDir returns the folder in which confined processes keep the tools and caches that they do not share with
// the user.
func ToolsDir(stateDir string) string { return filepath.Join(stateDir, "tools") }

// makeTempDir returns a run's TempDir with its links resolved, and makes it if it is missing.
func (e *Executor) makeTempDir(run string) (string, error) {
	temp := TempDir(e.settings.StateDir, run)
	err := os.MkdirAll(temp, 0o700)
	if err == nil {
		temp, err = filepath.EvalSymlinks(temp)
	}
	if err != nil {
		return "", &facade.Stop{Reason: facade.StopMachine, Message: "make a temporary folder: " + err.Error()}
	}
	return temp, nil
}

// A place is where a task works: the user's workspace, or a checkout of it.
type place struct {
	// Workspace is the folder that the task works in, not yet confined.
	*workspace.Workspace
	// git holds the folders that git needs there.
	git workspace.GitFolders
	// main is the user's workspace, which is another folder for an isolated role.
	main *openWorkspace
	// replica says that the task is another machine's. main is then only the folder that the worker
	// was started in, which may be a home folder whose caches must stay writable.
	replica bool
	// linked holds what a checkout's set-up has linked to in the user's repository.
	linked []string
	// trace is the file in which git notes the task's commands. Empty means none.
	trace string
	// original is the top of the repository that a checkout is of. It is empty for the user's workspace.
	original string
}

func (p place) isCheckout() bool { return p.Root() != p.main.Root() || p.main.ofGoal != nil }

// withLinksResolved returns the settings with the paths that they lead to now. No link that an agent makes later
// is then followed.
func withLinksResolved(allowed config.Sandbox) config.Sandbox {
	resolve := func(paths []string) (targets []string) {
		for _, path := range paths {
			targets = append(targets, cmp.Or(append(sandbox.Resolved([]string{path}), path)...))
		}
		return targets
	}
	allowed.Read = resolve(allowed.Read)
	allowed.Write = resolve(allowed.Write)
	return allowed
}

// confine returns the view of a place in which a task's commands run: with the task's access, and with variables
// that suit work which nobody attends.
func (e *Executor) confine(p place, task facade.Task) (*workspace.Workspace, error) {
	return e.confineWith(p, task, func(*sandbox.Grant) {})
}

// confineWith is confine for a program that needs another grant than a command, which adjust makes of that.
func (e *Executor) confineWith(p place, task facade.Task, adjust func(*sandbox.Grant)) (*workspace.Workspace, error) {
	view, err := e.withCheckoutPaths(unattended(p, task), p)
	if err != nil || task.Access == facade.AccessFull {
		return view, err
	}
	temp, err := e.makeTempDir(task.Run)
	if err != nil {
		return nil, err
	}
	view = view.With("TMPDIR="+temp, "TMP="+temp, "TEMP="+temp)
	if Unconfined(e.settings) != nil {
		return view, nil
	}
	furnishings, err := e.furnished()
	if err != nil {
		return nil, &facade.Stop{Reason: facade.StopMachine, Message: "make the folder for agents' tools: " + err.Error()}
	}
	if task.Ask != nil { // Only what exists can be allowed. If it cannot be made, the agent is told when it matters.
		_ = os.MkdirAll(e.outputDir(task.Run), 0o700)
	}
	grant := e.grant(p, task, temp)
	adjust(&grant)
	grant.Mounts = e.mountsFor(p, grant, temp)
	if grant.Mounts != nil {
		grant.Mounts.StandIns = maps.Clone(furnishings.StandIns)
		isGranted := func(file, _ string) bool { return sandbox.AnyHolds(grant.Read, file) }
		maps.DeleteFunc(grant.Mounts.StandIns, isGranted)
	}
	environ := slices.Concat(furnishings.Environ, p.main.projectEnviron(e.machine()))
	view = view.Confined(e.policies.of(e.machine(), grant), environ...)
	return e.withoutSigning(withJavaTemp(view, temp), p), nil
}

// mountsFor returns those that processes with a grant get, or nil if this machine allows none.
func (e *Executor) mountsFor(p place, grant sandbox.Grant, temp string) *sandbox.Mounts {
	e.mountTrial.Do(func() { e.canMount = tryMounts(p.main.Workspace, temp) == nil })
	if !e.canMount {
		return nil
	}
	if e.machine().UsesTmp(grant) {
		return &sandbox.Mounts{}
	}
	return &sandbox.Mounts{Tmp: temp}
}

// tryMounts starts a process with mounts of its own. Only a trial tells whether the kernel, a container and a
// security module all allow that.
func tryMounts(w *workspace.Workspace, temp string) error {
	policy := &sandbox.Policy{Read: []string{"/"}, Mounts: &sandbox.Mounts{Tmp: temp}}
	command := workspace.Command{Name: "/bin/sh", Args: []string{"-c", ":"}, Outside: "/", Timeout: time.Minute}
	// The answer is kept for the whole launch, so a stop must not cut it short.
	_, err := w.Confined(policy).Run(context.Background(), command)
	return err
}

// ProbeMounts says why confined processes get no /tmp and no pseudo-terminals of their own, or returns nil. Call
// EndBackground afterwards.
func (e *Executor) ProbeMounts(dir string) error {
	w, err := e.open(dir)
	if err != nil {
		return err
	}
	return tryMounts(w.Workspace, w.Root())
}

// confineGit returns the view in which the engine runs a git that may start an agent's programs.
func (e *Executor) confineGit(w *workspace.Workspace, access facade.Access, grant sandbox.Grant) *workspace.Workspace {
	if access == facade.AccessFull || Unconfined(e.settings) != nil {
		return w
	}
	grant.Read = slices.Concat(grant.Read, e.allowed.Read, e.allowed.Write)
	grant.NoTCP = e.settings.Sandbox.NoTCP
	return w.Confined(e.machine().Policy(grant))
}

// grant returns what a task's commands may reach in a place. temp is their temporary folder.
func (e *Executor) grant(p place, task facade.Task, temp string) sandbox.Grant {
	work := slices.Concat([]string{p.Root()}, p.git.Repository, e.allowed.Write)
	grant := sandbox.Grant{
		Read:    slices.Concat(work, e.allowed.Read, p.git.Borrowed, []string{e.outputDir(task.Run)}),
		Write:   []string{temp, ToolsDir(e.settings.StateDir)},
		Around:  slices.Concat([]string{p.git.Top}, p.git.Settings, p.linked),
		Guarded: work,
		NoTCP:   e.allowed.NoTCP,
	}
	if p.isCheckout() {
		grant.Read = append(grant.Read, supportDir(e.settings.StateDir))
	}
	if !p.replica {
		shared := sandbox.MaybeSharedAbove(p.main.Root(), cmp.Or(p.original, p.git.Top))
		grant.Guarded = slices.Concat([]string{p.main.Root()}, shared, work)
	}
	if p.trace != "" {
		grant.Write = append(grant.Write, p.trace)
	}
	if checkout := p.main.ofGoal; checkout != nil {
		grant.Write = append(grant.Write, checkout.temp)
		grant.Guarded = append(grant.Guarded, checkout.original)
	}
	if task.Access != facade.AccessReadOnly {
		grant.Write = slices.Concat(grant.Write, work, sandbox.SharedAbove(p.Root(), p.git.Top))
	}
	grant.Read = append(grant.Read, e.settings.PluginRoots()...)
	for _, skill := range p.main.knowledge().Skills {
		grant.Read = append(grant.Read, skill.Dir)
	}
	return grant
}

// surveyMachine finds what confined processes need, and keeps glmflow's own folders and key files from them.
func (e *Executor) surveyMachine() sandbox.Machine {
	private := []string{e.settings.StateDir, e.settings.ConfigDir}
	for _, provider := range e.settings.Providers {
		// The source is a file or the name of a variable. Survey passes over what is no absolute path.
		private = append(private, provider.KeySource)
	}
	return sandbox.Survey(e.settings.Getenv, private...)
}

// furnish fills the ToolsDir.
func (e *Executor) furnish() (sandbox.Furnishings, error) {
	allowed := slices.Concat(e.settings.Sandbox.Read, e.settings.Sandbox.Write)
	return e.machine().Furnish(ToolsDir(e.settings.StateDir), allowed)
}

// beyond returns the folders outside its workspace that an agent's file tools may read in, and write to.
func (e *Executor) beyond(task facade.Task) (read, write []string) {
	if task.Access == facade.AccessFull {
		return nil, []string{workspace.Anywhere}
	}
	read = slices.Concat([]string{e.outputDir(task.Run)}, e.settings.Sandbox.Read, e.settings.PluginRoots())
	write = append([]string{TempDir(e.settings.StateDir, task.Run)}, e.settings.Sandbox.Write...)
	return read, write
}
