package ripgrep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// A set is some characters. Its spans may overlap and come in any order. No method changes it.
type set []span

type span struct{ first, last rune }

func setOf(tables ...*unicode.RangeTable) set {
	s := set{}
	add := func(first, last, stride rune) {
		if stride == 1 {
			s = append(s, span{first, last})
			return
		}
		for r := first; r <= last; r += stride {
			s = append(s, span{r, r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return s.sorted()
}

// sorted returns the same characters in spans that rise and do not touch.
func (s set) sorted() set {
	merged := set{}
	for _, next := range slices.SortedFunc(slices.Values(s), func(a, b span) int { return cmp.Compare(a.first, b.first) }) {
		if end := len(merged) - 1; end >= 0 && next.first <= merged[end].last+1 {
			merged[end].last = max(merged[end].last, next.last)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

// has needs a set that is sorted.
func (s set) has(r rune) bool {
	i, _ := slices.BinarySearchFunc(s, r, func(at span, r rune) int { return cmp.Compare(at.last, r) })
	return i < len(s) && s[i].first <= r
}

func (s set) complement() set {
	rest, next := set{}, rune(0)
	for _, taken := range s.sorted() {
		if next < taken.first {
			rest = append(rest, span{next, taken.first - 1})
		}
		next = taken.last + 1
	}
	if next <= unicode.MaxRune {
		rest = append(rest, span{next, unicode.MaxRune})
	}
	return rest
}

func (s set) without(other set) set { return append(s.complement(), other...).complement() }

// folded adds the other cases of each character.
func (s set) folded() set {
	lastWithCase := rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi)
	folded := slices.Clone(s)
	for _, each := range s {
		for r := each.first; r <= min(each.last, lastWithCase); r++ {
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				folded = append(folded, span{other, other})
			}
		}
	}
	return folded.sorted()
}

// String spells the set for Go's engine, which must not fold its case again.
func (s set) String() string {
	if len(s) == 0 {
		return `[^\x00-\x{10FFFF}]`
	}
	spelled := func(r rune) string {
		if r < utf8.RuneSelf || utf16.IsSurrogate(r) {
			return fmt.Sprintf(`\x{%x}`, r)
		}
		return string(r)
	}
	var text strings.Builder
	for _, each := range s.sorted() {
		text.WriteString(spelled(each.first) + "-" + spelled(each.last))
	}
	return "(?-i:[" + text.String() + "])"
}
