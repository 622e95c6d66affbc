package transpile

import (
	"regexp"
	"sync"
)

// lowered matches two faults in what esbuild writes for async iteration. Each is mended by an
// insertion at the end of its group.
var lowered = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(isAwait\?resume\(k==="return")\?k:"next",|(,temp\d*,error\d*);more\d*=!\(temp\d*=`)
})

// repairs returns, in order, the insertions that one line of esbuild's code needs.
func repairs(line string) []edit {
	var edits []edit
	for _, match := range lowered().FindAllStringSubmatchIndex(line, -1) {
		if at := match[3]; at >= 0 {
			// A generator that is left early is told to return again after each await in its finally
			// block, which skips the rest of the block. Only the awaits of a yield* should do that.
			edits = append(edits, edit{Span{at, at}, "&&v[1]"})
		} else {
			// A for await loop keeps its error in a var, and would throw it again each time it is rerun.
			edits = append(edits, edit{Span{match[5], match[5]}, "=0"})
		}
	}
	return edits
}
