package ripgrep

import (
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// Go's word boundary knows only ASCII. So each is rewritten as an empty group whose name says which it is.
// Go's engine passes such a group anywhere, and a machine only where the boundary holds.
const (
	unicodeBoundary = "ripgrep_unicode_"
	asciiBoundary   = "ripgrep_ascii_"
)

// boundaryGroup rewrites \b, \B, or one of \b{start}, \b{end}, \b{start-half} and \b{end-half}.
func boundaryGroup(token string, ascii bool) string {
	prefix := unicodeBoundary
	if ascii {
		prefix = asciiBoundary
	}
	return "(?P<" + prefix + strings.NewReplacer(`\`, "", "{", "_", "-", "_", "}", "").Replace(token) + ">)"
}

type boundary struct {
	kind string
	word set
}

// holds takes the characters on both sides, with -1 for an end of the line.
func (b boundary) holds(before, after rune) bool {
	wasWord, isWord := b.word.has(before), b.word.has(after)
	switch b.kind {
	case "b":
		return wasWord != isWord
	case "b_start":
		return !wasWord && isWord
	case "b_end":
		return wasWord && !isWord
	case "b_start_half":
		return !wasWord
	case "b_end_half":
		return !isWord
	}
	return wasWord == isWord
}

// A machine runs a pattern's program in all its states at once, and so looks at each character once.
type machine struct {
	program *syntax.Prog
	// boundaries is by the number of a group. An ordinary group's has no kind.
	boundaries []boundary

	// step counts the positions of all lines, and visited holds the last at which each instruction was reached.
	step    int
	visited []int
	// pending holds the instructions to follow at this position, and reading those that want its character.
	pending []uint32
	reading []*syntax.Inst
}

func newMachine(rewritten string) (*machine, error) {
	parsed, err := syntax.Parse(rewritten, syntax.Perl)
	if err != nil {
		return nil, err
	}
	m := &machine{}
	for _, name := range parsed.CapNames() {
		var b boundary
		if kind, ok := strings.CutPrefix(name, unicodeBoundary); ok {
			b = boundary{kind, unicodeWord()}
		} else if kind, ok := strings.CutPrefix(name, asciiBoundary); ok {
			b = boundary{kind, asciiWord}
		}
		m.boundaries = append(m.boundaries, b)
	}
	if m.program, err = syntax.Compile(parsed.Simplify()); err != nil {
		return nil, err
	}
	m.visited = make([]int, len(m.program.Inst))
	return m, nil
}

func (m *machine) match(line []byte) bool {
	m.pending = m.pending[:0]
	for before := rune(-1); ; {
		after, size := utf8.DecodeRune(line)
		if size == 0 {
			after = -1
		}
		m.pending = append(m.pending, uint32(m.program.Start)) // A match may start anywhere.
		if m.follow(before, after) {
			return true
		}
		if size == 0 {
			return false
		}
		for _, instruction := range m.reading {
			if instruction.MatchRune(after) {
				m.pending = append(m.pending, instruction.Out)
			}
		}
		before, line = after, line[size:]
	}
}

// follow takes every step between two characters that reads neither, and reports whether one ends a match.
func (m *machine) follow(before, after rune) bool {
	m.step++
	m.reading = m.reading[:0]
	for len(m.pending) > 0 {
		at := m.pending[len(m.pending)-1]
		m.pending = m.pending[:len(m.pending)-1]
		if m.visited[at] == m.step {
			continue
		}
		m.visited[at] = m.step
		instruction, passes := &m.program.Inst[at], true
		switch instruction.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstAlt, syntax.InstAltMatch:
			m.pending = append(m.pending, instruction.Arg)
		case syntax.InstCapture:
			b := m.boundaries[instruction.Arg/2]
			passes = b.kind == "" || b.holds(before, after)
		case syntax.InstEmptyWidth:
			passes = instruction.MatchEmptyWidth(before, after)
		case syntax.InstNop:
		case syntax.InstFail:
			passes = false
		default:
			m.reading, passes = append(m.reading, instruction), false
		}
		if passes {
			m.pending = append(m.pending, instruction.Out)
		}
	}
	return false
}
