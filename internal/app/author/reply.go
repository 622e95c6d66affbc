package author

import (
	"cmp"
	"strings"
)

// scriptIn returns the longest fenced block of a reply, which may be unclosed, or else all of the reply.
func scriptIn(reply string) string {
	reply = strings.ReplaceAll(reply, "\r\n", "\n")
	var fence, longest string
	var block strings.Builder
	end := func() {
		if block.Len() > len(longest) {
			longest = block.String()
		}
		fence = ""
		block.Reset()
	}
	for line := range strings.Lines(reply) {
		switch {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = line[:len(line)-len(strings.TrimLeft(line, "`"))]
		case fence != "" && strings.TrimRight(line, " \n") == fence:
			end()
		case fence != "":
			block.WriteString(line)
		}
	}
	end()
	if text := strings.TrimSpace(cmp.Or(longest, reply)); text != "" {
		return text + "\n"
	}
	return ""
}
