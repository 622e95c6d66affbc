package typecheck

import (
	"strings"
	"unicode/utf8"

	"github.com/microsoft/typescript-go/shim/ast"
)

// MaxFaults is how many of a script's faults are shown. Later ones may lack a hint.
const MaxFaults = 100

// maxMessage bounds a message in characters, since TypeScript quotes whole types and names.
const maxMessage = 1000

// A Span is a range of bytes in a script's text.
type Span struct{ Start, End int }

// A Fault is something wrong with a script.
type Fault struct {
	Span
	Code    int
	Message string
	Hint    string
}

// The codes of TypeScript's errors that need more than a hint.
const (
	tsExpected             = 1005
	tsUnterminatedComment  = 1010
	tsStatementExpected    = 1128
	tsUnterminatedTemplate = 1160
	tsNewerRegexFlag       = 1501
)

func (s *Script) fault(d *ast.Diagnostic) Fault {
	var message strings.Builder
	writeChain(&message, d, "\n  ")
	return Fault{
		Span:    Span{s.Offset(d.Pos()), s.Offset(d.End())},
		Code:    int(d.Code()),
		Message: Shorten(message.String(), maxMessage),
	}
}

func writeChain(b *strings.Builder, d *ast.Diagnostic, indent string) {
	// TypeScript goes on to suggest packages and compiler options, and a script has neither.
	text, _, _ := strings.Cut(d.String(), " Do you need to ")
	b.WriteString(text)
	for _, cause := range d.MessageChain() {
		b.WriteString(indent)
		writeChain(b, cause, indent+"  ")
	}
}

// Shorten cuts text to at most limit characters, the last of which then marks the cut.
func Shorten(text string, limit int) string {
	count := 0
	for i := range text {
		if count++; count == limit {
			if _, size := utf8.DecodeRuneInString(text[i:]); i+size < len(text) {
				return text[:i] + "…"
			}
			break
		}
	}
	return text
}
