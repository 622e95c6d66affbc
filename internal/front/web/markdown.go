package web

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Markdown past these limits is shown as plain text. The parser's time grows with the square of a
// paragraph's brackets and marks, and of the depth.
const (
	markdownBytes  = 1 << 20
	paragraphMarks = 10_000
	markdownDepth  = 64
)

// An element is a piece of a document, from a fixed set of tags and attributes. So the page never
// parses HTML that a model had a hand in.
type element struct {
	// Tag is empty for text.
	Tag        string            `json:"tag,omitempty"`
	Text       string            `json:"text,omitempty"`
	Attributes map[string]string `json:"attributes,omitempty"`
	Children   []*element        `json:"children,omitempty"`
}

func isTame(source []byte) bool {
	marks := 0
	for line := range bytes.Lines(source) {
		body := bytes.TrimLeft(line, " \t>-+*.)0123456789")
		if len(bytes.Fields(line[:len(line)-len(body)]))+bytes.Count(line[:len(line)-len(body)], []byte(">")) > markdownDepth {
			return false
		}
		// Each row of a table and item of a list is parsed apart.
		if start := bytes.TrimSpace(line); len(start) == 0 || start[0] == '|' || bytes.HasPrefix(start, []byte("- ")) || bytes.HasPrefix(start, []byte("* ")) {
			marks = 0
		}
		for _, b := range body {
			if bytes.IndexByte([]byte("[*_~`<"), b) >= 0 {
				marks++
			}
		}
		if marks > paragraphMarks {
			return false
		}
	}
	return len(source) <= markdownBytes
}

func parseMarkdown(source []byte) *element {
	parser := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList)).Parser()
	return convert(parser.Parse(text.NewReader(source)), source, 0)
}

func convert(n ast.Node, source []byte, depth int) *element {
	if depth > 2*markdownDepth {
		return &element{Text: "…"}
	}
	e := &element{Tag: "span"}
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		e.Children = append(e.Children, convert(child, source, depth+1))
	}
	link := func(target []byte) {
		if address, err := url.Parse(plain(target)); err == nil && slices.Contains([]string{"http", "https", "mailto"}, address.Scheme) {
			e.Tag, e.Attributes = "a", map[string]string{"href": address.String(), "rel": "noopener noreferrer", "target": "_blank", "title": address.String()}
		}
	}
	switch n := n.(type) {
	case *ast.Text:
		if e = (&element{Text: string(n.Value(source))}); !n.IsRaw() {
			e.Text = plain(n.Value(source))
		}
		if n.HardLineBreak() {
			e = &element{Tag: "span", Children: []*element{e, {Tag: "br"}}}
		} else if n.SoftLineBreak() {
			e.Text += "\n"
		}
	case *ast.RawHTML:
		e = &element{Text: string(n.Segments.Value(source))}
	case *ast.HTMLBlock:
		if e = (&element{Tag: "pre", Text: string(n.Lines().Value(source))}); n.HasClosure() {
			e.Text += string(n.ClosureLine.Value(source))
		}
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		e = &element{Tag: "pre", Text: string(n.Lines().Value(source))}
	case *ast.Heading:
		e.Tag = fmt.Sprint("h", min(n.Level+2, 6)) // The page's own come first.
	case *ast.Emphasis:
		e.Tag = []string{"em", "strong"}[n.Level-1]
	case *ast.List:
		if e.Tag = "ul"; n.IsOrdered() {
			e.Tag, e.Attributes = "ol", map[string]string{"start": strconv.Itoa(n.Start)}
		}
	case *ast.Link:
		link(n.Destination)
	case *ast.Image:
		e.Text = "image: "
		link(n.Destination)
	case *ast.AutoLink:
		e.Text = string(n.Label(source))
		link(n.URL(source))
	case *gfm.TaskCheckBox:
		e.Text = map[bool]string{true: "☑ ", false: "☐ "}[n.IsChecked]
	case *gfm.TableCell:
		if e.Tag, e.Attributes = "td", map[string]string{"class": n.Alignment.String()}; n.Parent().Kind() == gfm.KindTableHeader {
			e.Tag = "th"
		}
	default:
		if tag := map[ast.NodeKind]string{
			ast.KindDocument: "div", ast.KindParagraph: "p", ast.KindBlockquote: "blockquote", ast.KindListItem: "li", ast.KindThematicBreak: "hr",
			ast.KindCodeSpan: "code", gfm.KindStrikethrough: "del", gfm.KindTable: "table", gfm.KindTableHeader: "tr", gfm.KindTableRow: "tr",
		}[n.Kind()]; tag != "" {
			e.Tag = tag
		}
	}
	return e
}

// plain resolves Markdown's escapes and entities.
func plain(source []byte) string {
	return string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(source))))
}
