package worktree

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

// relay is the filter process of a confined git. It makes two pipes in a folder of its own, names that
// folder on the pipe for calls, and then only copies. Its arguments are the broker's folder, and the
// number of the filter. Opening a pipe for reading and writing never waits.
const relay = `cd %s && d=$(mktemp -d XXXXXXXX) && mkfifo $d/in $d/out && : >$d/faults && exec 3<>$d/in &&
echo %d $d >calls || exit 1
{ cat $d/out; cat $d/faults >&2; rm -r $d; } 3>&- &
exec cat >&3`

// A broker takes the calls of an agent's git for a filter.
type broker struct {
	// checkout is a copy, since the original is for one goroutine.
	checkout Checkout
	// names lists the filters, by their numbers.
	names []string
	// folder holds the pipes. The agent can write to it, so no path may lead out.
	folder *os.Root
}

// ServeFilters runs the repository's filters for the confined git of an agent, until stop is called.
// temp is a folder that the agent may write to. Call it after Enter.
func (c *Checkout) ServeFilters(ctx context.Context, temp string) (stop func(), err error) {
	b := &broker{checkout: *c, names: slices.Sorted(maps.Keys(c.filters()))}
	if len(b.names) == 0 {
		return func() {}, nil
	}
	dir, err := os.MkdirTemp(temp, "filters")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var sessions sync.WaitGroup
	stop = func() {
		cancel()
		sessions.Wait()
		_ = c.writeFilterSettings(c.directFilters()) // If it fails, so does the next git there that needs a filter.
		_ = os.RemoveAll(dir)
	}
	calls, err := b.open(ctx, dir)
	if err != nil {
		stop()
		return nil, err
	}
	sessions.Go(func() {
		for lines := bufio.NewScanner(calls); lines.Scan(); {
			call := lines.Text()
			sessions.Go(func() { _ = b.serve(ctx, call) }) // The agent's git says that its filter failed.
		}
	})
	return stop, nil
}

// open makes the pipe for calls, which ends with ctx, and points the checkout's git to it.
func (b *broker) open(ctx context.Context, dir string) (calls *os.File, err error) {
	b.folder, err = os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = b.folder.Close() })
	if err := syscall.Mkfifo(filepath.Join(dir, "calls"), 0o600); err != nil {
		return nil, fmt.Errorf("make a pipe in %s: %w", dir, err)
	}
	calls, err = b.folder.OpenFile("calls", os.O_RDWR|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = calls.Close() })
	relays := map[string]filter{}
	for number, name := range b.names {
		relays[name] = filter{process: fmt.Sprintf(relay, shellQuote(dir), number)}
	}
	return calls, b.checkout.writeFilterSettings(relays)
}

// serve holds the session that one line on the pipe for calls asks for.
func (b *broker) serve(ctx context.Context, call string) error {
	var number int
	var dir string
	if _, err := fmt.Sscan(call, &number, &dir); err != nil || number < 0 || number >= len(b.names) {
		return fmt.Errorf("%q is no call", call)
	}
	in, inErr := b.folder.OpenFile(dir+"/in", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	out, outErr := b.folder.OpenFile(dir+"/out", os.O_RDWR|syscall.O_NONBLOCK, 0)
	faults, faultsErr := b.folder.OpenFile(dir+"/faults", os.O_WRONLY|syscall.O_NONBLOCK, 0)
	hangUp := func() { _ = errors.Join(faults.Close(), in.Close(), out.Close()) }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	if err := errors.Join(inErr, outErr, faultsErr); err != nil {
		return err
	}
	st, err := b.checkout.openStage()
	if err != nil {
		_, _ = fmt.Fprintln(faults, "glmflow:", err)
		return err
	}
	defer st.close()
	s := session{
		stage:  st,
		filter: b.names[number],
		of:     parseState(b.checkout.record.State),
		in:     bufio.NewReader(in),
		out:    out,
		faults: faults,
	}
	return s.serve(ctx)
}
