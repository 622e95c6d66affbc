package web

import (
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"golang.org/x/text/width"
)

// spacelessMarks parses the marks of emphasis or strikethrough in text that has no spaces between its words.
//
// CommonMark lets marks end after punctuation only if a space or more punctuation follows, and likewise for
// their start. Chinese and Japanese have no such spaces, so "**结论：**可以" would keep its asterisks. Next to a
// wide character, it is enough here that the marks touch the text that they enclose.
type spacelessMarks struct {
	// InlineParser is goldmark's for those marks.
	parser.InlineParser
}

func (p spacelessMarks) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	node := p.InlineParser.Parse(parent, block, pc)
	// An underscore inside a word is no mark in any language.
	if marks, ok := node.(*parser.Delimiter); ok && marks.Char != '_' {
		rest, _ := block.PeekLine()
		after, size := utf8.DecodeRune(rest)
		if isWide(before) || isWide(after) {
			marks.CanOpen = marks.CanOpen || size > 0 && !unicode.IsSpace(after) && !isClosing(after)
			marks.CanClose = marks.CanClose || !unicode.IsSpace(before) && !unicode.In(before, unicode.Ps, unicode.Pi)
		}
	}
	return node
}

func isWide(r rune) bool {
	kind := width.LookupRune(r).Kind()
	return kind == width.EastAsianWide || kind == width.EastAsianFullwidth
}

// isClosing reports whether a character ends a clause or a quotation, so that no emphasis starts with it.
func isClosing(r rune) bool {
	return unicode.In(r, unicode.Pe, unicode.Pf, unicode.Terminal_Punctuation)
}
