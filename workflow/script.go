package workflow

import (
	"context"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/runtime"
)

// A vm advances one script, as a runtime.Script does.
type vm interface {
	// Start runs the script until it first waits.
	Start() (runtime.Step, error)
	// Settle gives it the outcome of a call, and runs it until it waits again.
	Settle(node string, outcome facade.Outcome) (runtime.Step, error)
	// Expect says that the next calls of Settle, as far as there are any, are for the outcomes in these
	// events. So a script in another process can work on one while the loop takes in the step before.
	Expect(events []journal.Event)
	// Interrupt ends the script. It may be called from any goroutine.
	Interrupt()
	// Close frees what the script holds. It may be called more than once.
	Close()
}

// inProcess is a script in the loop's own process.
type inProcess struct{ *runtime.Script }

func (inProcess) Expect([]journal.Event) {}

func (inProcess) Close() {}

// newVM prepares a script here, or with a child command in a process of its own.
func newVM(child []string, program *facade.Program, opts runtime.Options) (vm, error) {
	if len(child) > 0 {
		return startInChild(child, program, opts)
	}
	script, err := runtime.New(program, opts)
	return inProcess{script}, err
}

// A script is a program, and the vm that runs it.
type script struct {
	vm
	// program is what the vm runs.
	program *facade.Program
	// sites holds the program's, by id.
	sites map[string]*facade.Site
	// mixedSites holds the ids of the asks whose roles are asked for results of several types.
	mixedSites map[string]bool
	// unwatch keeps the end of the launch's context from interrupting the vm.
	unwatch func() bool
}

// load puts a new script in place, which has not started. It is interrupted when ctx ends.
func (l *loop) load(ctx context.Context, program *facade.Program) error {
	machine, err := newVM(l.opts.Child, program, runtime.Options{
		RunID:       l.log.runID,
		ResumedFrom: l.header.ResumedFrom,
		Args:        l.header.Args,
		MaxTokens:   l.header.MaxTokens,
	})
	if err != nil {
		return err
	}
	if l.script != nil {
		l.script.close()
	}
	sites := map[string]*facade.Site{}
	for i := range program.Plan.Sites {
		sites[program.Plan.Sites[i].ID] = &program.Plan.Sites[i]
	}
	l.script = &script{
		vm:         machine,
		program:    program,
		sites:      sites,
		mixedSites: mixedSitesOf(program.Plan.Sites),
		unwatch:    context.AfterFunc(ctx, machine.Interrupt),
	}
	return nil
}

func (s *script) close() {
	s.unwatch()
	s.Close()
}

// siteOf returns the place in the script that made a node's call.
func (s *script) siteOf(n *node) *facade.Site { return s.sites[n.call.Site] }

// isFilled reports whether the node is a hole that has its body.
func (s *script) isFilled(n *node) bool { return n.call.Op == facade.OpHole && s.siteOf(n).Filled }

// isClaude reports whether the node is an ask of a script in Claude Code's dialect.
func (s *script) isClaude(n *node) bool {
	return n.call.Op == facade.OpAsk && s.siteOf(n).Dialect == facade.DialectClaude
}
