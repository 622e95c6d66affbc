// Package ripgrep matches lines against a pattern in ripgrep's syntax, in time that is linear in the line.
//
// That syntax is Go's, but its classes and word boundaries know every alphabet. So a pattern is rewritten
// for Go's engine with each class spelled out. What only Go's syntax allows keeps the meaning that it has there.
package ripgrep

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
)

// A Pattern is for one goroutine at a time.
type Pattern struct {
	// loose takes every word boundary for granted.
	loose *regexp.Regexp
	// exact is nil if there is none.
	exact *machine
}

// Compile reads a pattern.
func Compile(source string) (*Pattern, error) {
	r := rewriter{rest: source, hasSetNotation: true}
	rewritten, err := r.rewrite()
	if errors.Is(err, errOpenClass) {
		// In Go's syntax a [ inside a class is a plain character, as in [^[\]].
		r = rewriter{rest: source}
		rewritten, err = r.rewrite()
	}
	if err != nil {
		return nil, err
	}
	p := &Pattern{}
	if p.loose, err = regexp.Compile(rewritten); err != nil {
		return nil, withoutRewriting(err, source)
	}
	if r.hasBoundary {
		p.exact, err = newMachine(rewritten)
	}
	return p, err
}

// withoutRewriting has an error quote the pattern as it was given.
func withoutRewriting(err error, source string) error {
	const maxQuoted = 200
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return fmt.Errorf("%s in `%.*s`", fault.Code, maxQuoted, source)
	}
	return err
}

// Match reports whether the pattern is found in a line.
func (p *Pattern) Match(line []byte) bool {
	return p.loose.Match(line) && (p.exact == nil || p.exact.match(line))
}
