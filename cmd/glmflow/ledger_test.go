//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// A ledger is a fan-out of agents and commands, each of whose deeds leaves a trace outside the
// journal. So however its launches end, what was done can be compared with what was recorded.
type ledger struct {
	*user
	server *modeltest.Server
	// name starts the names of the run's items, and state is the folder of its journal.
	name, state string
	items       int
	// requested gets a value for each request, while there is room.
	requested chan struct{}
	// recorded holds how many events the run had before each launch.
	recorded []int64
}

const ledgerScript = `return Promise.all(Array.from({length: %d}, async (_, i) => {
  const item = "%s" + i, role = agent(item);
  await role.ask(item + "-a");
  const {stdout} = await world.run("sh", ["-c", "echo $0 $LAUNCH >> ~/commands; cat $0-a", item]);
  report(item);
  return stdout + " " + await role.ask(item + "-b");
}));`

func newLedger(t *testing.T) *ledger {
	l := &ledger{requested: make(chan struct{}, 64)}
	var calls atomic.Int64
	// The model writes a file, uses the shell and reads the file. It repeats what may not have run.
	l.server = modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		select {
		case l.requested <- struct{}{}:
		default:
		}
		done, id := 0, fmt.Sprint("call", calls.Add(1))
		for i := len(r.Messages) - 1; r.Messages[i].Role != "user"; i-- {
			if r.Messages[i].Role == "tool" && !strings.Contains(r.Messages[i].Content, "is unknown") && !strings.Contains(r.Messages[i].Content, "was not run") {
				done++
			}
		}
		file := firstLine(r.Prompt())
		if done == 3 {
			return modeltest.Reply{Text: strconv.FormatBool(strings.Contains(r.Last().Content, file))}
		}
		reply := []modeltest.Reply{
			modeltest.Call("write_file", object{"path": file, "content": file}),
			modeltest.Call("shell", object{"command": "echo " + id + " >> ~/shell"}),
			modeltest.Call("read_file", object{"path": file}),
		}[done]
		reply.ToolCalls[0].ID = id
		return reply
	})
	l.user = newUser(t, l.server.URL, "")
	return l
}

func firstLine(text string) string { return strings.SplitN(text, "\n", 2)[0] }

// begin prepares a new run, with a journal of its own.
func (l *ledger) begin(name string, items int) {
	l.name, l.state, l.items, l.recorded = name, filepath.Join(l.env, name), items, nil
	l.write("s.ts", fmt.Sprintf(ledgerScript, items, name))
	l.sh(": > ~/shell; : > ~/commands; mkdir " + l.state + `; printf '[sandbox]\nwrite = ["~/shell"]' > ` + l.state + "/config.toml")
}

// read calls use with the run, if it has been created.
func (l *ledger) read(use func(*journal.Journal, journal.Run)) {
	if _, err := os.Stat(filepath.Join(l.state, "journal.db")); err != nil {
		return
	}
	j, err := journal.Open(l.state)
	l.check(err)
	defer func() { _ = j.Close() }()
	for run, err := range j.Runs("") {
		l.check(err)
		use(j, run)
	}
}

func (l *ledger) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

// launch starts or resumes the run. wrapper is a command that is given glmflow's as its arguments.
func (l *ledger) launch(wrapper ...string) *process {
	args, events := []string{"glmflow", "run", "s.ts"}, int64(0)
	l.read(func(_ *journal.Journal, run journal.Run) {
		args, events = []string{"glmflow", "resume", run.ID}, run.Events
	})
	args = append(append(wrapper, args...), "--concurrency", "4", "--json")
	p := &process{Cmd: l.command(args[0], args[1:]...), t: l.t}
	// The key tells the server which launch a request is from.
	p.Env = append(p.Env, "GLMFLOW_HOME="+l.state, fmt.Sprint("LAUNCH=", len(l.recorded)), fmt.Sprint("GLMFLOW_API_KEY=key-of-launch-", len(l.recorded)))
	p.Stdout, p.Stderr, l.recorded = &p.stdout, &p.stderr, append(l.recorded, events)
	for len(l.requested) > 0 {
		<-l.requested
	}
	l.check(p.Start())
	return p
}

// An account is what a journal holds of a ledger's run.
type account struct {
	// replies holds the event of each model turn, by prompt and place, and finished that of each item's command.
	replies, finished map[string]int64
	// starts counts those of each item's command.
	starts map[string]int
	// calls holds the tool calls by id, and results their results.
	calls   map[string]facade.ToolCall
	results map[string]facade.Turn
}

func (l *ledger) account() account {
	a := account{map[string]int64{}, map[string]int64{}, map[string]int{}, map[string]facade.ToolCall{}, map[string]facade.Turn{}}
	l.read(func(j *journal.Journal, run journal.Run) {
		for event, err := range j.Events(run.ID, 0) {
			l.check(err)
			item := event.Label[strings.LastIndex(event.Label, " ")+1:]
			switch {
			case event.Op == facade.OpRun && event.Kind == journal.NodeStarted:
				a.starts[item]++
			case event.Op == facade.OpRun && event.Kind == journal.NodeSettled:
				a.finished[item] = event.Seq
			case event.Head != "":
				turns, err := j.Turns("", event.Head)
				l.check(err)
				last := turns[len(turns)-1]
				if a.results[last.ToolCallID] = last; last.Speaker == facade.SpeakerModel {
					a.replies[fmt.Sprint(firstLine(turns[0].Text), " ", len(turns))] = event.Seq
				}
				for _, call := range last.ToolCalls {
					a.calls[call.ID] = call
				}
			}
		}
	})
	return a
}

// audit demands that nothing recorded was done again or lost, and that nothing was done unrecorded.
// It returns how many calls the model was told may or may not have run.
func (l *ledger) audit() (unknown int) {
	t, a := l.t, l.account()
	before := func(launch string) int64 {
		number, err := strconv.Atoi(strings.TrimPrefix(launch, "Bearer key-of-launch-"))
		l.check(err)
		return l.recorded[number]
	}
	for _, r := range l.server.Requests() {
		// The system message stands in for the reply in the count.
		place := fmt.Sprint(firstLine(r.Messages[1].Content), " ", len(r.Messages))
		if !strings.HasPrefix(place, l.name) {
			continue
		}
		if seq, ok := a.replies[place]; ok && seq < before(r.Header.Get("Authorization")) {
			t.Errorf("turn %s was requested again", place)
		}
		for _, m := range r.Messages {
			if m.Role == "tool" && (a.calls[m.ToolCallID].ID == "" || a.results[m.ToolCallID].Text != m.Content) {
				t.Errorf("the request for turn %s holds %s, which the journal does not", place, m.ToolCallID)
			}
		}
	}
	shell := map[string]int{}
	for id := range strings.FieldsSeq(readFile(t, l.env, "shell")) {
		if shell[id]++; shell[id] > 1 || a.calls[id].ID == "" {
			t.Errorf("%s has run %d times, and is recorded as %+v", id, shell[id], a.calls[id])
		}
	}
	for id, call := range a.calls {
		if result, ok := a.results[id]; ok && !result.Failed && call.Name == "shell" && shell[id] == 0 {
			t.Errorf("%s has a result, and did not run", id)
		} else if strings.Contains(result.Text, "is unknown") {
			unknown++
		}
	}
	for line := range strings.Lines(readFile(t, l.env, "commands")) {
		item, launch, _ := strings.Cut(strings.TrimSpace(line), " ")
		if seq, ok := a.finished[item]; ok && seq < before(launch) {
			t.Errorf("the finished command of %s ran again", item)
		}
		if a.starts[item]--; a.starts[item] < 0 {
			t.Errorf("the command of %s ran without a record", item)
		}
	}
	return unknown
}

// demandResult demands that a launch has completed the run.
func (l *ledger) demandResult(p *process) {
	l.t.Helper()
	var got view.Summary
	p.wait(0, &got)
	var want []string
	for i := range l.items {
		want = append(want, fmt.Sprint(l.name, i, "-a true"))
	}
	if text, _ := json.Marshal(want); compact(got.Result) != string(text) || got.ReportCount != l.items || len(l.account().replies) < 8*l.items {
		l.t.Fatalf("got %s with %d reports", got.Result, got.ReportCount)
	}
}
