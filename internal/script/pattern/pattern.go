// Package pattern matches JavaScript's regular expressions, for schemas and where goja cannot.
//
// It uses the engine that goja uses, and rewrites for it what that lacks or gets wrong: the classes of
// the flag v, and surrogates. Every position counts UTF-16 units.
package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"
)

// A Pattern is a compiled regular expression. It is safe across goroutines.
type Pattern struct {
	engine *regexp2.Regexp
	// byCodePoint says that a pair of surrogates is one character, as with the flags u and v.
	byCodePoint bool
}

var surrogate = regexp.MustCompile(`\\u[dD][89a-fA-F]|[\x{10000}-\x{10FFFF}]`)

// SplitLiteral takes apart a literal such as /a+/gi.
func SplitLiteral(literal string) (source, flags string) {
	slash := strings.LastIndexByte(literal, '/')
	return literal[1:slash], literal[slash+1:]
}

// IsBeyondGoja reports whether goja would refuse a regular expression, or may match it wrongly.
func IsBeyondGoja(source, flags string) bool {
	if strings.ContainsAny(flags, "dv") || !strings.Contains(flags, "u") && surrogate.MatchString(source) {
		return true
	}
	// goja drops a group that ends before the one ahead of it starts, which takes a lookaround.
	looksAround := strings.Contains(source, "(?=") || strings.Contains(source, "(?<=")
	namedGroups := strings.Count(source, "(?<") - strings.Count(source, "(?<=") - strings.Count(source, "(?<!")
	plainGroups := strings.Count(source, "(") - strings.Count(source, "(?")
	return looksAround && namedGroups+plainGroups > 1
}

// Compile reads a regular expression. A match ends with an error after timeout, unless that is zero.
func Compile(source, flags string, timeout time.Duration) (*Pattern, error) {
	options, err := optionsOf(flags)
	if err != nil {
		return nil, err
	}
	p := &Pattern{byCodePoint: strings.ContainsAny(flags, "uv")}
	if strings.Contains(flags, "v") {
		if source, err = withoutSetNotation(source); err != nil {
			return nil, err
		}
	} else if !p.byCodePoint {
		source = withStandIns(source)
	}
	if p.engine, err = regexp2.Compile(source, options); err != nil {
		return nil, reason(err)
	}
	if timeout > 0 {
		p.engine.MatchTimeout = timeout
	}
	return p, nil
}

func optionsOf(flags string) (regexp2.RegexOptions, error) {
	options := regexp2.ECMAScript
	for i, flag := range flags {
		if !strings.ContainsRune("dgimsuvy", flag) || strings.ContainsRune(flags[:i], flag) {
			return 0, fmt.Errorf("the flag %c is unknown, or is given twice", flag)
		}
		switch flag {
		case 'i':
			options |= regexp2.IgnoreCase
		case 'm':
			options |= regexp2.Multiline
		case 's':
			options |= regexp2.Singleline
		case 'u', 'v':
			options |= regexp2.Unicode
		}
	}
	if strings.Contains(flags, "u") && strings.Contains(flags, "v") {
		return 0, errors.New("the flags u and v exclude each other")
	}
	return options, nil
}

// reason leaves out the rewritten source, which the engine quotes and nobody wrote.
func reason(err error) error {
	fault, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	if len(fault.Args) == 0 {
		return errors.New(string(fault.Code))
	}
	return fmt.Errorf(string(fault.Code), fault.Args...)
}

// GroupName returns the name of a group, or "" if it has only its number.
func (p *Pattern) GroupName(number int) string { return p.engine.GroupNameFromNumber(number) }

// Matches reports whether the pattern is found anywhere in text.
func (p *Pattern) Matches(text string) (bool, error) {
	return p.engine.MatchRunes(p.In(utf16.Encode([]rune(text))).characters)
}

// A Search is a pattern with a text to look in.
type Search struct {
	engine     *regexp2.Regexp
	characters []rune
	// starts holds the position of each character, and then the text's length.
	starts []int
}

// In prepares a text, which may then be searched many times.
func (p *Pattern) In(units []uint16) *Search {
	s := &Search{engine: p.engine, characters: make([]rune, 0, len(units)), starts: make([]int, 0, len(units)+1)}
	for i := 0; i < len(units); i++ {
		s.starts = append(s.starts, i)
		character := rune(units[i])
		if !p.byCodePoint {
			character = standIn(character)
		} else if i+1 < len(units) && isPair(character, rune(units[i+1])) {
			i++
			character = utf16.DecodeRune(character, rune(units[i]))
		}
		s.characters = append(s.characters, character)
	}
	s.starts = append(s.starts, len(units))
	return s
}

// A Group is the part of a text that a group took. Start is -1 if it took no part in the match.
type Group struct{ Start, End int }

// Find returns the groups of the first match at or after a position, of which the first is the whole
// match. Nil means that there is none.
func (s *Search) Find(position int) (groups []Group, err error) {
	from, _ := slices.BinarySearch(s.starts, position)
	if from == len(s.starts) {
		return nil, nil
	}
	err = s.engine.FindRunesMatches(s.characters, from, func(match regexp2.MatchView) bool {
		for number := range match.GroupCount() {
			group := Group{Start: -1}
			if index, length, ok := match.GroupRange(number); ok {
				group = Group{s.starts[index], s.starts[index+length]}
			}
			groups = append(groups, group)
		}
		return false
	})
	return groups, err
}
