package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/executor/host"
	"github.com/glmflow/glmflow/internal/executor/remote/bridge"
)

// beatGap is the time between a worker's signs of life. A stop reaches it in the reply to one.
const beatGap = time.Second

var errParting = errors.New("it was told to end")

// WorkerOptions say what a worker serves, and how. All but Store are required.
type WorkerOptions struct {
	Server
	// Slots is how many tasks it carries out at once, and Access the most that any gets.
	Slots  int
	Access facade.Access
	// Store, if set, is where it looks for all work, whichever address the run has for that.
	Store string
	// Workspace is its own folder, and StateDir where it makes checkouts.
	Workspace, StateDir string
	// NewExecutor returns one for a single task. noProject is the run's wish.
	NewExecutor func(noProject bool) *host.Executor
	// Cautions say where its confinement does not hold. Runs are told.
	Cautions []string
	// Log gets a line for each event, from many goroutines.
	Log func(line string)
}

type worker struct {
	WorkerOptions
	name    string
	folders *folders
	// started is closed once helper is set.
	started chan struct{}
	helper  *helper

	running  sync.WaitGroup
	mu       sync.Mutex
	attempts map[string]*attempt
}

// Work serves a queue until ctx ends. Then it stores the work that it has, which other workers go on with.
func Work(ctx context.Context, opts WorkerOptions) (err error) {
	machine, _ := os.Hostname() // The id of the process is left.
	w := &worker{WorkerOptions: opts, name: fmt.Sprint(machine, ":", os.Getpid()), started: make(chan struct{}), attempts: map[string]*attempt{}}
	if w.folders, err = openFolders(opts.StateDir); err != nil {
		return fmt.Errorf("make the worker's folder: %w", err)
	}
	defer w.folders.close()
	work, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	defer w.running.Wait()
	defer abort(errParting)
	if w.helper, err = startHelper(opts.Server, bridge.Setup{Slots: opts.Slots, Identity: w.name}, func(m bridge.Message) { w.receive(work, m) }); err != nil {
		return err
	}
	close(w.started)
	defer w.helper.close()
	select {
	case <-w.helper.over:
		return w.helper.fault
	case <-ctx.Done():
	}
	w.helper.Send(bridge.Message{Kind: bridge.Quit})
	abort(errParting)
	<-w.helper.over
	return nil
}

func (w *worker) receive(ctx context.Context, m bridge.Message) {
	<-w.started
	w.mu.Lock()
	defer w.mu.Unlock()
	switch a := w.attempts[m.ID]; {
	case m.Kind == bridge.Ready:
		w.Log(fmt.Sprintf("worker  %s serves the queue %s at %s, %d at once, with at most %s access", w.name, w.Queue, w.Address, w.Slots, w.Access))
	case m.Kind == bridge.Note:
		w.Log("note    " + m.Text)
	case m.Kind == bridge.Serve:
		a = &attempt{worker: w, id: m.ID, verdicts: make(chan bridge.Kind, 1), news: make(chan string, 1)}
		ctx, a.cancel = context.WithCancelCause(ctx)
		w.attempts[m.ID] = a
		w.running.Go(func() { w.serve(ctx, a, m.Ticket) })
	case a == nil:
	case m.Kind == bridge.Cancel:
		a.cancel(errors.New("it was cancelled, or lost touch with Temporal"))
	default:
		select {
		case a.verdicts <- m.Kind:
		default:
		}
	}
}

// A refusal is a fault that another attempt would meet too.
type refusal struct{ error }

func (w *worker) serve(ctx context.Context, a *attempt, ticket []byte) {
	var beating sync.WaitGroup
	beating.Go(func() {
		for latest, open := "", true; open; {
			w.helper.Send(bridge.Message{Kind: bridge.Beat, ID: a.id, Text: latest})
			select {
			case latest, open = <-a.news:
			case <-time.After(beatGap):
			}
		}
	})
	err := a.serve(ctx, ticket)
	close(a.news)
	beating.Wait()
	a.cancel(nil)
	w.mu.Lock()
	delete(w.attempts, a.id)
	w.mu.Unlock()

	done := bridge.Message{Kind: bridge.Done, ID: a.id}
	if _, final := errors.AsType[refusal](err); final {
		done.Kind, done.Text = bridge.Refuse, fmt.Sprintf("the worker %s refuses the work: %v", w.name, err)
	} else if err != nil {
		done.Text = fmt.Sprintf("the worker %s gave the work up: %v", w.name, err)
	}
	if done.Text = w.NewExecutor(true).Redact(done.Text); err != nil {
		w.Log("left    " + a.title + done.Text)
	} else {
		w.Log("done    " + a.title)
	}
	w.helper.Send(done)
}
