package workflow_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

var (
	simulateFor = flag.Duration("simulate", 0, "how long the simulation goes on with further seeds")
	firstSeed   = flag.Uint64("seed", 0, "the simulation's first seed")
)

func TestSimulation(t *testing.T) {
	if testing.Short() {
		t.Skip("it resumes each script after every one of its events")
	}
	seeds := uint64(4)
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		seeds = 1
	}
	began, launches, seed := time.Now(), 0, *firstSeed
	for ; !t.Failed() && (seed < *firstSeed+seeds || time.Since(began) < *simulateFor); seed++ {
		random := rand.New(rand.NewPCG(seed, 0))
		source := generate(random)
		in := input(t, source)
		synctest.Test(t, func(t *testing.T) {
			s := &simulation{T: t, random: random, input: in, journal: openJournal(t), failing: seed%2 == 1}
			defer func() {
				if launches += s.launches; t.Failed() {
					t.Logf("repeat it with -seed %d; the script is:\n%s", seed, source)
				}
			}()
			s.run()
		})
	}
	t.Logf("%d scripts, %d launches", seed-*firstSeed, launches)
}

func TestASuccessorKeepsTheOrderOfEqualReadsAndOfArtifacts(t *testing.T) {
	in := input(t, `const seen: string[] = [];
await Promise.all([
  ...["a", "b"].map(async (name) => { await files.read("same"); seen.push(name); }),
  future(async () => { await artifact.file("page", "p"); seen.push("page"); }),
]);
return agent().ask(seen.join());`)
	synctest.Test(t, func(t *testing.T) {
		s := &simulation{T: t, random: rand.New(rand.NewPCG(0, 0)), input: in, journal: openJournal(t)}
		whole := s.launch("the run", &conductor{order: []string{"world-read#1@2", "artifact#1@1"}}, s.start(""))
		successor := s.succeed("the successor", whole, whole.events, &conductor{})
		s.demandSame("the successor", successor, whole)
		s.resumeEveryPrefix("the successor", successor, whole.events)
	})
}

// A simulation takes one script through kills, resumes and successors.
type simulation struct {
	*testing.T
	random  *rand.Rand
	input   workflow.Input
	journal *journal.Journal
	// failing says that tasks of the first run may fail. Those of a successor never do.
	failing  bool
	launches int
}

// A trace is a run's events, and what its latest launch executed.
type trace struct {
	events []journal.Event
	tasks  map[string]startedTask
}

func (s *simulation) run() {
	whole := s.launch("the run", s.atRandom(s.failing), s.start(""))
	s.resumeEveryPrefix("the run", whole, nil)

	successor := s.succeed("the successor", whole, whole.events, s.atRandom(false))
	if !whole.hasFailures() && !whole.hasUnfinishedTwin(whole.events) {
		s.demandSame("the successor", successor, whole)
		for node, task := range successor.tasks {
			if task.op != facade.OpFile {
				s.Fatalf("the successor ran %s", node)
			}
		}
	}
	s.resumeEveryPrefix("the successor", successor, whole.events)

	for i := range 4 {
		cut := 2 + s.random.IntN(len(whole.events)-2)
		name, prefix := fmt.Sprint("the successor of cut ", cut), trace{events: whole.events[:cut]}
		if whole.hasFailures() || whole.hasUnfinishedTwin(prefix.events) {
			successor = s.succeed(name, whole, prefix.events, s.atRandom(false))
		} else {
			successor = s.succeed(name, whole, prefix.events, &conductor{order: orderOf(whole.events[cut:])})
			s.demandSame(name, successor, whole)
		}
		if i == 0 {
			s.resumeEveryPrefix(name, successor, prefix.events)
		}
	}
}

// resumeEveryPrefix resumes a run as if it had been killed after each of its events. predecessor
// is nil unless it is a successor.
func (s *simulation) resumeEveryPrefix(name string, whole trace, predecessor []journal.Event) {
	failing := s.failing && predecessor == nil
	for cut := 2; cut < len(whole.events); cut++ {
		name, prefix := fmt.Sprint(name, ", resumed at ", cut), whole.events[:cut]
		resumed := s.resume(name, prefix, predecessor, &conductor{order: orderOf(whole.events[cut:]), failing: failing})
		s.demandSame(name, resumed, whole)
		for _, event := range whole.events {
			if _, ran := resumed.tasks[event.Node]; ran && isReused(event) {
				s.Fatalf("%s: %s ran, and is reused without the kill", name, event.Node)
			}
		}
		if s.random.IntN(16) > 0 {
			continue
		}
		// It may also go on in another order, and be killed again.
		name += " in another order"
		other := s.resume(name, prefix, predecessor, s.atRandom(failing))
		again := cut + s.random.IntN(len(other.events)-cut)
		name += fmt.Sprint(" and at ", again)
		s.demandSame(name, s.resume(name, other.events[:again], predecessor, &conductor{order: orderOf(other.events[again:]), failing: failing}), other)
	}
}

// resume goes on from a prefix, and demands that nothing in it is done again.
func (s *simulation) resume(name string, prefix, predecessor []journal.Event, c *conductor) trace {
	if c.reusing = predecessor != nil; c.reusing {
		prefix = following(prefix, forge(s.T, s.journal, predecessor))
	}
	id := forge(s.T, s.journal, prefix)
	resumed := s.launch(name, c, func(ctx context.Context, opts workflow.Options) (journal.Run, error) {
		return workflow.Resume(ctx, id, opts)
	})
	turns := turnsOf(prefix)
	for _, event := range prefix {
		if task, ran := resumed.tasks[event.Node]; ran && event.Kind == journal.NodeSettled {
			s.Fatalf("%s: %s ran again", name, event.Node)
		} else if ran && task.turns < turns[event.Node] {
			s.Fatalf("%s: %s made a turn again", name, event.Node)
		}
	}
	return resumed
}

// succeed makes a successor of a prefix of earlier. It demands that only what failed, did not
// finish or has a new input runs, and that the script sees what it would if everything ran.
func (s *simulation) succeed(name string, earlier trace, prefix []journal.Event, c *conductor) trace {
	c.reusing = true
	successor := s.launch(name, c, s.start(forge(s.T, s.journal, prefix)))
	if successor.hasFailures() {
		s.Fatalf("%s: a failure was reused", name)
	}
	unused, unfinished := map[string]int{}, turnsOf(prefix)
	for _, event := range prefix {
		if event.Kind == journal.NodeSettled {
			if delete(unfinished, event.Node); event.Outcome.Failure == nil {
				unused[earlier.tasks[event.Node].input]++
			}
		}
	}
	for _, event := range successor.events {
		if isReused(event) {
			unused[earlier.tasks[event.Match.Node].input]--
		}
	}
	for node, task := range successor.tasks {
		if task.op != facade.OpFile && unused[task.input] > 0 {
			s.Fatalf("%s: %s ran, though finished work had its input", name, node)
		}
		for other, turns := range unfinished {
			if !earlier.hasTwins() && earlier.tasks[other].input == task.input && task.turns < turns {
				s.Fatalf("%s: %s made a turn of %s again", name, node, other)
			}
		}
	}
	// A reused ask has no turns of its own, so all turns come as early as they can.
	var order []string
	for _, event := range successor.events {
		if event.Kind == journal.NodeSettled {
			order = append(order, event.Node)
		}
	}
	s.demandSame(name+", against a run that reuses nothing", successor, s.launch(name, &conductor{order: order, eager: true}, s.start("")))
	return successor
}

func (s *simulation) atRandom(failing bool) *conductor {
	return &conductor{random: s.random, failing: failing}
}

type launcher func(context.Context, workflow.Options) (journal.Run, error)

func (s *simulation) start(succeeds string) launcher {
	in := s.input
	in.Succeeds = succeeds
	return func(ctx context.Context, opts workflow.Options) (journal.Run, error) {
		return workflow.Run(ctx, in, opts)
	}
}

func (s *simulation) launch(name string, c *conductor, launch launcher) trace {
	// A given order needs every task to have its slot.
	opts := workflow.Options{Journal: s.journal, Launch: journal.Launch{Concurrency: 1000, MaxCommands: 1000}}
	if c.random != nil {
		opts.Launch = journal.Launch{Concurrency: 1 + s.random.IntN(5), MaxCommands: 1 + s.random.IntN(3)}
	}
	var run journal.Run
	var err error
	ended := c.conduct(s.Context(), opts, func(ctx context.Context, opts workflow.Options) { run, err = launch(ctx, opts) })
	if s.launches++; !ended || err != nil || !run.Status.IsFinal() || c.faults != nil {
		s.Fatalf("%s: ended %t as %q with %v; %v %v", name, ended, run.Status, run.Failure, err, c.faults)
	}
	return trace{events: events(s.journal, run.ID), tasks: c.tasks}
}

func (s *simulation) demandSame(name string, got, want trace) {
	if got.output() != want.output() {
		s.Fatalf("%s: got\n%s\nin the order %v, want\n%s\nin the order %v", name, got.output(), orderOf(got.events), want.output(), orderOf(want.events))
	}
}

// output is all that the script gave out.
func (t trace) output() string {
	var text strings.Builder
	for _, event := range t.events {
		switch event.Kind {
		case journal.Logged, journal.Reported:
			fmt.Fprintf(&text, "%s %s%s\n", event.Kind, event.Text, event.Item)
		case journal.RunSettled:
			fmt.Fprintf(&text, "%s %s %v\n", event.Ending.Status, event.Ending.Result, event.Ending.Failure)
		}
	}
	for _, event := range t.events {
		if event.Artifact != nil {
			fmt.Fprintf(&text, "%s %d %.8s\n", event.Artifact.ID, event.Artifact.Version, event.Artifact.Blob)
		}
	}
	return text.String()
}

func (t trace) hasFailures() bool {
	return slices.ContainsFunc(t.events, func(event journal.Event) bool { return event.Outcome != nil && event.Outcome.Failure != nil })
}

func (t trace) hasTwins() bool {
	inputs := map[string]bool{}
	for _, task := range t.tasks {
		inputs[task.input] = true
	}
	return len(inputs) < len(t.tasks)
}

// hasUnfinishedTwin reports whether a prefix leaves one of two equal calls unfinished. The first of
// them then takes the work that there is, whichever had done it.
func (t trace) hasUnfinishedTwin(prefix []journal.Event) bool {
	settled, begun := map[string]bool{}, map[string]bool{}
	for _, event := range prefix {
		if task, ok := t.tasks[event.Node]; ok && event.Key != "" {
			settled[event.Node], begun[task.input] = event.Kind == journal.NodeSettled, true
		}
	}
	for node, task := range t.tasks {
		for other, twin := range t.tasks {
			if other != node && twin.input == task.input && !settled[node] && begun[task.input] {
				return true
			}
		}
	}
	return false
}

func isReused(event journal.Event) bool {
	return event.Match != nil && event.Match.Verdict == journal.Reused
}

// orderOf lists the node of each step.
func orderOf(list []journal.Event) (nodes []string) {
	for _, event := range list {
		if event.Kind == journal.NodeProgressed || event.Kind == journal.NodeSettled {
			nodes = append(nodes, event.Node)
		}
	}
	return nodes
}

func turnsOf(list []journal.Event) map[string]int {
	turns := map[string]int{}
	for _, event := range list {
		if event.Kind == journal.NodeProgressed {
			turns[event.Node]++
		}
	}
	return turns
}

// following returns a successor's events as they would be with a copy of its predecessor, since a
// run has only one successor.
func following(list []journal.Event, predecessor string) []journal.Event {
	list = slices.Clone(list)
	for i, event := range list {
		if event.Header != nil {
			header := *event.Header
			header.ResumedFrom, header.Follows, list[i].Header = predecessor, predecessor, &header
		}
		if event.Match != nil && event.Match.Run != "" {
			match := *event.Match
			match.Run, list[i].Match = predecessor, &match
		}
	}
	return list
}
