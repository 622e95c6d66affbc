package runtime

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type dateTokenKind int

const (
	dateEnd dateTokenKind = iota
	dateNumber
	dateWord
	dateSpace
	// dateMark is any other character, or a comment in parentheses.
	dateMark
)

type dateToken struct {
	kind dateTokenKind
	// text is in lower case.
	text string
}

// number counts only the first nine digits after any zeros.
func (t dateToken) number() int {
	digits := strings.TrimLeft(t.text, "0")
	number, _ := strconv.Atoi(digits[:min(len(digits), 9)]) // No digits are 0.
	return number
}

// milliseconds reads the digits after a point.
func (t dateToken) milliseconds() int {
	number := t.number()
	for digits := min(len(t.text), 9); digits != 3; {
		if digits < 3 {
			number, digits = number*10, digits+1
		} else {
			number, digits = number/10, digits-1
		}
	}
	return number
}

func (t dateToken) hasDigits(count int) bool { return t.kind == dateNumber && len(t.text) == count }

// sign is 1 for a plus, -1 for a minus, and else 0.
func (t dateToken) sign() int {
	switch t.text {
	case "+":
		return 1
	case "-":
		return -1
	}
	return 0
}

// dateTokens is what is left of the text of a date.
type dateTokens struct{ rest string }

func (d *dateTokens) peek() dateToken {
	ahead := *d
	return ahead.next()
}

func (d *dateTokens) skip(text string) bool {
	if d.peek().text != text {
		return false
	}
	d.next()
	return true
}

func (d *dateTokens) next() dateToken {
	if d.rest == "" || d.rest[0] == 0 {
		return dateToken{}
	}
	first, length := utf8.DecodeRuneInString(d.rest)
	token := dateToken{kind: dateKindOf(first)}
	if token.kind != dateMark {
		length = len(d.rest) - len(strings.TrimLeftFunc(d.rest, func(r rune) bool { return dateKindOf(r) == token.kind }))
	} else if d.rest[0] == '(' {
		length = commentLength(d.rest)
	}
	token.text, d.rest = strings.ToLower(d.rest[:length]), d.rest[length:]
	return token
}

func dateKindOf(r rune) dateTokenKind {
	switch {
	case '0' <= r && r <= '9':
		return dateNumber
	case '\t' <= r && r <= '\r', r == '\uFEFF', unicode.Is(unicode.Zs, r):
		return dateSpace
	case r >= 'A':
		return dateWord
	}
	return dateMark
}

// commentLength takes a comment that is never closed to the end of the text.
func commentLength(text string) int {
	depth := 0
	for i, r := range text {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(text)
}
