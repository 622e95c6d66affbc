// Package spelling finds what a mistyped name may have meant.
package spelling

import (
	"slices"
	"strings"
)

// mostEdits is how many bytes a slip may add, drop or change.
const mostEdits = 2

// Near returns the known names that a slip in typing could have turned into name, the nearest first.
// Case does not count.
func Near(name string, known []string) []string {
	distanceTo := func(other string) int { return distance(strings.ToLower(name), strings.ToLower(other)) }
	near := slices.DeleteFunc(slices.Clone(known), func(other string) bool { return distanceTo(other) > mostEdits })
	slices.SortStableFunc(near, func(a, b string) int { return distanceTo(a) - distanceTo(b) })
	return near
}

// distance is the least number of bytes to add, drop or change in a, to get b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
