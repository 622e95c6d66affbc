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
	"github.com/yuin/goldmark/parser"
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
	// Tag is that of an HTML element, and is empty for bare text.
	Tag string `json:"tag,omitempty"`
	// Text comes before the children.
	Text string `json:"text,omitempty"`
	// Attributes is nil for most tags.
	Attributes map[string]string `json:"attributes,omitempty"`
	// Children are the pieces inside it, in order.
	Children []*element `json:"children,omitempty"`
}

// isTame reports whether a document is within the limits above.
func isTame(source []byte) bool {
	marks := 0
	for line := range bytes.Lines(source) {
		body := bytes.TrimLeft(line, " \t>-+*.)0123456789")
		nesting := line[:len(line)-len(body)]
		if len(bytes.Fields(nesting))+bytes.Count(nesting, []byte(">")) > markdownDepth {
			return false
		}
		// Each row of a table and item of a list is parsed apart.
		start := bytes.TrimSpace(line)
		isItem := bytes.HasPrefix(start, []byte("- ")) || bytes.HasPrefix(start, []byte("* "))
		if len(start) == 0 || start[0] == '|' || isItem {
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
	// A parser with a lower number is asked first, and the usual one for emphasis has 500.
	marks := goldmark.WithParserOptions(parser.WithInlineParsers(
		util.Prioritized(spacelessMarks{parser.NewEmphasisParser()}, 499),
		util.Prioritized(spacelessMarks{extension.NewStrikethroughParser()}, 499),
	))
	document := goldmark.New(goldmark.WithExtensions(extension.Table, extension.TaskList), marks).Parser().
		Parse(text.NewReader(source))
	return convert(document, source, 0)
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
		address, err := url.Parse(plain(target))
		if err == nil && slices.Contains([]string{"http", "https", "mailto"}, address.Scheme) {
			e.Tag = "a"
			e.Attributes = map[string]string{
				"href":   address.String(),
				"rel":    "noopener noreferrer",
				"target": "_blank",
				"title":  address.String(),
			}
		}
	}
	switch n := n.(type) {
	case *ast.Text:
		e = &element{Text: string(n.Value(source))}
		if !n.IsRaw() {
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
		e = &element{Tag: "pre", Text: string(n.Lines().Value(source))}
		if n.HasClosure() {
			e.Text += string(n.ClosureLine.Value(source))
		}
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		e = &element{Tag: "pre", Text: string(n.Lines().Value(source))}
	case *ast.Heading:
		e.Tag = fmt.Sprint("h", min(n.Level+2, 6)) // The page's own come first.
	case *ast.Emphasis:
		e.Tag = []string{"em", "strong"}[n.Level-1]
	case *ast.List:
		e.Tag = "ul"
		if n.IsOrdered() {
			e.Tag = "ol"
			e.Attributes = map[string]string{"start": strconv.Itoa(n.Start)}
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
		e.Text = "☐ "
		if n.IsChecked {
			e.Text = "☑ "
		}
	case *gfm.TableCell:
		e.Tag = "td"
		e.Attributes = map[string]string{"class": n.Alignment.String()}
		if n.Parent().Kind() == gfm.KindTableHeader {
			e.Tag = "th"
		}
	default:
		e.Tag = tagOf(n.Kind())
	}
	return e
}

// tagOf returns the tag for a kind of node that needs nothing but a tag.
func tagOf(kind ast.NodeKind) string {
	switch kind {
	case ast.KindDocument:
		return "div"
	case ast.KindParagraph:
		return "p"
	case ast.KindBlockquote:
		return "blockquote"
	case ast.KindListItem:
		return "li"
	case ast.KindThematicBreak:
		return "hr"
	case ast.KindCodeSpan:
		return "code"
	case gfm.KindStrikethrough:
		return "del"
	case gfm.KindTable:
		return "table"
	case gfm.KindTableHeader, gfm.KindTableRow:
		return "tr"
	}
	return "span"
}

// plain resolves Markdown's escapes and entities.
func plain(source []byte) string {
	return string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(source))))
}
