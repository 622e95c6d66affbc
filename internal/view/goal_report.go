package view

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/ordered"
)

// How many of a goal's files each text names.
const (
	filesInNotice = 8
	filesInEnding = 20
	filesInReport = 200
)

// A GoalFile is one that a goal has changed.
type GoalFile struct {
	// Path is relative to the workspace, or for a goal with a branch to the top of the repository.
	Path string `json:"path"`
	// Change is added, modified or deleted.
	Change string `json:"change"`
	// Unsure says that no run has recorded the change, as after a kill, so someone else may have done that.
	Unsure bool `json:"unsure,omitempty"`
}

// AddReport completes the description with the files that the goal has changed, or with why those are not known.
func (g *Goal) AddReport(files []GoalFile, fault error) {
	if g.Files = files; fault != nil {
		g.FilesProblem = fault.Error()
	}
	g.Report = g.markdown()
}

// KeptNotes tells, in a sentence each, of work that is not on a goal's branch.
func KeptNotes(kept []facade.Branch) (notes []string) {
	for _, branch := range kept {
		if branch.Problem != "" {
			notes = append(notes, "some work is not on the goal's branch: "+branch.Problem)
		} else {
			notes = append(notes, fmt.Sprintf("work on %s is not on the goal's branch yet, and is kept on %s",
				count(branch.Files, "file"), branch.Name))
		}
	}
	return notes
}

// caveatsOf returns what the worker has said is open: in any round that stands, and as an obstacle in the last.
func caveatsOf(rounds []goal.Round) (caveats []string) {
	for i, round := range rounds {
		if round.Work == nil || round.Undone {
			continue
		}
		ordered.AddOnce(&caveats, round.Work.Caveats)
		if i == len(rounds)-1 && !strings.Contains(round.Work.Caveats, round.Work.Obstacle) {
			ordered.AddOnce(&caveats, round.Work.Obstacle)
		}
	}
	return caveats
}

// lastWords returns what the worker last said, or why its last round failed.
func (g *Goal) lastWords() string {
	for _, round := range slices.Backward(g.History) {
		if round.Work != nil && !round.Undone {
			return cmp.Or(round.Work.Said, round.Work.Error)
		}
	}
	return ""
}

// LastProof returns the latest look at whether the goal is met. It is zero if there has been none.
func (g *Goal) LastProof() goal.Proof {
	for _, round := range slices.Backward(g.History) {
		if proof := round.Latest(); proof.Verdict != nil {
			return proof
		}
	}
	return goal.Proof{}
}

// setAside lists the files that were moved out of the user's own workspace.
func (g *Goal) setAside() (names []string) {
	for _, round := range g.History {
		for _, proof := range append([]goal.Proof{{Evidence: round.Evidence}}, round.Rechecks...) {
			if proof.Evidence != nil && g.Branch == "" {
				names = append(names, proof.Evidence.SetAside...)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// FileLines returns the first of the files, each like "M path", and a last line that counts the rest.
func (g *Goal) FileLines(most int) (lines []string) {
	for _, file := range g.Files[:min(len(g.Files), most)] {
		line := strings.ToUpper(file.Change[:1]) + " " + strings.ReplaceAll(file.Path, "\n", `\n`)
		if file.Unsure {
			line += " (not recorded, so perhaps by someone else)"
		}
		lines = append(lines, line)
	}
	if len(g.Files) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(g.Files)-most))
	}
	if g.FilesProblem != "" {
		return append(lines, "not all are known: "+g.FilesProblem)
	}
	if lines == nil {
		return []string{"none changed"}
	}
	return lines
}

func (g *Goal) costText() string {
	text := count(g.Rounds, "round") + " in " + duration(time.Duration(g.ElapsedSeconds*float64(time.Second)))
	if g.Usage.tokens() > 0 && g.Usage.CostUSD == nil {
		return text + g.Usage.text() + ", at no known price"
	}
	return text + g.Usage.text()
}

// resultText tells what there is to review, for the ending.
func (g *Goal) resultText() string {
	var b strings.Builder
	line := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&b, "%s: %s\n", label, indent(text, "  "))
		}
	}
	if g.Report == "" {
		line("branch", g.Branch)
		return b.String()
	}
	line("objective", Line(g.Objective, 4*lineWidth))
	if verdict := g.LastProof().Verdict; verdict != nil && !strings.Contains(g.Reason, verdict.Reason) {
		line("last verdict", Line(verdict.Reason, 4*lineWidth))
	}
	if g.Branch != "" {
		line("branch", fmt.Sprintf("%s, from %.12s to %.12s", g.Branch, g.Base, g.Commit))
	}
	line("files", strings.Join(g.FileLines(filesInEnding), "\n"))
	isKept := g.Status == goal.Complete && g.Checkout != ""
	if evidence := g.LastProof().Evidence; isKept || evidence != nil && evidence.Hidden != nil {
		line("checkout", g.Checkout+", which stays until the goal is cleared")
	}
	if aside := g.setAside(); aside != nil {
		line("set aside", fmt.Sprintf("%s; copies are in %s until the goal is cleared",
			Line(strings.Join(aside, ", "), 2*lineWidth), filepath.Join(filepath.Dir(g.ReportFile), "aside")))
	}
	line("kept", strings.Join(KeptNotes(g.Kept), "\n"))
	if line("caveats", strings.Join(g.Caveats, "\n")); g.Caveats == nil {
		line("the worker said", g.lastWords())
	}
	line("unread note", strings.Join(g.Notes, "\n"))
	line("report", g.ReportFile)
	if len(g.Files) > 0 {
		fmt.Fprintf(&b, "To review: glmflow show %s --diff\n", ShortID(g.GoalID))
	}
	return b.String()
}

// Notice tells in one line how a goal has ended. Each part is cut by itself, so that none is lost.
func (g *Goal) Notice() string {
	parts := []string{
		"objective: " + Line(g.Objective, 200),
		fmt.Sprintf("the goal %s is %s: %s", ShortID(g.GoalID), g.Status, Line(g.Reason, 350)),
	}
	if g.Branch != "" {
		parts = append(parts, "branch: "+Line(g.Branch, 100))
	}
	parts = append(parts, "files: "+Line(strings.Join(g.FileLines(filesInNotice), ", "), 250), "cost: "+g.costText())
	if g.Caveats != nil {
		parts = append(parts, "caveats: "+Line(strings.Join(g.Caveats, "; "), 350))
	} else if words := g.lastWords(); words != "" {
		parts = append(parts, "the worker said: "+Line(words, 350))
	}
	return strings.Join(parts, " | ")
}

// markdown returns the Report. All that people, models and commands have written stands in code, where it is only text.
func (g *Goal) markdown() string {
	var parts []string
	section := func(title string, body ...string) { parts = append(append(parts, "## "+title), body...) }
	if len(g.Deciders) > 0 {
		parts = append(parts, "**Files changed that decide what the checks run. "+
			"The checks prove nothing until you have read these changes:**", fenced(g.Deciders...))
	}
	if evidence := g.LastProof().Evidence; evidence != nil && evidence.Accepted != nil {
		parts = append(parts, "**These changes to guarded files were accepted as the user's. "+
			"The proof leaves them out:**", fenced(evidence.Accepted...))
	}
	if g.Status != goal.Complete {
		parts = append(parts, "**The objective is not proved met.** The goal is `"+string(g.Status)+"`:", fenced(g.Reason))
	}
	section("Objective", fenced(g.Objective))
	for _, round := range g.History {
		if len(round.Notes) > 0 && !round.Undone {
			parts = append(parts, fmt.Sprintf("Added for round %d:", round.Number), fenced(round.Notes...))
		}
	}
	section("Proof", g.proofInMarkdown()...)
	section("Files", fenced(g.FileLines(filesInReport)...))
	if g.Branch != "" {
		parts = append(parts,
			fmt.Sprintf("They are on the branch %s, from `%.12s` to `%.12s`.", codeSpan(g.Branch), g.Base, g.Commit))
	}
	if g.Caveats != nil {
		section("The worker's caveats", fenced(g.Caveats...))
	} else {
		section("The worker's caveats", "It named none.")
	}
	if words := g.lastWords(); words != "" {
		parts = append(parts, "Its last words, which prove nothing:", fenced(words))
	}
	cost := g.costText()
	if g.Model != "" {
		cost += "; with " + codeSpan(g.Model)
	}
	section("Cost", cost+".")
	return strings.Join(parts, "\n\n") + "\n"
}

func (g *Goal) proofInMarkdown() []string {
	proof := g.LastProof()
	if proof.Verdict == nil {
		return []string{"Nothing has been checked yet."}
	}
	var items, blocks []string
	for _, check := range proof.Evidence.Checks {
		outcome := strings.TrimPrefix(check.String(), "`"+check.Command+"`")
		items = append(items, "- "+codeSpan(check.Command)+outcome+".")
	}
	spans := func(texts []string) string {
		var spans []string
		for _, text := range texts {
			spans = append(spans, codeSpan(text))
		}
		return strings.Join(spans, ", ")
	}
	noFile := "- No file"
	if proof.Evidence.Accepted != nil {
		noFile = "- Apart from those that were accepted, no file"
	}
	if len(g.Protect) > 0 && len(proof.Evidence.Tampered) == 0 {
		items = append(items, noFile+" has changed that matches "+spans(g.Protect)+".")
	}
	if len(g.Only) > 0 && len(proof.Evidence.Outside)+len(proof.Evidence.Tampered) == 0 {
		items = append(items, noFile+" has changed but those that match "+spans(g.Only)+".")
	}
	if free := proof.Evidence.Unguarded; len(free) > 0 {
		items = append(items,
			"- These ignored files were free to change, as a check did so before any work: "+spans(free)+".")
	}
	if ignored := proof.Evidence.Ignored; len(ignored) > 0 && len(proof.Evidence.Checks) > 0 {
		items = append(items, "- The checks had these too, which git ignores and the branch lacks: "+spans(ignored)+".")
	}
	if len(items) > 0 {
		blocks = append(blocks, strings.Join(items, "\n"))
	}
	switch verdict := proof.Verdict; {
	case verdict.By == "judge" && verdict.Passed:
		blocks = append(blocks, "The judge "+codeSpan(g.Judge)+" found the objective met:", fenced(verdict.Reason))
	case !verdict.Passed && verdict.By != "checks":
		blocks = append(blocks, "It did not pass:", fenced(verdict.Reason))
	}
	return blocks
}

// fenced returns a block of Markdown that shows lines as they are.
func fenced(lines ...string) string {
	text := Clean(strings.TrimRight(strings.Join(lines, "\n"), "\n"))
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "text\n" + text + "\n" + fence
}

// codeSpan does the same within a line.
func codeSpan(text string) string {
	text = Line(text, 1000)
	ticks := "`"
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	if ticks != "`" {
		text = " " + text + " "
	}
	return ticks + text + ticks
}
