package pattern

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxClassDepth bounds classes inside classes.
const maxClassDepth = 100

// setToken matches one character, escape or operator of a pattern with the flag v.
var setToken = regexp.MustCompile(`(?s)^(?:\\[pPuq]\{[^}]*\}|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|` +
	`\\u[[:xdigit:]]{4}|\\x[[:xdigit:]]{2}|\\c[A-Za-z]|\\.|--|&&|.)`)

// withoutSetNotation rewrites a pattern for the flag v as one for the flag u. Each class becomes a group
// that takes one character, in which lookaheads do the work of -- and &&.
func withoutSetNotation(source string) (string, error) {
	r := setReader{rest: source}
	var out strings.Builder
	for r.rest != "" {
		token := r.next()
		if token == "[" || strings.HasPrefix(token, `\P`) {
			var err error
			if token, err = r.operand(token, 0); err != nil {
				return "", err
			}
		}
		out.WriteString(token)
	}
	return out.String(), nil
}

type setReader struct{ rest string }

func (r *setReader) peek() string { return setToken.FindString(r.rest) }

func (r *setReader) next() string {
	token := r.peek()
	r.rest = r.rest[len(token):]
	return token
}

func (r *setReader) skip(token string) bool {
	if r.peek() != token {
		return false
	}
	r.next()
	return true
}

// class reads what follows an opening bracket.
func (r *setReader) class(depth int) (string, error) {
	isNegated := r.skip("^")
	var operands []string
	var operator string
	for !r.skip("]") {
		if len(operands) > 0 {
			var between string
			if token := r.peek(); token == "--" || token == "&&" {
				between = r.next()
			}
			if len(operands) > 1 && between != operator {
				return "", errors.New("a class mixes operators; put brackets around one of them")
			}
			operator = between
		}
		operand, err := r.operand(r.next(), depth)
		if err != nil {
			return "", err
		}
		operands = append(operands, operand)
	}
	class := combine(operator, operands)
	if isNegated {
		return "(?:(?!" + class + ")[^])", nil
	}
	return class, nil
}

func combine(operator string, operands []string) string {
	switch {
	case len(operands) == 0:
		return "[]"
	case operator == "--":
		return "(?:(?!" + strings.Join(operands[1:], "|") + ")" + operands[0] + ")"
	case operator == "&&":
		return "(?:(?=" + strings.Join(operands[1:], ")(?=") + ")" + operands[0] + ")"
	}
	// Inside a lookahead, operands that overlap cause no backtracking.
	return "(?:(?=" + strings.Join(operands, "|") + ")[^])"
}

// operand reads the member of a class that starts with token.
func (r *setReader) operand(token string, depth int) (string, error) {
	switch {
	case token == "[" && depth == maxClassDepth:
		return "", fmt.Errorf("classes are nested more than %d deep", maxClassDepth)
	case token == "[":
		return r.class(depth + 1)
	case strings.HasPrefix(token, `\P`):
		return `[^\p` + token[2:] + "]", nil // With v, case is folded before the complement is taken.
	}
	from, err := classCharacter(token)
	if !r.skip("-") {
		return "[" + from + "]", err
	}
	to, toErr := classCharacter(r.next())
	return "[" + from + "-" + to + "]", cmp.Or(err, toErr)
}

// classCharacter spells a token for a class with the flag u.
func classCharacter(token string) (string, error) {
	switch {
	case token == "":
		return "", errors.New("a class is never closed")
	case strings.HasPrefix(token, `\q`):
		return "", errors.New(`a class cannot hold strings here; write \q{ab|c} as (?:ab|c)`)
	case slices.Contains(strings.Fields("( ) [ ] { } / - | -- &&"), token):
		return "", fmt.Errorf("with the flag v, %s in a class needs a backslash", token)
	case token == "^":
		return `\^`, nil
	case len(token) == 2 && token[0] == '\\' && strings.Contains("&!#%,:;<=>@`~", token[1:]):
		return token[1:], nil
	}
	return token, nil
}
