package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// A Scene is what there is to show at one moment. The zero value shows nothing.
type Scene struct {
	Now time.Time
	// Goal is nil for a run on its own. Run is nil for a goal that has none.
	Goal     *view.Goal
	Run      *view.Summary
	Standing view.Standing
	// CanSteer says that a key opens a line on which to steer or skip an agent.
	CanSteer bool
}

// The most rows of each part, on a screen with room for all.
const (
	maxPhases  = 8
	maxWorking = 16
	maxWaits   = 4
	maxLogs    = 4
)

// frame lays the scene out in at most height rows. Each part gets one before any gets a second.
func (s Scene) frame(width, height int) []row {
	if s.Goal == nil && s.Run == nil {
		return nil
	}
	rows := []row{s.title(width), s.budget()}
	if s.Run == nil || s.Goal != nil && s.Run.Status != journal.Running {
		return rows[:min(len(rows), max(0, height))]
	}
	phases, waits, logs := s.phases(), s.waits(), s.Standing.Logs
	wanted := []int{min(len(waits), maxWaits), min(len(phases), maxPhases), min(len(s.Standing.Working), maxWorking),
		min(len(logs), maxLogs)}
	const roomForGaps = 16
	gap, left := height >= roomForGaps, height-len(rows)
	for _, n := range wanted {
		if gap && n > 0 {
			left--
		}
	}
	given := share(left, wanted)
	for _, part := range [][]row{phaseRows(phases, width, given[1]), workingRows(s.Standing.Working, width, given[2]),
		waits[:given[0]], logRows(logs, given[3])} {
		if gap && len(part) > 0 {
			rows = append(rows, nil)
		}
		rows = append(rows, part...)
	}
	if s.CanSteer && s.Run.Asks > 0 && len(s.Standing.Working) > 0 { // It is the first to go on a small screen.
		rows = append(rows, row{{faint, cut(`Ctrl-\ steers or skips an agent`, width)}})
	}
	return rows[:min(len(rows), max(0, height))]
}

// last is what stays on the screen of a run, above its summary.
func (s Scene) last(width int) []row {
	if s.Run == nil || s.Goal != nil {
		return nil
	}
	const mostPhases, mostLogs = 20, 10
	phases := slices.DeleteFunc(s.phases(), func(p view.PhaseProgress) bool { return !p.Entered || p.Name == "" })
	for i := range phases {
		phases[i].Current = phases[i].Current && s.Run.Status != journal.Completed
	}
	return append(phaseRows(phases, width, mostPhases), logRows(s.Standing.Logs, mostLogs)...)
}

// share deals out rows in turn, to each part as many as it wants.
func share(rows int, wanted []int) []int {
	given := make([]int, len(wanted))
	for range slices.Max(wanted) {
		for i := range wanted {
			if rows > 0 && given[i] < wanted[i] {
				given[i], rows = given[i]+1, rows-1
			}
		}
	}
	return given
}

func (s Scene) title(width int) row {
	state, name, id := span{cyan, "running"}, "", ""
	if g := s.Goal; g != nil {
		state.text, name, id = fmt.Sprintf("round %d of %d", g.Rounds, g.Limits.MaxRounds), g.Objective, g.GoalID
		if s.Run == nil || s.Run.Status != journal.Running {
			state.text += ", checking"
		}
	} else {
		state.text, name, id = string(s.Run.Status), s.Run.Name, s.Run.RunID
	}
	switch {
	case s.Run == nil || s.Run.Status != journal.Running:
	case s.Run.Waiting.Questions() != nil:
		state = span{yellow, "needs an answer"}
	case s.Standing.Stopping:
		state = span{yellow, "stopping"}
	}
	id = view.ShortID(id)
	return row{{bold, cut(oneLine(name), max(width/3, width-len(state.text)-len(id)-4))}, {plain, "  "}, state,
		{faint, "  " + id}}
}

func (s Scene) budget() row {
	var usage view.Usage
	var limits view.Limits
	var asks int
	active := s.Standing.Active
	if g := s.Goal; g != nil {
		usage, limits, asks, active = g.Usage, g.Limits.Limits, g.Asks, seconds(g.ElapsedSeconds)
	} else {
		usage, limits, asks = s.Run.Usage, s.Run.Limits, s.Run.Asks
	}
	var r row
	tokens := float64(usage.InputTokens + usage.OutputTokens)
	if usage.CostUSD != nil && (tokens > 0 || limits.MaxCostUSD > 0) {
		r = gauge("cost", *usage.CostUSD, limits.MaxCostUSD, dollars)
	}
	if tokens > 0 || limits.MaxTokens > 0 {
		r = append(r, gauge("tokens", tokens, float64(limits.MaxTokens), abridged)...)
	}
	if usage.Estimated {
		r = append(r, row{{faint, "(estimated)  "}}...)
	}
	r = append(r, gauge("time", active.Seconds(), limits.TimeoutSeconds, func(n float64) string {
		return clock(seconds(n))
	})...)
	if asks > 0 {
		r = append(r, gauge("asks", float64(asks), float64(limits.MaxAsks), whole)...)
	}
	return r[:len(r)-1]
}

// gauge shows an amount, and its limit unless that is zero, and then a gap.
func gauge(name string, used, limit float64, format func(float64) string) row {
	const nearly = 0.8
	amount, most := span{plain, format(used)}, span{faint, ""}
	if limit > 0 {
		if most.text = "/" + format(limit); used >= nearly*limit {
			amount.style = yellow
		}
	}
	return row{{faint, name + " "}, amount, most, {plain, "   "}}
}

func (s Scene) phases() []view.PhaseProgress {
	return slices.DeleteFunc(slices.Clone(s.Standing.Phases), func(p view.PhaseProgress) bool {
		return p.Name == "" && p.Total == 0
	})
}

// phaseRows shows as many phases as fit, around the first that has work left.
func phaseRows(phases []view.PhaseProgress, width, most int) (rows []row) {
	focus := slices.IndexFunc(phases, func(p view.PhaseProgress) bool { return p.Done < p.Total })
	if focus < 0 {
		focus = slices.IndexFunc(phases, func(p view.PhaseProgress) bool { return p.Current })
	}
	if focus < 0 {
		focus = len(phases)
	}
	shown := min(len(phases), most)
	if shown < len(phases) && shown > 2 {
		shown-- // One row tells of the rest.
	}
	first := max(0, min(focus-(shown-1)/2, len(phases)-shown))
	names, nameWidth := make([]string, shown), 0
	for i, p := range phases[first : first+shown] {
		names[i] = oneLine(cmp.Or(p.Name, "(no phase)"))
		nameWidth = min(max(nameWidth, uniseg.StringWidth(names[i])), width*2/5)
	}
	for i, p := range phases[first : first+shown] {
		rows = append(rows, phaseRow(p, column(cutApart(names[i], names, nameWidth), nameWidth), min(20, width/4)))
	}
	if shown < len(phases) && shown < most {
		rows = append(rows, row{{faint, fmt.Sprintf("  and %d earlier, %d later", first, len(phases)-first-shown)}})
	}
	return rows
}

func phaseRow(p view.PhaseProgress, name string, barWidth int) row {
	mark, nameStyle := span{green, "✓ "}, plain
	switch {
	case !p.Entered:
		mark, nameStyle = span{faint, "· "}, faint
	case p.Done < p.Total || p.Current:
		mark, nameStyle = span{cyan, "▸ "}, bold
	case p.Failed > 0:
		mark = span{red, "✗ "}
	case p.Exited > 0:
		mark = span{yellow, "! "}
	}
	r := row{mark, {nameStyle, name}}
	if p.Total > 0 {
		full := barWidth * p.Done / p.Total
		r = append(r, span{mark.style, "  " + strings.Repeat("━", full)},
			span{faint, strings.Repeat("─", barWidth-full)}, span{plain, fmt.Sprintf("  %d/%d", p.Done, p.Total)})
	}
	if p.Failed > 0 {
		r = append(r, span{red, fmt.Sprintf("  %d failed", p.Failed)})
	}
	if p.Exited > 0 {
		r = append(r, span{yellow, fmt.Sprintf("  %d exited non-zero", p.Exited)})
	}
	return r
}

// workingRows shows the oldest, as those are the likeliest to be stuck.
func workingRows(working []view.Activity, width, most int) (rows []row) {
	shown := min(len(working), most)
	if shown < len(working) && shown > 0 {
		shown--
	}
	names, whoWidth := make([]string, shown), 0
	for i, a := range working[:shown] {
		names[i] = oneLine(a.Who)
		whoWidth = min(max(whoWidth, uniseg.StringWidth(names[i])), width/3)
	}
	const timeWidth, margins = 7, 4
	whatWidth := min(width-whoWidth-timeWidth-margins, 100)
	for i, a := range working[:shown] {
		// The time at one step matters once that is long.
		step, whatStyle := "", plain
		if a.For >= 10*time.Second && a.Total-a.For >= time.Second {
			step = " (" + clock(a.For) + ")"
		}
		if a.Waits {
			whatStyle = yellow
		} else if a.What == "thinking" {
			whatStyle = faint
		}
		what := column(cut(oneLine(a.What), whatWidth-len(step))+step, whatWidth)
		rows = append(rows,
			row{{cyan, "  " + column(cutApart(names[i], names, whoWidth), whoWidth)}, {whatStyle, "  " + what},
				{faint, fmt.Sprintf("%*s", timeWidth, clock(a.Total))}})
	}
	if rest := len(working) - shown; rest > 0 && most > 0 {
		text := fmt.Sprintf("  %d running", rest)
		if shown > 0 {
			text = fmt.Sprintf("  %d more running", rest)
		}
		rows = append(rows, row{{faint, text}})
	}
	return rows
}

// waits says what is held up and why, the most urgent first, and then what failed last.
func (s Scene) waits() (rows []row) {
	add := func(labelStyle style, label, format string, args ...any) {
		rows = append(rows,
			row{{labelStyle, fmt.Sprintf("%-8s", label)}, {plain, oneLine(fmt.Sprintf(format, args...))}})
	}
	if questions := s.Run.Waiting.Questions(); len(questions) == 1 {
		add(yellow, "asking", "%s", questions[0].Message)
	} else if len(questions) > 1 {
		add(yellow, "asking", "%d questions, first: %s", len(questions), questions[0].Message)
	}
	for _, delay := range s.Run.Waiting.Delays() {
		until := ""
		if !delay.Until.IsZero() {
			until = ", for " + clock(delay.Until.Sub(s.Now)) + " more"
		}
		add(yellow, "waiting", "for the %s%s: %s", delay.Reason, until, delay.Message)
	}
	st := s.Standing
	queue := func(n int, noun, why string) {
		if st.Stopping {
			why = "the run is stopping"
		}
		if n > 1 {
			noun += "s"
		}
		if n > 0 {
			add(faint, "queued", "%d %s: %s", n, noun, why)
		}
	}
	queue(st.QueuedAsks, "ask", fmt.Sprintf("at most %d at once (--concurrency)", st.Concurrency))
	queue(st.QueuedCommands, "command", fmt.Sprintf("at most %d at once (--max-commands)", st.MaxCommands))
	queue(st.QueuedForRole, "ask", "a role does one at a time")
	if st.LastFailure != "" {
		add(red, "failed", "%s", st.LastFailure)
	}
	if st.FailedChild != "" {
		add(red, "failed", "%s", st.FailedChild)
	}
	return rows
}

func logRows(logs []string, most int) (rows []row) {
	for _, text := range logs[max(0, len(logs)-most):] {
		rows = append(rows, row{{faint, "log     "}, {plain, oneLine(text)}})
	}
	return rows
}
