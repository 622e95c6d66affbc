package worktree

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

// A confined agent's git cannot run a filter that needs a key: what the filter could read, the agent
// could too. So its git is given a filter process that only passes bytes on, to this process. A session
// answers there, in git's protocol for such processes, and runs the real filter on a stage.

// A session serves one filter to one git command of an agent.
type session struct {
	*stage
	// filter is its name.
	filter string
	// of is the checkout's state when the task began.
	of state
	// in brings git's packets.
	in *bufio.Reader
	// out takes the answers.
	out io.Writer
	// faults takes what the agent is to read on git's standard error.
	faults io.Writer
}

// serve answers until git closes its end.
func (s *session) serve(ctx context.Context) error {
	for _, answer := range [][]string{{"git-filter-server", "version=2"}, {"capability=clean", "capability=smudge"}} {
		if _, err := readPacketList(s.in); err != nil {
			return err
		}
		if err := writePacketList(s.out, answer...); err != nil {
			return err
		}
	}
	for {
		request, err := readPacketList(s.in)
		if err != nil {
			return err
		}
		if err := s.answer(ctx, request["command"], request["pathname"]); err != nil {
			return err
		}
	}
}

// answer reads the content of one request, and sends what the filter makes of it.
func (s *session) answer(ctx context.Context, direction, file string) error {
	given, made := filepath.Join(s.home, "given"), filepath.Join(s.home, "made")
	if err := fill(given, func(w io.Writer) error { return readPackets(s.in, w) }); err != nil {
		return err
	}
	err := fill(made, func(w io.Writer) error { return s.convertOne(ctx, direction, file, given, w) })
	if err != nil {
		_, _ = fmt.Fprintf(s.faults, "glmflow: the filter %q failed on %s: %v\n", s.filter, file, err)
		return writePacketList(s.out, "status=error")
	}
	result, err := os.Open(made)
	if err != nil {
		return err
	}
	defer func() { _ = result.Close() }()
	if err := writePacketList(s.out, "status=success"); err != nil {
		return err
	}
	if err := writePackets(s.out, result); err != nil {
		return err
	}
	return writePacketList(s.out) // The status stays.
}

// fill makes a private file anew, and has write fill it.
func fill(path string, write func(io.Writer) error) error {
	_ = os.Remove(path) // There may be none.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// convertOne runs the filter on the content at given, which is that of a file of the checkout.
func (s *session) convertOne(ctx context.Context, direction, file, given string, out io.Writer) error {
	isInGit := slices.Contains(strings.Split(strings.ToLower(file), "/"), ".git")
	if !filepath.IsLocal(file) || filepath.ToSlash(filepath.Clean(file)) != file || file == "." || isInGit {
		return errors.New("that is no path of a working file")
	}
	if direction == "clean" {
		if blob := s.committedFormOf(ctx, file, given); blob != "" {
			return s.copyBlob(ctx, out, blob)
		}
	}
	if err := s.clear(); err != nil {
		return err
	}
	options, err := s.readyFilter(s.filter, direction, []string{file})
	if err != nil {
		return err
	}
	// The agent's git does the other conversions itself.
	if err := s.setAttributes(file, "filter="+s.filter+" -text -ident -working-tree-encoding"); err != nil {
		return err
	}
	if direction == "smudge" {
		blob, err := s.ask(ctx, "", "hash-object", "-w", "--no-filters", "--", given)
		if err != nil {
			return err
		}
		show := append(options, "cat-file", "--filters", "--path="+file, blob)
		_, err = s.execute(ctx, workspace.Command{Args: show, Stdout: out})
		return err
	}
	if err := os.Rename(given, filepath.Join(s.top(), file)); err != nil {
		return err
	}
	blob, err := s.ask(ctx, "", append(options, "hash-object", "-w", "--", file)...)
	if err != nil {
		return err
	}
	if _, err := s.execute(ctx, workspace.Command{Args: []string{"cat-file", "blob", blob}, Stdout: out}); err != nil {
		return err
	}
	return s.noteCleaned(blob)
}

// committedFormOf returns the blob that the user's commit has for a file, if the content at given is
// that file unchanged. This spares a filter that is slow, and one whose output differs each time.
func (s *session) committedFormOf(ctx context.Context, file, given string) string {
	content, err := s.entryAt(given)
	if err != nil || s.of.pristine == "" {
		return ""
	}
	out, err := s.run(ctx, "", "rev-parse", s.of.pristine+":"+file, s.of.head+":"+file)
	blobs := strings.Fields(out)
	if err != nil || len(blobs) != 2 || blobs[0] != content.Blob || blobs[0] == blobs[1] {
		return ""
	}
	return blobs[1]
}
