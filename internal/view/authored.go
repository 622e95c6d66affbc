package view

import (
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/facade"
)

// Authored is what came of having a model write a workflow.
type Authored struct {
	// OK says that a workflow was saved, under Name and at Path.
	OK   bool         `json:"ok"`
	Name string       `json:"name,omitempty"`
	Path string       `json:"path,omitempty"`
	Plan *facade.Plan `json:"plan,omitempty"`
	// Warning says why its rehearsal did not complete.
	Warning string `json:"warning,omitempty"`

	// Draft is the file of the last script, if that is not the saved one. Script is its text, if no file could hold it.
	Draft       string              `json:"draft,omitempty"`
	Script      string              `json:"script,omitempty"`
	Diagnostics []facade.Diagnostic `json:"diagnostics,omitempty"`
	// Error says what ended the work early. Stopped says that it was the provider or a signal.
	Error   *facade.Failure `json:"error,omitempty"`
	Stopped bool            `json:"-"`

	Model  string `json:"model"`
	Rounds int    `json:"rounds"`
	Usage  Usage  `json:"usage"`
}

// SetUsage records what all rounds cost.
func (a *Authored) SetUsage(usage facade.Usage) { a.Usage = usageOf(usage) }

// Text is for a terminal.
func (a *Authored) Text() string {
	var b strings.Builder
	if a.OK {
		fmt.Fprintf(&b, "Saved %s as %s\n%s", a.Name, Clean(a.Path), Plan(*a.Plan))
	}
	if a.OK && a.Warning != "" {
		fmt.Fprintf(&b, "warning: %s\n", indent(a.Warning, "  "))
	}
	if a.Error != nil {
		fmt.Fprintf(&b, "error: %s\n", indent(a.Error.Message, "  "))
	}
	if a.Draft != "" {
		fmt.Fprintf(&b, "The last draft is in %s\n", Clean(a.Draft))
	} else if a.Script != "" {
		fmt.Fprintf(&b, "No file could hold the last draft, so here it is:\n\n%s\n", Clean(a.Script))
	}
	fmt.Fprintf(&b, "It took %s of %s%s.\n", count(a.Rounds, "round"), Clean(a.Model), a.Usage.text())
	if a.OK {
		fmt.Fprintf(&b,
			"Nothing ran. Its commands will run as your own, so read it first, and then: glmflow run %s\n", a.Name)
	}
	return b.String()
}
