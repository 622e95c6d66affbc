package live

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rivo/uniseg"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// A story is a run whose events come a second apart.
type story struct {
	state view.State
	now   time.Time
}

func (s *story) tell(events ...journal.Event) {
	for _, event := range events {
		s.now = s.now.Add(time.Second)
		event.Seq, event.At = s.state.Events, s.now
		s.state.Apply(event)
	}
}

func (s *story) ask(number int, role, phase string, kinds ...journal.Kind) {
	actor := "actor#1@" + role
	s.tell(journal.Event{Kind: journal.RoleOpened, Node: actor, Label: role})
	for _, kind := range kinds {
		s.tell(journal.Event{Kind: kind, Node: fmt.Sprint("ask#1@", number), Op: facade.OpAsk, Role: actor, Phase: phase, Outcome: &facade.Outcome{}})
	}
}

func (s *story) scene(phases ...string) Scene {
	program := &facade.Program{Plan: facade.Plan{Phases: phases}}
	run := &view.Summary{RunID: "dwfrun-12345678-9", Name: "audit.ts", Status: journal.Running, Waiting: s.state.Waiting(journal.Running, program, nil)}
	run.Usage, run.Limits = view.Usage{InputTokens: 1_250_000, CostUSD: new(1.5)}, view.Limits{MaxCostUSD: 10}
	return Scene{Now: s.now, Run: run, Standing: s.state.Standing(program.Plan, s.now)}
}

func launched() journal.Event {
	return journal.Event{Kind: journal.RunLaunched, Launch: &journal.Launch{Concurrency: 3}}
}

func text(scene Scene, width, height int) (lines []string) {
	for _, r := range scene.frame(width, height) {
		lines = append(lines, r.render(width, false))
	}
	return lines
}

func TestAFrame(t *testing.T) {
	s := &story{now: time.Unix(0, 0)}
	progress := func(node string, event journal.Event) {
		event.Kind, event.Node = journal.NodeProgressed, node
		s.tell(event)
	}
	s.tell(launched(), journal.Event{Kind: journal.PhaseEntered, Phase: "Find"})
	s.ask(1, "finder", "Find", journal.NodeStarted, journal.NodeSettled)
	s.ask(2, "before the resume", "审查", journal.NodeStarted)
	s.tell(launched(), journal.Event{Kind: journal.PhaseEntered, Phase: "审查"})
	s.ask(3, "审查员", "审查", journal.NodeStarted)
	progress("ask#1@3", journal.Event{Head: "a", Calling: true, Label: `shell {"timeout": 5, "command":"go test \"./...\" \u00`})
	s.ask(4, "审查员", "审查", journal.NodeQueued)
	s.ask(5, "reader", "审查", journal.NodeStarted)
	progress("ask#1@5", journal.Event{Head: "a", Calling: true, Label: `read_file {"path":"a.go"}`})
	progress("ask#1@5", journal.Event{Head: "b"})
	s.ask(6, "held", "审查", journal.NodeStarted)
	progress("ask#1@6", journal.Event{Wait: &facade.Wait{Reason: facade.WaitQuota, Message: "none is left", Until: s.now.Add(time.Hour)}})
	s.tell(journal.Event{Kind: journal.Logged, Text: "red\x1b[31m\nalert"}, journal.Event{Kind: journal.RunRetuned, Launch: &journal.Launch{Concurrency: 2}})

	const want = `audit.ts  running  12345678
cost $1.50/$10.00   tokens 1.2M   time 21s

✓ Find  ━━━━━━━━━━━━━━━  1/1
▸ 审查  ───────────────  0/5
· Fix

  审查员  shell go test "./..." (11s)                    12s
  reader  thinking                                        7s
  held    waits for the quota                             3s

waiting for the quota, for 59m57s more: none is left
queued  1 ask: at most 2 at once (--concurrency)
queued  1 ask: a role does one at a time

log     red\x1b[31m alert`
	if got := strings.Join(text(s.scene("Find", "审查", "Fix"), 60, 24), "\n"); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestAPhaseWithACommandThatExitedNonzeroHasNoTick(t *testing.T) {
	s := &story{now: time.Unix(0, 0)}
	exited := &facade.Outcome{Value: []byte(`{"exitCode":1}`)}
	s.tell(launched(), journal.Event{Kind: journal.NodeSettled, Node: "run", Op: facade.OpRun, Phase: "Test", Outcome: exited})
	if got := text(s.scene(), 60, 24)[3]; got != "! Test  ━━━━━━━━━━━━━━━  1/1  1 exited non-zero" {
		t.Errorf("got %s", got)
	}
}

func TestAFrameFitsAnyWindow(t *testing.T) {
	if testing.Short() {
		t.Skip("it draws a large run at hundreds of sizes")
	}
	s := &story{now: time.Unix(0, 0)}
	s.tell(launched())
	long := strings.Repeat("很长的名字👩‍👩‍👧\x9b\t", 30)
	for i := range 1000 {
		kinds := []journal.Kind{journal.NodeStarted, journal.NodeSettled}
		s.ask(i, fmt.Sprint(i, long), fmt.Sprint("step ", i/10, long), kinds[:map[bool]int{true: 2, false: 1}[i < 500]]...)
		s.tell(journal.Event{Kind: journal.Logged, Text: long})
	}
	scene := s.scene()
	for _, width := range []int{1, 2, 9, 30, 79, 300} {
		for height := -1; height < 45; height++ {
			lines := text(scene, width, height)
			if len(lines) > max(0, height) {
				t.Fatalf("%d rows in %d", len(lines), height)
			}
			for _, line := range lines {
				if uniseg.StringWidth(line) > width || view.Clean(line) != line || strings.Contains(line, "\t") {
					t.Fatalf("in %d cells: %q", width, line)
				}
			}
			// The phase with work left is in sight, and so is how much runs.
			if all := strings.Join(lines, "\n"); width == 79 && height >= 5 && (!strings.Contains(all, "▸ step 50") || !strings.Contains(all, " running\n")) {
				t.Errorf("in %d rows:\n%s", height, all)
			}
		}
	}
}

func TestLongNamesStayApart(t *testing.T) {
	for name, want := range map[string]string{
		"reviewer of src/handlers/very/long/file_%d.go": "reviewer of s…file_12.go",
		"审查所有处理程序里面缺少的权限检查第%d号":                         "审查所有处理程序里…12号",
		"%d comes first in a name that is long":         "12 comes first in a nam…",
	} {
		s := &story{now: time.Unix(0, 0)}
		s.tell(launched())
		for i := 11; i <= 13; i++ {
			s.ask(i, fmt.Sprintf(name, i), "", journal.NodeStarted)
		}
		if got := strings.Join(text(s.scene(), 72, 24), "\n"); !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}
