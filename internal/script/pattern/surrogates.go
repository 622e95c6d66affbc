package pattern

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

// The engine keeps characters in Go strings, where all surrogates are alike. Without the flags u and v
// a text has no character beyond U+FFFF, so in both pattern and text one from there stands in for each.
const (
	firstSurrogate = 0xD800
	firstLow       = 0xDC00
	lastSurrogate  = 0xDFFF
	standInOffset  = 0x100000
)

func standIn(unit rune) rune {
	if utf16.IsSurrogate(unit) {
		return unit + standInOffset
	}
	return unit
}

func isPair(high, low rune) bool {
	return utf16.IsSurrogate(high) && utf16.IsSurrogate(low) && high < firstLow && low >= firstLow
}

// An atom is one character of a pattern, or one escape.
type atom struct {
	text string
	// unit is the UTF-16 unit that it stands for. It is exact from U+0100 on, which is all that matters here.
	unit rune
}

func (a atom) isClass() bool {
	return len(a.text) == 2 && a.text[0] == '\\' && strings.Contains("dDsSwW", a.text[1:])
}

var atomText = regexp.MustCompile(`(?s)\\u[[:xdigit:]]{4}|\\x[[:xdigit:]]{2}|\\c[A-Za-z]|\\[0-7]{1,3}|\\.|.`)

func atomsOf(source string) (atoms []atom) {
	for _, text := range atomText.FindAllString(source, -1) {
		runes := []rune(text)
		unit := runes[len(runes)-1]
		if len(text) == len(`\u0000`) {
			number, _ := strconv.ParseUint(text[2:], 16, 16) // atomText has checked the digits.
			unit = rune(number)
		}
		switch {
		case utf16.RuneLen(unit) == 2:
			high, low := utf16.EncodeRune(unit)
			atoms = append(atoms, atom{string(standIn(high)), high}, atom{string(standIn(low)), low})
		case utf16.IsSurrogate(unit):
			atoms = append(atoms, atom{string(standIn(unit)), unit})
		default:
			atoms = append(atoms, atom{text, unit})
		}
	}
	return atoms
}

// withStandIns rewrites a pattern that has neither of the flags u and v.
func withStandIns(source string) string {
	var out strings.Builder
	inClass := false
	for atoms := atomsOf(source); len(atoms) > 0; {
		first, taken := atoms[0], 1
		switch {
		case !inClass && first.text == "[" && len(atoms) > 1 && atoms[1].text == "^":
			out.WriteString("[^")
			inClass, taken = true, 2
		case inClass && first.text != "]" && len(atoms) > 2 && atoms[1].text == "-" && atoms[2].text != "]":
			out.WriteString(rangeWithStandIns(first, atoms[2]))
			taken = 3
		default:
			out.WriteString(first.text)
			inClass = first.text == "[" || inClass && first.text != "]"
		}
		atoms = atoms[taken:]
	}
	return out.String()
}

// rangeWithStandIns splits a range of a class into the parts below, among and above the surrogates.
func rangeWithStandIns(from, to atom) string {
	switch {
	case from.isClass() || to.isClass() || to.unit < firstSurrogate || from.unit > lastSurrogate && to.unit > lastSurrogate:
		return from.text + "-" + to.text
	case from.unit > to.unit:
		return "z-a" // It is out of order, and must stay so.
	}
	parts := fmt.Sprintf("%c-%c", standIn(max(from.unit, firstSurrogate)), standIn(min(to.unit, lastSurrogate)))
	if from.unit < firstSurrogate {
		parts = from.text + `-\uD7FF` + parts
	}
	if to.unit > lastSurrogate {
		parts += `\uE000-` + to.text
	}
	return parts
}
