package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

const (
	leastFreeBytes = 100e6
	ampleFreeBytes = 1e9
	gitCheckTime   = 10 * time.Second
)

// nearestThere returns the path, or else the nearest one above it that exists.
func nearestThere(path string) string {
	for {
		if _, err := os.Stat(path); err == nil || filepath.Dir(path) == path {
			return path
		}
		path = filepath.Dir(path)
	}
}

// checkJournal makes neither the folder nor the journal.
func (e *examination) checkJournal(context.Context) []view.Finding {
	dir := e.settings.StateDir
	if dir == "" {
		return []view.Finding{skipped("there is no state folder")}
	}
	trial, err := os.CreateTemp(nearestThere(dir), ".glmflow-doctor-")
	if err == nil {
		err = errors.Join(trial.Close(), os.Remove(trial.Name()))
	}
	if err != nil {
		return []view.Finding{
			problem(fmt.Sprintf("the state folder %s cannot be written to: %v", dir, err),
				"Set GLMFLOW_HOME to a folder that you can write to."),
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "journal.db")); errors.Is(err, fs.ErrNotExist) {
		return []view.Finding{fine("there is none yet; the first run makes it in %s", dir)}
	}
	size, err := readJournal(dir)
	switch {
	case errors.Is(err, journal.ErrDamaged) || errors.Is(err, journal.ErrTooNew):
		return []view.Finding{withItsFix(err.Error())}
	case err != nil:
		return []view.Finding{
			problem(err.Error(),
				"Make "+dir+" and its files yours to read and write, or set GLMFLOW_HOME to another folder."),
		}
	}
	return []view.Finding{fine("the journal in %s opens and lists its runs; it takes %.1f MB", dir, float64(size)/1e6)}
}

func readJournal(dir string) (size int64, err error) {
	j, err := journal.Open(dir)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, j.Close()) }()
	for _, err := range j.Runs("") {
		if err != nil {
			return 0, err
		}
	}
	return j.Size(), nil
}

func (e *examination) checkDisk(context.Context) []view.Finding {
	findings := about("of the workspace", diskFinding(freeBytes(e.workspace)))
	if dir := e.settings.StateDir; dir != "" {
		findings = append(findings, about("of the journal", diskFinding(freeBytes(nearestThere(dir))))...)
	}
	return findings
}

func diskFinding(free float64, err error) view.Finding {
	const fix = "Free some space, because a full disk stops a run. To delete old runs: glmflow prune --all"
	switch {
	case err != nil:
		return skipped("its free space is unknown: " + err.Error())
	case free < leastFreeBytes:
		return problem(fmt.Sprintf("only %.0f MB is free", free/1e6), fix)
	case free < ampleFreeBytes:
		return warning(fmt.Sprintf("only %.0f MB is free", free/1e6), fix)
	}
	return fine("%.1f GB is free", free/1e9)
}

// checkGit only warns, because a script that makes no git call runs without it.
func (e *examination) checkGit(ctx context.Context) []view.Finding {
	ctx, cancel := context.WithTimeout(ctx, gitCheckTime)
	defer cancel()
	git := func(args ...string) (string, error) {
		command := exec.CommandContext(ctx, "git", args...)
		command.Dir = e.workspace
		command.Env = e.settings.ChildEnviron()
		command.WaitDelay = time.Second
		out, err := command.CombinedOutput()
		return strings.TrimSpace(string(out)), err
	}
	version, err := git("--version")
	if err != nil {
		return []view.Finding{
			warning("it does not run, so a script's git calls will fail: "+err.Error(),
				"Install git, and put it on the PATH."),
		}
	}
	top, err := git("rev-parse", "--show-toplevel")
	if err != nil {
		return []view.Finding{
			warning("a script's git calls will fail in this workspace: "+top,
				"Work in a repository, or make one: git init"),
		}
	}
	return []view.Finding{fine("%s, with the repository at %s", version, top)}
}
