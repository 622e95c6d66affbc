package guide

import "strings"

// condense returns declarations without their comments, and each on one line. It relies on the layout of
// facade.d.ts: a comment has its lines to itself, and only the first and last line of a declaration are not indented.
func condense(declarations string) string {
	var text strings.Builder
	for line := range strings.Lines(declarations) {
		code := strings.TrimSpace(line)
		if code == "" || strings.HasPrefix(code, "/") || strings.HasPrefix(code, "*") {
			continue
		}
		if isInside := line[0] == ' ' || line[0] == '}'; isInside {
			text.WriteString(" " + code)
		} else {
			text.WriteString("\n" + code)
		}
	}
	return strings.ReplaceAll(strings.TrimSpace(text.String()), "; }", " }") + "\n"
}
