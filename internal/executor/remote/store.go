package remote

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
)

const (
	// historyTime is how long the repository's history may take to go either way.
	historyTime = 30 * time.Minute
	// maxTries is how often insist tries.
	maxTries = 4
	// stepsAtOnce is how many steps are read with one git command, and how many one folder of a
	// dispatch holds. The second makes it part of the store's format.
	stepsAtOnce = 64
)

var (
	errGone  = errors.New("the store no longer has the dispatch")
	errTaken = errors.New("another worker has taken over, or the run no longer wants the work")
)

// A store is the git remote of one run, as seen from a local repository.
type store struct {
	// w is the local repository, which is bare.
	w *workspace.Workspace
	// address is the remote's URL or path.
	address string
	// run is the id of the run.
	run string
	// local starts the names of its own refs, so that no lock which a killed process left is in the way.
	local string
}

func openStore(gitDir string, environ []string, address, run string) (*store, error) {
	w, err := workspace.Open(gitDir, environ)
	return &store{w: w, address: address, run: run, local: refOf(run, rand.Text()[:8]) + "/"}, err
}

// makeStore is openStore for a local repository that may not exist yet. That borrows the objects of
// the repository lender, unless lender is empty.
func makeStore(ctx context.Context, gitDir string, environ []string, t ticket, lender string) (*store, error) {
	if err := os.MkdirAll(gitDir, 0o700); err != nil {
		return nil, err
	}
	s, err := openStore(gitDir, environ, t.Store, t.Run)
	if err != nil {
		return s, err
	}
	_, err = s.git(ctx, workspace.Command{Args: []string{
		"-c", "init.defaultRefFormat=files", "init", "--quiet", "--bare", "--template=",
		"--object-format=" + worktree.FormatOf(t.Job),
	}})
	if err != nil || lender == "" {
		return s, err
	}
	alternates := filepath.Join(gitDir, "objects", "info", "alternates")
	return s, os.WriteFile(alternates, []byte(filepath.Join(lender, "objects")+"\n"), 0o600)
}

// git runs a command in the local repository.
func (s *store) git(ctx context.Context, command workspace.Command) (string, error) {
	options := []string{
		"--git-dir", s.w.Root(),
		// Collecting garbage would drop the states of checkouts, which no ref holds.
		"-c", "gc.auto=0", "-c", "maintenance.auto=false",
		"-c", "core.fsync=loose-object,pack", "-c", "core.fsyncMethod=batch",
	}
	command.Args = append(options, command.Args...)
	command.Env = []string{"GIT_ALLOW_PROTOCOL=" + protocols, "GIT_TERMINAL_PROMPT=0"}
	return s.w.Git(ctx, command)
}

// insist calls try again, after pauses that grow, for as long as its error may be a passing one.
func insist(ctx context.Context, try func() error) error {
	pause := 500 * time.Millisecond
	for tries := 1; ; tries++ {
		err := try()
		isFinal := errors.Is(err, errGone) || errors.Is(err, errTaken) || errors.Is(err, workspace.ErrTimeout)
		if err == nil || isFinal || tries == maxTries {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
		pause *= 2
	}
}

// A change is the content of a commit.
type change struct {
	// parents are the commit's. It starts with the files of the first.
	parents []string
	// fresh says that it starts with no files instead.
	fresh bool
	// state, if set, is a checkout's. Its two trees become the folders base and files.
	state string
	// blobs holds further files, by path.
	blobs map[string][]byte
}

// commit makes a commit for the ref with a name, and sends nothing.
func (s *store) commit(ctx context.Context, name string, c change) (string, error) {
	var in strings.Builder
	fmt.Fprintf(&in, "commit %s\nmark :1\n", s.local+name)
	fmt.Fprintf(&in, "committer glmflow <glmflow@localhost> %d +0000\ndata 8\nglmflow\n", time.Now().Unix())
	for i, parent := range c.parents {
		if i == 0 {
			fmt.Fprintln(&in, "from", parent)
		} else {
			fmt.Fprintln(&in, "merge", parent)
		}
	}
	if c.fresh {
		in.WriteString("deleteall\n")
	}
	if base, files, ok := worktree.Trees(c.state); ok {
		fmt.Fprintf(&in, "M 040000 %s base\nM 040000 %s files\n", base, files)
	}
	for path, data := range c.blobs {
		fmt.Fprintf(&in, "M 100644 inline %s\ndata %d\n%s\n", path, len(data), data)
	}
	in.WriteString("\nget-mark :1\n")
	out, err := s.git(ctx, workspace.Command{Args: []string{"fast-import", "--quiet", "--force"}, Stdin: in.String()})
	return strings.TrimSpace(out), err
}

// push sends refs to the store. lease, unless empty, is "REF:COMMIT": if the store has another commit
// there, the error is errTaken.
func (s *store) push(ctx context.Context, limit time.Duration, lease string, refs ...string) error {
	args := []string{"push", "--porcelain", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no"}
	if lease != "" {
		args = append(args, "--force-with-lease="+lease)
	}
	return insist(ctx, func() error {
		out, err := s.git(ctx, workspace.Command{Args: append(append(args, "--", s.address), refs...), Timeout: limit})
		if strings.Contains(out, "(stale info)") {
			return errTaken
		} else if err != nil {
			return fmt.Errorf("write to the store %s: %w", s.address, err)
		}
		return nil
	})
}

// advance moves a ref of the store from a commit, or from nothing, to another.
func (s *store) advance(ctx context.Context, name, from, to string, limit time.Duration) error {
	ref := refOf(s.run, name)
	return s.push(ctx, limit, ref+":"+from, to+":"+ref)
}

// tip returns the commit of a ref as it was last fetched.
func (s *store) tip(ctx context.Context, name string) (string, error) {
	out, err := s.git(ctx, workspace.Command{Args: []string{"rev-parse", "--verify", s.local + name}})
	return strings.TrimSpace(out), err
}

// seal gives a dispatch an ending unless it has one, so that a worker which is still at it can store
// nothing more, and none goes on with it. Its steps stay. The first known of them are not read again.
func (s *store) seal(ctx context.Context, id string, known int) error {
	for {
		if err := s.fetch(ctx, id, 0); errors.Is(err, errGone) {
			return nil
		} else if err != nil {
			return err
		}
		steps, err := s.steps(ctx, id, known)
		if err != nil || hasEnding(steps) {
			return err
		}
		tip, err := s.tip(ctx, id)
		if err != nil {
			return err
		}
		last, _ := encode(step{Ending: &ending{}}) // It is empty.
		blobs := map[string][]byte{stepPath(known + len(steps)): last}
		commit, err := s.commit(ctx, id, change{parents: []string{tip}, blobs: blobs})
		if err == nil {
			err = s.advance(ctx, id, tip, commit, 0)
		}
		if !errors.Is(err, errTaken) {
			return err
		}
	}
}

// fetch brings in a ref of the store.
func (s *store) fetch(ctx context.Context, name string, limit time.Duration) error {
	ref := refOf(s.run, name)
	args := []string{
		"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
		"--", s.address, "+" + ref + ":" + s.local + name,
	}
	_, err := s.git(ctx, workspace.Command{Args: args, Timeout: limit})
	if err == nil {
		return nil
	}
	names, listErr := s.list(ctx, name)
	if listErr == nil && len(names) == 0 {
		return errGone
	}
	return fmt.Errorf("read from the store %s: %w", s.address, err)
}

// list returns the names of the run's refs in the store that match a pattern.
func (s *store) list(ctx context.Context, pattern string) (names []string, err error) {
	args := []string{"ls-remote", "--refs", "--", s.address, refOf(s.run, pattern)}
	out, err := s.git(ctx, workspace.Command{Args: args})
	for line := range strings.Lines(out) {
		if _, name, _ := strings.Cut(strings.TrimSpace(line), "\t"+refOf(s.run, "")); isName(name) {
			names = append(names, name)
		}
	}
	return names, err
}

// read returns objects, up to the first that is missing.
func (s *store) read(ctx context.Context, names ...string) (objects [][]byte, err error) {
	wanted := strings.Join(names, "\n") + "\n"
	out, err := s.git(ctx, workspace.Command{Args: []string{"cat-file", "--batch"}, Stdin: wanted})
	for in := bufio.NewReader(strings.NewReader(out)); err == nil; {
		header, _ := in.ReadString('\n')
		fields := strings.Fields(header)
		if len(fields) != 3 {
			break
		}
		size, _ := strconv.Atoi(fields[2]) // git has written it.
		data := make([]byte, size+len("\n"))
		_, err = io.ReadFull(in, data)
		objects = append(objects, data[:size])
	}
	return objects, err
}

func stepPath(number int) string { return fmt.Sprintf("steps/%d/%d.json", number/stepsAtOnce, number) }

// steps returns the steps of a dispatch that has been fetched, but for the first known of them.
func (s *store) steps(ctx context.Context, id string, known int) (steps []step, err error) {
	for {
		var names []string
		for i := range stepsAtOnce {
			names = append(names, s.local+id+":"+stepPath(known+len(steps)+i))
		}
		objects, err := s.read(ctx, names...)
		if err != nil {
			return nil, err
		}
		for _, data := range objects {
			var next step
			if err := errors.Join(decode(data, &next), next.check()); err != nil {
				return nil, err
			}
			steps = append(steps, next)
		}
		if len(objects) < stepsAtOnce {
			return steps, nil
		}
	}
}
