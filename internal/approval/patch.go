package approval

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// maxScannedBytes keeps a patch to about a second, since udiff goes through the old text again for each edit. Past
// it the patch is coarser: it is still right, but also replaces lines that stay the same.
const maxScannedBytes = 1 << 35

// Patch returns the unified diff between two texts of a file. isNew says that there is no such file yet.
func Patch(path, before, after string, isNew bool) string {
	from, to := "a/"+strings.TrimPrefix(path, "/"), "b/"+strings.TrimPrefix(path, "/")
	if strings.Contains(path, "\n") { // The rest of the name would pass for a line of the patch.
		from, to = fmt.Sprintf("%q", from), fmt.Sprintf("%q", to)
	}
	if isNew {
		from = "/dev/null"
	}
	edits := editsBetween(before, after)
	if int64(len(edits))*int64(len(before)) > maxScannedBytes {
		edits = udiff.Lines(before, after)
	}
	patch, err := udiff.ToUnified(from, to, before, edits, udiff.DefaultContextLines)
	if err != nil {
		patch = udiff.Unified(from, to, before, after)
	}
	if patch == "" && isNew {
		return "(a new file, which is empty)\n"
	}
	return cmp.Or(patch, "(the text stays as it is)\n")
}

// An anchor is a line that each of two texts has once.
type anchor struct {
	// before and after are its offsets in them.
	before, after int
	// length counts its bytes.
	length int
}

// editsBetween compares two texts piece by piece, between anchors. Given them whole, udiff gives up after about a
// hundred changed lines and shows the rest as replaced, where a reader would not find what has changed.
func editsBetween(before, after string) (edits []udiff.Edit) {
	var last anchor
	for _, next := range append(longestInOrder(anchorsOf(before, after)), anchor{len(before), len(after), 0}) {
		start := last.before + last.length
		if old, now := before[start:next.before], after[last.after+last.length:next.after]; old != now {
			for _, edit := range udiff.Lines(old, now) {
				edits = append(edits, udiff.Edit{Start: start + edit.Start, End: start + edit.End, New: edit.New})
			}
		}
		last = next
	}
	return edits
}

// anchorsOf returns them in the order that they have in before.
func anchorsOf(before, after string) (anchors []anchor) {
	inBefore, inAfter := offsetsOfLines(before), offsetsOfLines(after)
	for line := range strings.Lines(before) {
		if offset, found := inAfter[line]; found && offset != repeated && inBefore[line] != repeated {
			anchors = append(anchors, anchor{inBefore[line], offset, len(line)})
		}
	}
	return anchors
}

// repeated takes the place of the offset of a line that a text has several times.
const repeated = -1

func offsetsOfLines(text string) map[string]int {
	offsets, offset := map[string]int{}, 0
	for line := range strings.Lines(text) {
		if _, found := offsets[line]; found {
			offsets[line] = repeated
		} else {
			offsets[line] = offset
		}
		offset += len(line)
	}
	return offsets
}

// longestInOrder returns the longest chain of anchors that have the same order in both texts.
func longestInOrder(anchors []anchor) (chain []anchor) {
	// ends holds, for each length, the anchor that ends the best chain of that length. The first is no anchor.
	ends := []int{-1}
	previous := make([]int, len(anchors))
	for i, a := range anchors {
		shorter := sort.Search(len(ends)-1, func(n int) bool { return anchors[ends[n+1]].after > a.after })
		previous[i] = ends[shorter]
		if shorter+1 == len(ends) {
			ends = append(ends, i)
		} else {
			ends[shorter+1] = i
		}
	}
	for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
		chain = append(chain, anchors[i])
	}
	slices.Reverse(chain)
	return chain
}
