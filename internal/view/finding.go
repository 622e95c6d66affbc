package view

import (
	"fmt"
	"strings"
)

// The grades of a finding. Only a problem means that something is wrong.
const (
	GradeOK      = "ok"
	GradeSkipped = "skipped"
	GradeWarning = "warning"
	GradeProblem = "problem"
)

// A Finding is one thing that the doctor saw. A warning or a problem has a Fix.
type Finding struct {
	Subject string `json:"subject"`
	Grade   string `json:"grade"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Findings writes each finding with its fix below it, and then their count.
func Findings(findings []Finding) string {
	const margin = "         "
	var text strings.Builder
	grades := map[string]int{}
	for _, f := range findings {
		grades[f.Grade]++
		fmt.Fprintf(&text, "%-*s%s\n", len(margin), f.Grade, indent(f.Subject+": "+f.Message, margin))
		if f.Fix != "" {
			fmt.Fprintf(&text, "%sfix: %s\n", margin, indent(f.Fix, margin))
		}
	}
	return fmt.Sprintf("%s\n%s, %s\n", &text, count(grades[GradeProblem], "problem"),
		count(grades[GradeWarning], "warning"))
}
