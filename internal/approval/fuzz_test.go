package approval

import (
	"strconv"
	"strings"
	"testing"
)

// A person approves what the patch shows, so applying it must give exactly the new text.
func FuzzPatch(f *testing.F) {
	f.Add("a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n", "a\nB\nc\nd\ne\nf\ng\nh\nj\ni")
	f.Add(`{"a":[{"b":"c"}]}`, "")
	f.Fuzz(func(t *testing.T, before, after string) {
		Arguments([]byte(before))
		if before == after {
			return
		}
		patch := Patch("f", before, after, false)
		if got := applied(before, patch); got != after {
			t.Errorf("%q makes %q of %q, not %q", patch, got, before, after)
		}
	})
}

func applied(text, patch string) string {
	old, at := strings.SplitAfter(text, "\n"), 0
	var result []string
	lines := strings.SplitAfter(patch, "\n")[2:]
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, "@@"):
			first, count, _ := strings.Cut(strings.Fields(line)[1][1:], ",")
			start, _ := strconv.Atoi(first)
			if count != "0" {
				start--
			}
			result, at = append(result, old[at:start]...), start
		case strings.HasPrefix(line, "-"):
			at++
		case strings.HasPrefix(line, " "):
			result, at = append(result, old[at]), at+1
		case strings.HasPrefix(line, "+") && strings.HasPrefix(lines[i+1], `\`):
			result = append(result, strings.TrimSuffix(line[1:], "\n"))
		case strings.HasPrefix(line, "+"):
			result = append(result, line[1:])
		}
	}
	return strings.Join(append(result, old[at:]...), "")
}
