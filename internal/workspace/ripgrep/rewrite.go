package ripgrep

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// maxRewrittenBytes bounds a pattern with its classes spelled out. One \w takes about 6 KiB.
const maxRewrittenBytes = 32 << 20

// escape matches one escape, inside a class or outside.
const escape = `\\[pPxuU]\{[^}]*\}|\\[pP].|\\x[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}|\\U[[:xdigit:]]{8}|\\[0-7]{1,3}|\\.`

// outerToken matches the next piece of a pattern, outside classes.
var outerToken = regexp.MustCompile(`(?s)^(?:\\Q.*?(?:\\E|$)|\\b\{(?:start|end)(?:-half)?\}|` + escape + `|\(\?[-imsUuxR]+[:)]|.)`)

// flags holds those that decide how a pattern is rewritten. The zero value is how every pattern starts.
type flags struct{ ignoreCase, ascii, verbose bool }

type rewriter struct {
	rest string
	// hasSetNotation allows classes inside classes, and the operators &&, -- and ~~.
	hasSetNotation bool
	flags
	// outer holds the flags around each group that is open.
	outer       []flags
	hasBoundary bool
}

func (r *rewriter) rewrite() (string, error) {
	var out strings.Builder
	for token := r.next(outerToken); token != ""; token = r.next(outerToken) {
		text, err := r.rewriteToken(token)
		if err != nil {
			return "", err
		}
		if out.WriteString(text); out.Len() > maxRewrittenBytes {
			return "", fmt.Errorf("the pattern takes more than %d MiB with its classes spelled out; use fewer", maxRewrittenBytes>>20)
		}
	}
	return out.String(), nil
}

// peek returns "" at the end. Under the flag x it first skips spaces and comments.
func (r *rewriter) peek(token *regexp.Regexp) string {
	for r.verbose {
		if r.rest = strings.TrimLeft(r.rest, " \t\n\v\f\r"); !strings.HasPrefix(r.rest, "#") {
			break
		}
		_, r.rest, _ = strings.Cut(r.rest, "\n")
	}
	return token.FindString(r.rest)
}

func (r *rewriter) next(token *regexp.Regexp) string {
	text := r.peek(token)
	r.rest = r.rest[len(text):]
	return text
}

func (r *rewriter) rewriteToken(token string) (string, error) {
	switch {
	case token == "[":
		class, err := r.class(1)
		return class.String(), err
	case isClassEscape(token):
		class, err := r.namedClass(token)
		return class.String(), err
	case token == `\B` || strings.HasPrefix(token, `\b`):
		r.hasBoundary = true
		return boundaryGroup(token, r.ascii), nil
	case strings.HasPrefix(token, "(?"):
		return r.setFlags(token), nil
	case token == "(":
		r.outer = append(r.outer, r.flags)
	case token == ")" && len(r.outer) == 0:
		return "", errors.New("a ) closes nothing; write \\) for the character")
	case token == ")":
		r.flags, r.outer = r.outer[len(r.outer)-1], r.outer[:len(r.outer)-1]
	}
	return inGoSyntax(token), nil
}

// setFlags takes in a token such as (?i-u) or (?x: and returns it with the flags that Go knows.
func (r *rewriter) setFlags(token string) string {
	letters, end := token[len("(?"):len(token)-1], token[len(token)-1:]
	if end == ":" {
		r.outer = append(r.outer, r.flags)
	}
	kept, isOn := "", true
	for _, letter := range letters {
		switch letter {
		case '-':
			isOn = false
		case 'i':
			r.ignoreCase = isOn
		case 'u':
			r.ascii = !isOn
		case 'x':
			r.verbose = isOn
		}
		if !strings.ContainsRune("uxR", letter) {
			kept += string(letter)
		}
	}
	if kept = strings.TrimSuffix(kept, "-"); kept == "" && end == ")" {
		return ""
	}
	return "(?" + kept + end
}

// inGoSyntax respells \u540d, \u{540d} and \U0000540d.
func inGoSyntax(token string) string {
	if len(token) > 2 && (token[:2] == `\u` || token[:2] == `\U`) {
		return `\x{` + strings.Trim(token[2:], "{}") + "}"
	}
	return token
}
