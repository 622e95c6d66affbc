package view

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

const listedTime = "2006-01-02 15:04"

// Text tells how the run stands, without its result. program is the one that it runs.
func (s *Summary) Text(program *facade.Program) string { return s.standingText(program) + s.nextStep() }

// ChatText tells how the run of a chat has ended, without what the chat has shown as it happened.
func (s *State) ChatText(summary Summary, program *facade.Program) string {
	summary.Failures, summary.Waiting, summary.Saved = nil, nil, nil
	summary.Nodes.Failed = 0
	summary.Warnings = s.cautions()
	return strings.TrimSuffix(summary.standingText(program), "\n")
}

func (s *Summary) standingText(program *facade.Program) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s: %s executed", Named(s.Name, s.RunID), s.state(), count(s.Nodes.Executed, "node"))
	if s.Reused > 0 {
		fmt.Fprintf(&b, ", %d reused", s.Reused)
	}
	if s.Nodes.Replayed > s.Reused {
		fmt.Fprintf(&b, ", %d replayed", s.Nodes.Replayed-s.Reused)
	}
	if s.Queued > 0 {
		fmt.Fprintf(&b, ", %d queued", s.Queued)
	}
	if s.Nodes.Failed > 0 {
		fmt.Fprintf(&b, ", %d failed", s.Nodes.Failed)
	}
	if s.NonzeroExits > 0 {
		fmt.Fprintf(&b, ", %d exited non-zero", s.NonzeroExits)
	}
	b.WriteString(s.Usage.text() + "\n" + s.Usage.cachingLine())
	if s.Saved != nil {
		fmt.Fprintf(&b, "saved by not repeating work: %s\n", strings.TrimPrefix(s.Saved.text(), "; "))
	}
	for _, n := range s.Failures {
		fmt.Fprintf(&b, "failed: %s%s\n", n.Heading(), n.details())
	}
	if more := s.Nodes.Failed - len(s.Failures); more > 0 {
		fmt.Fprintf(&b, "failed: %d more, listed by: glmflow show %s\n", more, ShortID(s.RunID))
	}
	for _, child := range s.FailedChildren[:min(len(s.FailedChildren), listedNodes)] {
		fmt.Fprintf(&b, "failed: %s\n", child.line())
	}
	for _, n := range s.Exited {
		fmt.Fprintf(&b, "exited: %s%s\n", n.Heading(), n.details())
	}
	for _, n := range s.Repaired {
		fmt.Fprintf(&b, "repaired: %s%s\n", n.Heading(), n.details())
	}
	b.WriteString(unhandledText(program, s.Unhandled))
	if s.ReportCount > 0 {
		fmt.Fprintf(&b, "reports: %d, printed by: glmflow show %s --reports\n", s.ReportCount, ShortID(s.RunID))
	}
	for _, a := range s.Artifacts {
		fmt.Fprintf(&b, "artifact %s: %s\n", a.ID, Clean(a.Path))
	}
	if s.Remembered != nil {
		fmt.Fprintf(&b, "remembered: %s, listed by: glmflow memory list\n", Line(strings.Join(s.Remembered, ", "), lineWidth))
	}
	for _, branch := range s.Branches {
		if branch.Problem != "" {
			fmt.Fprintf(&b, "warning: not all the work of %s is on a branch: %s\n",
				Line(branch.Role, labelWidth), indent(branch.Problem, "  "))
		} else {
			fmt.Fprintf(&b, "not merged: %s of %s, on the branch %s\n",
				count(branch.Files, "file"), Line(branch.Role, labelWidth), Clean(branch.Name))
		}
		if branch.Note != "" {
			fmt.Fprintf(&b, "  %s\n", Clean(branch.Note))
		}
	}
	for _, warning := range s.Warnings {
		fmt.Fprintf(&b, "warning: %s\n", warning)
	}
	if s.Reusable {
		b.WriteString("note: an earlier run of this workflow has answers that still hold; with --reuse they cost nothing\n")
	}
	b.WriteString(s.Waiting.text())
	switch {
	case s.Status == journal.Errored:
		b.WriteString(failureText(program, "error", s.Error))
	case s.Status == journal.Stopped && s.Error != nil:
		fmt.Fprintf(&b, "cause: %s\n", indent(s.Error.Message, "  "))
	}
	return b.String()
}

func (s *Summary) nextStep() string {
	switch {
	case s.SupersededBy != "":
		return fmt.Sprintf("Its successor is %s.\n", ShortID(s.SupersededBy))
	case s.Undone && s.GoalID == "":
		return fmt.Sprintf("It was undone. To do the work that wrote anything again: %s\n", s.ResumeCommand())
	case s.Status == journal.Stopped:
		return fmt.Sprintf("Finished work is kept. To go on: %s\n", s.ResumeCommand())
	case s.GoalID != "" || s.Nodes.Executed+s.Nodes.Replayed == 0:
	case s.Status == journal.Errored:
		return fmt.Sprintf(
			"Finished work is kept. To try again: %s\nTo repeat finished work too, add: --rerun PHASE, "+
				"or a node's id\nAfter an edit: glmflow amend %s FILE\n", s.ResumeCommand(), ShortID(s.RunID))
	case s.Status == journal.Completed && s.Nodes.Failed > 0:
		return fmt.Sprintf("To run the failed nodes again: %s --retry-failed\n", s.ResumeCommand())
	}
	return ""
}

// ResumeCommand returns the command that goes on with the run.
func (s *Summary) ResumeCommand() string {
	if s.GoalID != "" {
		return "glmflow goal resume " + ShortID(s.GoalID)
	}
	return "glmflow resume " + ShortID(s.RunID)
}

func (s *Summary) state() string {
	if s.Status == journal.Running && len(s.Waiting) > 0 {
		if s.Waiting[0].Question == nil {
			return fmt.Sprintf("running (waits for the %s)", s.Waiting[0].Delay.Reason)
		}
		return "running (needs an answer)"
	}
	if s.StopReason != "" {
		return fmt.Sprintf("%s (%s)", s.Status, s.StopReason)
	}
	return string(s.Status)
}

// Steps lists a run's nodes under their phases, and its latest logs.
func (s *State) Steps(status journal.Status) string {
	var b strings.Builder
	phase := ""
	for _, n := range s.Nodes {
		if n.Phase != phase && n.Phase != "" {
			phase = n.Phase
			fmt.Fprintf(&b, "== %s\n", Line(phase, lineWidth))
		}
		state := n.Word()
		if status != journal.Running && n.Status != NodeCompleted && n.Status != NodeFailed {
			state = "unfinished"
		}
		if n.isReused() {
			state = "reused"
		}
		fmt.Fprintf(&b, "%-10s %s%s\n", state, n.Heading(), n.details())
		if why := n.HeldUp(); why != "" && status == journal.Running {
			fmt.Fprintf(&b, "           %s\n", Line(why, 2*lineWidth))
		}
		if n.Match != nil {
			fmt.Fprintf(&b, "           %s\n", n.why())
		}
	}
	for _, child := range s.failedChildren {
		fmt.Fprintf(&b, "%-10s %s\n", NodeFailed, child.line())
	}
	for _, text := range s.Logs {
		fmt.Fprintf(&b, "log        %s\n", indent(text, "           "))
	}
	return b.String()
}

// Table lists runs, a line each.
func Table(runs []Summary) string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "RUN\tSTATUS\tSTARTED\tNODES\tTOKENS\tNAME")
	for i := range runs {
		s := &runs[i]
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%s\n", ShortID(s.RunID), s.state(),
			s.CreatedAt.Local().Format(listedTime),
			s.Nodes.Executed+s.Nodes.Replayed, s.Usage.InputTokens+s.Usage.OutputTokens, Line(ShortIDs(s.Name), lineWidth))
	}
	_ = table.Flush() // A strings.Builder does not fail.
	return b.String()
}
