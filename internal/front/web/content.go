package web

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace/undo"
	"github.com/glmflow/glmflow/journal"
)

// What is past these limits is cut from the page, with a mark. The commands print all of it.
const (
	pageMessages = 100
	messageBytes = 64 << 10
	textBytes    = 1 << 20
	imageBytes   = 8 << 20
)

// A script is a program without its code.
type script struct {
	Name     string            `json:"name"`
	Hash     string            `json:"hash"`
	Source   string            `json:"source"`
	Plan     facade.Plan       `json:"plan"`
	Children map[string]script `json:"children,omitempty"`
}

func scriptOf(program *facade.Program) script {
	s := script{program.Name, program.Hash, program.Source, program.Plan, map[string]script{}}
	for name, child := range program.Children {
		s.Children[facade.ChildPrefix(name)] = scriptOf(child)
	}
	return s
}

func (s *api) script(run string) (script, error) {
	program, err := s.monitor.Program(run)
	if err != nil {
		return script{}, err
	}
	return scriptOf(program), nil
}

func (s *api) changes(ctx context.Context, run string) (*undo.Report, error) {
	report, err := s.app.Diff(ctx, run)
	if err == nil && len(report.Patch) > textBytes {
		report.Patch = textfile.Clip(report.Patch, textBytes)
		report.Notes = append(report.Notes, "The patch is cut at 1 MiB. For all of it: glmflow show "+view.ShortID(report.RunID)+" --diff")
	}
	return report, err
}

// A node is a page of a conversation, with the outcome as text.
type node struct {
	Messages []view.Message `json:"messages"`
	Total    int            `json:"total"`
	Outcome  []section      `json:"outcome"`
}

// A section is one part of an outcome.
type section struct {
	Name  string `json:"name"`
	Text  string `json:"text"`
	Patch bool   `json:"patch,omitempty"`
}

func (s *api) node(run, id string, from, limit int) (node, error) {
	c, err := s.monitor.Conversation(run, id)
	from = min(from, len(c.Messages))
	n := node{Messages: c.Messages[from:][:min(limit, len(c.Messages)-from)], Total: len(c.Messages), Outcome: sectionsOf(c)}
	for i := range n.Messages {
		m := &n.Messages[i]
		m.Text, m.Reasoning = textfile.Clip(m.Text, messageBytes), textfile.Clip(m.Reasoning, messageBytes)
		for i, call := range m.Calls {
			if call.Diff != "" {
				call.Arguments = ""
			}
			m.Calls[i].Arguments, m.Calls[i].Diff = textfile.Clip(call.Arguments, messageBytes), textfile.Clip(call.Diff, messageBytes)
		}
	}
	return n, err
}

func sectionsOf(c view.Conversation) []section {
	sections := []section{{"Result", view.ValueText(c.Value), c.Op == facade.OpDiff || c.Op == facade.OpGitDiff}}
	var output struct{ Stdout, Stderr string }
	if c.Op == facade.OpRun && json.Unmarshal(c.Value, &output) == nil {
		sections = []section{{Name: "Standard output", Text: output.Stdout}, {Name: "Standard error", Text: output.Stderr}}
	}
	for i := range sections {
		sections[i].Text = textfile.Clip(sections[i].Text, textBytes)
	}
	return slices.DeleteFunc(sections, func(s section) bool { return s.Text == "" })
}

// A preview is an artifact as the page draws it. At most one of the fields after Bytes is set.
type preview struct {
	FileName string `json:"fileName"`
	Bytes    int    `json:"bytes"`

	Drawing  *view.Drawing `json:"drawing,omitempty"`
	Markdown *element      `json:"markdown,omitempty"`
	// Image is a data URL. As an image, an SVG runs and loads nothing.
	Image string `json:"image,omitempty"`
	// Document is HTML, for a sandboxed frame.
	Document string `json:"document,omitempty"`
	Text     string `json:"text,omitempty"`
}

func (s *api) artifact(run, id string) (p preview, err error) {
	err = s.monitor.Artifact(run, id, func(artifact journal.Artifact, content []byte, preset *view.Preset) {
		p = preview{FileName: app.FileName(artifact), Bytes: len(content)}
		if preset != nil {
			p.FileName, p.Drawing = strings.TrimSuffix(p.FileName, ".json")+".csv", new(preset.Drawing())
		} else {
			p.show(artifact.ContentType, content)
		}
	})
	return p, err
}

func (p *preview) show(contentType string, content []byte) {
	if isImage(contentType) {
		if len(content) <= imageBytes {
			p.Image = "data:" + contentType + ";base64," + base64.StdEncoding.EncodeToString(content)
		}
		return
	}
	switch text := textfile.Decode(content); {
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 || contentType == "application/pdf":
	case contentType == "text/html" && len(text) <= imageBytes:
		p.Document = string(text)
	case contentType == "text/markdown" && isTame(text):
		p.Markdown = parseMarkdown(text)
	default:
		p.Text = textfile.Clip(string(text), textBytes)
	}
}

func isImage(contentType string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml"}, contentType)
}

// download returns all of an artifact, and a preset as CSV.
func (s *api) download(run, id string) (data []byte, err error) {
	err = s.monitor.Artifact(run, id, func(_ journal.Artifact, content []byte, preset *view.Preset) {
		if data = content; preset != nil {
			data = preset.CSV()
		}
	})
	return data, err
}
