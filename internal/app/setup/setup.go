// Package setup has the use cases that set glmflow up: to trust a project, allow commands, list and update
// the models, and connect a workspace to an MCP client and to editors.
//
// For the last, every change is worked out before the first is made, so a refusal leaves the workspace as it
// was. A client's file only ever gains bytes, and nothing outside the workspace is written.
package setup

import (
	"strings"

	"github.com/glmflow/glmflow/internal/ordered"
	"github.com/glmflow/glmflow/internal/workspace"
)

// Options say what to set up.
type Options struct {
	// Workspace is the project's folder.
	Workspace string
	// Client names an MCP client. Empty sets up editors only.
	Client string
	// Command is how the client starts glmflow: see Command.
	Command string
	// Environ is the whole environment, which leads to the user's settings.
	Environ []string
}

// An Action is what happened to a file.
type Action string

// The actions. Only the first two write.
const (
	Created Action = "created"
	Updated Action = "updated"
	// Unchanged means that the file already holds what would be written.
	Unchanged Action = "unchanged"
	// Kept means that it holds something else, which is the user's.
	Kept Action = "kept"
	// Skipped means that a link leads to where it must not be written.
	Skipped Action = "skipped"
)

// A File is one line of a Report.
type File struct {
	// Path is relative to the workspace, with forward slashes.
	Path string `json:"path"`
	// Action is what happened to the file.
	Action Action `json:"action"`
	// Note says what the file gained, or why it was left.
	Note string `json:"note,omitempty"`
}

// A Report says what Init did, and what is left for the user.
type Report struct {
	// Workspace is an absolute path.
	Workspace string `json:"workspace"`
	// Client is the name of the one that was set up, or empty.
	Client string `json:"client,omitempty"`
	// Files lists all that Init looks after.
	Files []File `json:"files"`
	// Warnings say what may keep the client from starting glmflow, or glmflow from working there.
	Warnings []string `json:"warnings,omitempty"`
	// Next is the user's next step.
	Next string `json:"next"`
	// Unattended says what the user must approve to use the client with nobody there to ask, or is empty.
	Unattended string `json:"unattended,omitempty"`
}

// Init writes the types for editors, and a client's MCP entry and skill.
func Init(opts Options) (Report, error) {
	ws, err := workspace.Open(opts.Workspace, nil)
	if err != nil {
		return Report{}, err
	}
	report := Report{
		Workspace: ws.Root(),
		Next:      "to connect an MCP client, run: glmflow init " + strings.Join(Clients(), "|"),
	}
	var wanted []wantedFile
	if opts.Client != "" {
		c, err := findClient(opts.Client)
		if err != nil {
			return Report{}, err
		}
		entry, err := c.entryFile(opts, ws.Root())
		if err != nil {
			return Report{}, err
		}
		wanted = append(wanted, entry, skillFile(c))
		report.Client = c.name
		report.Next = c.next
		report.Unattended = c.unattended
		report.Warnings = commandWarnings(opts.Command)
		ordered.AddOnce(&report.Warnings, c.warning)
	}
	wanted = append(wanted, editorFiles(ws.Root())...)

	var writes []write
	for _, w := range wanted {
		file, change, err := w.plan(ws)
		if err != nil {
			return Report{}, w.refusal(ws.Root(), err)
		}
		report.Files = append(report.Files, file)
		if change != nil {
			writes = append(writes, *change)
		}
	}
	if err := writeAll(ws.Root(), writes); err != nil {
		return Report{}, err
	}
	return report, nil
}
