//go:build unix

package host_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
)

// slowGit installs a git whose first call writes to the pipe ~/started, and then waits for the pipe
// ~/proceed. Each call adds its arguments to ~/calls.
const slowGit = `echo text > a; mkfifo ~/started ~/proceed
cat > ~/bin/new <<END
#!/bin/sh
echo "\$@" >> ~/calls
if mkdir ~/first 2> /dev/null; then echo > ~/started; read line < ~/proceed; fi
exec $(command -v git) "\$@"
END
chmod +x ~/bin/new; mv ~/bin/new ~/bin/git`

// begin starts a task, and returns a function that waits for its error.
func (r *rig) begin(ctx context.Context, task facade.Task) (wait func() error) {
	done := make(chan error, 1)
	go func() {
		_, err := r.Execute(ctx, task)
		done <- err
	}()
	return func() error {
		select {
		case err := <-done:
			return err
		case <-time.After(time.Minute):
			return errors.New("the task is stuck")
		}
	}
}

// awaitGit returns once slowGit hangs.
func (r *rig) awaitGit() {
	if _, err := os.ReadFile(filepath.Join(r.home, "started")); err != nil {
		r.t.Fatal(err)
	}
}

func TestAGitThatHangsHoldsUpOnlyTheTasksThatNeedIt(t *testing.T) {
	r := newRig(t, slowGit)
	first := r.begin(t.Context(), r.shell("true"))
	r.awaitGit()

	if err := r.begin(t.Context(), r.task(facade.OpRead, "a"))(); err != nil {
		t.Errorf("a read in the same workspace: %v", err)
	}
	elsewhere := r.shell("true")
	elsewhere.Workspace = t.TempDir()
	if err := r.begin(t.Context(), elsewhere)(); err != nil {
		t.Errorf("a command in another workspace: %v", err)
	}
	impatient, giveUp := context.WithCancel(t.Context())
	second := r.begin(impatient, r.shell("true"))
	giveUp()
	if err := second(); !errors.Is(err, context.Canceled) {
		t.Errorf("a command that was stopped while it waited for the same answer: %v", err)
	}

	r.sh("echo > ~/proceed")
	if err := first(); err != nil {
		t.Errorf("the first command: %v", err)
	}
}

func TestALookupThatWasStoppedIsNotTheAnswer(t *testing.T) {
	r := newRig(t, slowGit)
	ctx, stop := context.WithCancel(t.Context())
	first := r.begin(ctx, r.shell(": > ran"))
	r.awaitGit()
	second := r.begin(t.Context(), r.shell("true"))
	stop()
	if err := first(); !errors.Is(err, context.Canceled) {
		t.Fatalf("the command that was stopped: %v", err)
	}
	if err := second(); err != nil {
		t.Errorf("the command that was not stopped: %v", err)
	}
	r.sh("test ! -e ran")
	if controls := r.Controls(t.Context(), r.dir); controls[filepath.Join(r.dir, ".git", "config")] == "" {
		t.Errorf("the repository is not known: %v", controls)
	}
}

func TestControlsAreUnknownOnlyIfGitCouldNotBeAsked(t *testing.T) {
	r := newRig(t, "")
	stopped, stop := context.WithCancel(t.Context())
	stop()
	// An empty answer would make every file seem new at the end of the launch.
	if controls := r.Controls(stopped, r.dir); controls != nil {
		t.Errorf("before git was asked: %#v", controls)
	}
	r.do(r.shell("true"))
	if controls := r.Controls(stopped, r.dir); len(controls) == 0 {
		t.Error("after git was asked, there are none")
	}
}

func TestGitIsAskedOnceWhereTheRepositoryIs(t *testing.T) {
	r := newRig(t, "mkdir ~/first; "+slowGit)
	var tasks sync.WaitGroup
	for range 4 {
		tasks.Go(func() {
			if _, err := r.Execute(t.Context(), r.shell("true")); err != nil {
				t.Error(err)
			}
		})
	}
	tasks.Wait()
	r.do(r.shell("true"))
	if count := r.sh("grep -c show-toplevel ~/calls"); count != "1\n" {
		t.Errorf("git was asked %s times", count)
	}
}
