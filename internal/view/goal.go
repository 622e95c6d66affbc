package view

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/goal"
)

// A Goal is a goal as the commands print it with --json.
type Goal struct {
	GoalID    string      `json:"goalId"`
	Status    goal.Status `json:"status"`
	Reason    string      `json:"reason,omitempty"`
	Objective string      `json:"objective"`
	Workspace string      `json:"workspace"`
	// Rounds counts those that have begun work.
	Rounds         int        `json:"rounds"`
	Usage          Usage      `json:"usage"`
	ElapsedSeconds float64    `json:"elapsedSeconds"`
	Limits         GoalLimits `json:"limits"`
	Checks         []string   `json:"checks,omitempty"`
	Passes         int        `json:"passes,omitempty"`
	Protect        []string   `json:"protect,omitempty"`
	Model          string     `json:"model,omitempty"`
	Judge          string     `json:"judge,omitempty"`
	Workflow       string     `json:"workflow,omitempty"`
	CreatedAt      time.Time  `json:"createdAt"`
	UpdatedAt      time.Time  `json:"updatedAt"`
	// Asks counts those that its runs have started, against the Limits.
	Asks int `json:"asks"`
	// Rejections counts the results that models submitted in those runs, and that missed their schema.
	Rejections int `json:"rejections,omitempty"`
	// Interrupted says that it is paused because its process died, or was told to end by the system.
	Interrupted bool `json:"interrupted,omitempty"`
	// Only holds the globs of the files that alone may change.
	Only []string `json:"only,omitempty"`
	// Branch is the goal's own, if it has one. It starts from Base, and was last given Commit.
	Branch string `json:"branch,omitempty"`
	Base   string `json:"base,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Checkout is where it works on that branch, until that is removed.
	Checkout string `json:"checkout,omitempty"`
	// Kept tells of work that is not on that branch.
	Kept []facade.Branch `json:"kept,omitempty"`
	// Deciders lists the changed files that decide what the checks run.
	Deciders []string `json:"deciders,omitempty"`
	// Caveats are the worker's.
	Caveats []string `json:"caveats,omitempty"`
	// Files lists those that it has changed. Like the Report, it is left out while the goal is active.
	Files []GoalFile `json:"files,omitempty"`
	// FilesProblem says why not all of them are known.
	FilesProblem string `json:"filesProblem,omitempty"`
	// Report is in Markdown, and would do as the text of a pull request. ReportFile has it too.
	Report     string `json:"report,omitempty"`
	ReportFile string `json:"reportFile,omitempty"`
	// Plan is the one that a person has approved.
	Plan string `json:"plan,omitempty"`
	// Notes are for the next round.
	Notes []string `json:"notes,omitempty"`
	// Waiting holds what the round's work or its judge waits for.
	Waiting Waits `json:"waiting,omitempty"`
	// History holds the rounds, from round 0, which only checks.
	History []goal.Round `json:"history,omitempty"`
}

// GoalLimits are a goal's limits. Zero means none.
type GoalLimits struct {
	MaxRounds int `json:"maxRounds"`
	Limits
}

// DescribeGoal describes a goal, but for its Waiting.
func DescribeGoal(g goal.Goal) Goal {
	d := Goal{
		GoalID:         g.ID,
		Status:         g.Status,
		Reason:         withFlag(g.Reason, g.Limit),
		Objective:      g.Objective,
		Workspace:      g.Workspace,
		Rounds:         len(g.Rounds) - 1,
		Asks:           g.Asks,
		Rejections:     g.Rejections,
		Usage:          usageOf(g.Usage),
		ElapsedSeconds: g.Elapsed.Round(time.Millisecond).Seconds(),
		Limits:         GoalLimits{g.Limits.Rounds, limitsOf(g.Limits.Budget())},
		Checks:         g.Checks,
		Protect:        g.Protect,
		Model:          g.Model,
		Judge:          g.Judge,
		CreatedAt:      g.Created,
		UpdatedAt:      g.Updated,
		Interrupted:    g.Interrupted,
		Plan:           g.ApprovedPlan(),
		Notes:          g.Notes,
		History:        g.Rounds,
		Only:           g.Only,
		Branch:         g.Branch,
		Base:           g.Base,
		Commit:         g.Commit,
		Kept:           g.Kept,
		Deciders:       g.Deciders(),
		Caveats:        caveatsOf(g.Rounds),
	}
	if g.Status != goal.Complete || g.HidesWork() {
		d.Checkout = g.Checkout
	}
	if g.Passes > 1 {
		d.Passes = g.Passes
	}
	if g.Judged() && g.Judge == "" {
		d.Judge = g.Model
	}
	if g.Workflow != nil {
		d.Workflow = g.Workflow.Name
	}
	return d
}

// Text tells how the goal stands, and what to do next.
func (g *Goal) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s: %s in %s%s\n", Named(g.Objective, g.GoalID), g.Status, count(g.Rounds, "round"),
		duration(time.Duration(g.ElapsedSeconds*float64(time.Second))), g.Usage.text())
	if g.Reason != "" {
		fmt.Fprintf(&b, "reason: %s\n", indent(g.Reason, "  "))
	}
	b.WriteString(g.resultText())
	b.WriteString(g.Waiting.text())
	if g.Status != goal.Active && g.Status != goal.Complete {
		fmt.Fprintf(&b, "To go on: glmflow goal resume %s\n", ShortID(g.GoalID))
	}
	return b.String()
}

// Story tells of each round: what changed, what each check said, and what it cost.
func (g *Goal) Story() string {
	var b strings.Builder
	line := func(label, text string) {
		if strings.TrimSpace(text) != "" {
			fmt.Fprintf(&b, "%-10s %s\n", label, indent(text, "           "))
		}
	}
	line("objective", g.Objective)
	line("workspace", g.Workspace)
	line("protected", strings.Join(g.Protect, ", "))
	line("only", strings.Join(g.Only, ", "))
	line("checkout", g.Checkout)
	line("workflow", g.Workflow)
	line("judge", g.Judge)
	line("used", fmt.Sprintf("%d of %s, %s", g.Rounds, count(g.Limits.MaxRounds, "round"),
		g.Limits.usedText(g.Asks, g.Usage, g.ElapsedSeconds)))
	line("plan", g.Plan)
	for _, round := range g.History {
		if round.Number > 0 {
			fmt.Fprintf(&b,
				"\n== Round %d of at most %d%s\n", round.Number, g.Limits.MaxRounds, usageOf(round.Usage).text())
		} else if round.Evidence != nil {
			fmt.Fprintf(&b, "\n== Before any work%s\n", usageOf(round.Usage).text())
		}
		tellRound(round, line)
	}
	b.WriteString("\n")
	for _, note := range g.Notes {
		line("next note", note)
	}
	return b.String()
}

func tellRound(round goal.Round, line func(label, text string)) {
	for _, note := range round.Notes {
		line("note", note)
	}
	line("run", ShortID(round.Run))
	if work := round.Work; work != nil {
		changes := strings.Join(work.Changes, "\n")
		if more := work.ChangeCount - len(work.Changes); more > 0 {
			changes += fmt.Sprintf("\nand %d more", more)
		} else if changes == "" {
			changes = "nothing"
		}
		line("changed", changes)
		line("said", Line(work.Said, 2*lineWidth))
		line("failed", work.Error)
		line("obstacle", work.Obstacle)
	}
	line("commit", round.Commit)
	line("judged in", strings.Join(round.JudgeRuns, "\n"))
	tellProof(goal.Proof{Evidence: round.Evidence, Verdict: round.Verdict}, line)
	for _, proof := range round.Rechecks {
		line("later", "the files were checked again, with no more work")
		tellProof(proof, line)
	}
	if round.Undone {
		line("undone", "its changes were taken back")
	}
}

func tellProof(proof goal.Proof, line func(label, text string)) {
	const outputLines = 8
	if evidence := proof.Evidence; evidence != nil {
		line("no commit", evidence.Uncommitted)
		for _, check := range evidence.Checks {
			lines := strings.Split(strings.TrimRight(check.Output, "\n"), "\n")
			line("check", check.String()+"\n"+strings.Join(lines[max(0, len(lines)-outputLines):], "\n"))
		}
		line("protected", strings.Join(evidence.Tampered, "\n"))
		line("forbidden", strings.Join(evidence.Outside, "\n"))
		line("deciding", strings.Join(evidence.Deciders, "\n"))
		line("set aside", strings.Join(evidence.SetAside, "\n"))
	}
	if verdict := proof.Verdict; verdict != nil && verdict.By == "judge" {
		if verdict.Passed {
			line("passed", verdict.Reason)
		} else {
			line("not passed", verdict.Reason)
		}
		line("next", verdict.NextAction)
	}
}

// GoalTable lists goals, a line each.
func GoalTable(goals []Goal) string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "GOAL\tSTATUS\tSTARTED\tROUNDS\tTOKENS\tOBJECTIVE")
	for i := range goals {
		g := &goals[i]
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%s\n", ShortID(g.GoalID), g.Status,
			g.CreatedAt.Local().Format(listedTime),
			g.Rounds, g.Usage.InputTokens+g.Usage.OutputTokens, Line(g.Objective, labelWidth))
	}
	_ = table.Flush() // A strings.Builder does not fail.
	return b.String()
}
