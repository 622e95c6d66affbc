package ripgrep

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// maxClassDepth bounds classes inside classes.
const maxClassDepth = 100

var errOpenClass = errors.New(`a [ is never closed; write \[ for the character`)

// classToken matches the next piece of a class.
var classToken = regexp.MustCompile(`(?s)^(?:\[:\^?[a-z]+:\]|` + escape + `|.)`)

// class reads what follows an opening bracket. The operators have one precedence, and are taken from the left.
func (r *rewriter) class(depth int) (set, error) {
	if depth > maxClassDepth {
		return nil, errOpenClass
	}
	isNegated := r.peek(classToken) == "^"
	if isNegated {
		r.next(classToken)
	}
	class, err := r.members(depth, true)
	for err == nil && r.operator() != "" {
		operator := r.operator()
		r.rest = r.rest[len(operator):]
		var right set
		right, err = r.members(depth, false)
		switch operator {
		case "&&":
			class = class.without(right.complement())
		case "--":
			class = class.without(right)
		case "~~":
			class = slices.Concat(class.without(right), right.without(class))
		}
	}
	r.next(classToken) // The closing bracket.
	if isNegated {
		class = class.complement()
	}
	return class, err
}

// operator returns the one that comes next, or "". At the end of a class, as in [+--], the signs are members.
func (r *rewriter) operator() string {
	for _, operator := range []string{"&&", "--", "~~"} {
		if r.hasSetNotation && strings.HasPrefix(r.rest, operator) && !strings.HasPrefix(r.rest, operator+"]") {
			return operator
		}
	}
	return ""
}

// members reads up to an operator or the closing bracket. At the start of a class, neither is one.
func (r *rewriter) members(depth int, atStart bool) (members set, err error) {
	for ; atStart || r.peek(classToken) != "]" && r.operator() == ""; atStart = false {
		var member set
		switch token := r.next(classToken); {
		case token == "":
			return nil, errOpenClass
		case token == "[" && r.hasSetNotation:
			member, err = r.class(depth + 1)
		case isClassEscape(token):
			member, err = r.namedClass(token)
		case strings.HasPrefix(token, "[:"):
			member, err = r.parsedByGo(token)
		default:
			member, err = r.span(token)
		}
		if err != nil {
			return nil, err
		}
		if members = append(members, member...); len(member) > 2 {
			members = members.sorted() // This keeps a class small that names large ones many times.
		}
	}
	return members, nil
}

// span reads one character, or the range that it starts.
func (r *rewriter) span(first string) (set, error) {
	spelled := func(token string) string {
		if strings.Contains("^-[]", token) {
			return `\` + token
		}
		return inGoSyntax(token)
	}
	if r.peek(classToken) != "-" || r.operator() != "" || r.rest == "-" || strings.HasPrefix(r.rest, "-]") {
		return r.parsedByGo(spelled(first))
	}
	r.next(classToken)
	return r.parsedByGo(spelled(first) + "-" + spelled(r.next(classToken)))
}

// parsedByGo returns the characters of a class that has these members in Go's syntax.
func (r *rewriter) parsedByGo(members string) (set, error) {
	options := syntax.Perl
	if r.ignoreCase {
		options |= syntax.FoldCase
	}
	parsed, err := syntax.Parse("["+members+"]", options)
	if err != nil {
		return nil, fmt.Errorf("a class cannot hold %.40s", members)
	}
	switch parsed.Op {
	case syntax.OpLiteral:
		class := set{{parsed.Rune[0], parsed.Rune[0]}}
		if parsed.Flags&syntax.FoldCase != 0 {
			class = class.folded()
		}
		return class, nil
	case syntax.OpCharClass:
		var class set
		for bounds := range slices.Chunk(parsed.Rune, 2) {
			class = append(class, span{bounds[0], bounds[1]})
		}
		return class, nil
	case syntax.OpAnyCharNotNL:
		return set{{'\n', '\n'}}.complement(), nil
	default:
		return set{}.complement(), nil
	}
}

func isClassEscape(token string) bool {
	return len(token) > 1 && token[0] == '\\' && strings.Contains("dDsSwWpP", token[1:2])
}

// namedClass returns the characters of an escape such as \w or \P{Han}.
func (r *rewriter) namedClass(token string) (class set, err error) {
	letter := strings.ToLower(token[1:2])
	isNegated := letter != token[1:2]
	if letter == "p" {
		name := strings.Trim(token[2:], "{}")
		if strings.HasPrefix(name, "^") || strings.Contains(name, "!=") {
			name, isNegated = strings.Replace(strings.TrimPrefix(name, "^"), "!=", "=", 1), !isNegated
		}
		if class = property(name); class == nil {
			return nil, fmt.Errorf(`%.60s is no class of Unicode's; write one like \p{L}, \p{Han} or \p{Alphabetic}`, token)
		}
		if r.ignoreCase {
			class = class.folded()
		}
	} else {
		class = perlClass(letter, r.ascii)
	}
	if isNegated {
		class = class.complement()
	}
	return class, nil
}
