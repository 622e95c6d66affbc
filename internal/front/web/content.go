package web

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// What is past these limits is cut from the page, with a mark. The commands print all of it.
const (
	pageMessages = 100
	messageBytes = 64 << 10
	textBytes    = 1 << 20
	imageBytes   = 8 << 20
)

// A script is what the page shows of a program: all but its compiled code.
type script struct {
	// Name is that of its file.
	Name string `json:"name"`
	// Hash identifies the program, and changes when a hole is filled.
	Hash string `json:"hash"`
	// Source is the text as its author wrote it.
	Source string `json:"source"`
	// Plan lists its phases and calls.
	Plan facade.Plan `json:"plan"`
	// Children holds the workflows that it runs, by the prefix of their nodes' ids.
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

// A node is what the page shows of one call: a part of its conversation, and its outcome as text.
type node struct {
	// Messages is the part that was asked for. It is empty for a call that is no ask.
	Messages []view.Message `json:"messages"`
	// Total counts the messages of the whole conversation.
	Total int `json:"total"`
	// Outcome is empty until the call has a value.
	Outcome []section `json:"outcome"`
}

// A section is one part of an outcome.
type section struct {
	// Name is its heading.
	Name string `json:"name"`
	// Text is its content, cut to textBytes.
	Text string `json:"text"`
	// Patch says that Text is a diff, which the page colours.
	Patch bool `json:"patch,omitempty"`
}

func (s *api) node(run, id string, from, limit int) (node, error) {
	c, err := s.monitor.Conversation(run, id)
	from = min(from, len(c.Messages))
	n := node{
		Messages: c.Messages[from:][:min(limit, len(c.Messages)-from)],
		Total:    len(c.Messages),
		Outcome:  sectionsOf(c),
	}
	for i := range n.Messages {
		m := &n.Messages[i]
		m.Text = textfile.Clip(m.Text, messageBytes)
		m.Reasoning = textfile.Clip(m.Reasoning, messageBytes)
		for i, call := range m.Calls {
			if call.Diff != "" {
				call.Arguments = ""
			}
			m.Calls[i].Arguments = textfile.Clip(call.Arguments, messageBytes)
			m.Calls[i].Diff = textfile.Clip(call.Diff, messageBytes)
		}
	}
	return n, err
}

func sectionsOf(c view.Conversation) []section {
	sections := []section{{"Result", view.ValueText(c.Value), c.Op == facade.OpDiff || c.Op == facade.OpGitDiff}}
	var output struct{ Stdout, Stderr string }
	if c.Op == facade.OpRun && json.Unmarshal(c.Value, &output) == nil {
		sections = []section{
			{Name: "Standard output", Text: output.Stdout},
			{Name: "Standard error", Text: output.Stderr},
		}
	}
	for i := range sections {
		sections[i].Text = textfile.Clip(sections[i].Text, textBytes)
	}
	return slices.DeleteFunc(sections, func(s section) bool { return s.Text == "" })
}

// A preview is an artifact as the page draws it. At most one of the fields after Bytes is set.
type preview struct {
	// FileName is what a download is saved as.
	FileName string `json:"fileName"`
	// Bytes is the size of the stored content.
	Bytes int `json:"bytes"`

	// Drawing is a chart, table, metrics or board.
	Drawing *view.Drawing `json:"drawing,omitempty"`
	// Markdown is a document that has been parsed.
	Markdown *element `json:"markdown,omitempty"`
	// Image is a data URL. As an image, an SVG runs and loads nothing.
	Image string `json:"image,omitempty"`
	// Document is HTML, for a sandboxed frame.
	Document string `json:"document,omitempty"`
	// Text is any other text, cut to textBytes.
	Text string `json:"text,omitempty"`
}

func (s *api) artifact(run, id string) (p preview, err error) {
	err = s.monitor.Artifact(run, id, func(artifact journal.Artifact, content []byte, preset *view.Preset) {
		p = preview{FileName: app.FileName(artifact), Bytes: len(content)}
		if preset != nil {
			p.FileName = strings.TrimSuffix(p.FileName, ".json") + ".csv"
			p.Drawing = new(preset.Drawing())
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
		data = content
		if preset != nil {
			data = preset.CSV()
		}
	})
	return data, err
}
