package live

import (
	"fmt"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"github.com/glmflow/glmflow/internal/view"
)

// A style is the parameter of an SGR sequence. Only the terminal's own colours are used, so any theme works.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// A span is text in one style. A row is the spans of one line.
type (
	span struct {
		style style
		text  string
	}
	row []span
)

// render is the only way to the screen for a row: it cleans the text, and cuts it to width cells.
func (r row) render(width int, colour bool) string {
	var b strings.Builder
	for _, s := range r {
		text := cut(strings.NewReplacer("\n", " ", "\t", " ").Replace(view.Clean(s.text)), width)
		if width -= uniseg.StringWidth(text); colour && s.style != plain && text != "" {
			text = "\x1b[" + string(s.style) + "m" + text + "\x1b[m"
		}
		b.WriteString(text)
	}
	return strings.TrimRight(b.String(), " ")
}

// oneLine makes foreign text fit for a row. No terminal shows as much as it keeps.
func oneLine(text string) string { return view.Line(text, 500) }

// cut shortens text to at most width cells, between characters as people see them.
func cut(text string, width int) string {
	if uniseg.StringWidth(text) <= width {
		return text
	} else if width < 1 {
		return ""
	}
	end := 0
	for characters := uniseg.NewGraphemes(text); characters.Next() && characters.Width() < width; {
		_, end = characters.Positions()
		width -= characters.Width()
	}
	return text[:end] + "…"
}

// cutApart is cut, but where name would then look like one of the others, it shortens the start that they share.
func cutApart(name string, others []string, width int) string {
	short, shared := cut(name, width), 0
	for _, other := range others {
		if other != name && cut(other, width) == short {
			same := 0
			for same < min(len(name), len(other)) && name[same] == other[same] {
				same++
			}
			shared = max(shared, same)
		}
	}
	if shared == 0 {
		return short
	}
	// The whole word that differs stays if it can, and else the whole number.
	start := strings.TrimRight(strings.ToValidUTF8(name[:shared], ""), "0123456789")
	if word := strings.LastIndexAny(start, " /:") + 1; uniseg.StringWidth(start[word:]) <= width/3 {
		start = start[:word]
	}
	rest := name[len(start):]
	return cut(cut(start, max(width/3, width-uniseg.StringWidth(rest)))+rest, width)
}

// column cuts or pads text to width cells.
func column(text string, width int) string {
	text = cut(text, width)
	return text + strings.Repeat(" ", max(0, width-uniseg.StringWidth(text)))
}

func clock(d time.Duration) string {
	switch seconds := int(max(0, d.Seconds())); {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func whole(n float64) string { return fmt.Sprintf("%.0f", n) }

func abridged(n float64) string {
	for _, unit := range []struct {
		size   float64
		letter string
	}{{1e9, "G"}, {1e6, "M"}, {1e3, "k"}} {
		if n >= unit.size {
			return strings.TrimSuffix(fmt.Sprintf("%.1f", n/unit.size), ".0") + unit.letter
		}
	}
	return whole(n)
}

func dollars(n float64) string {
	if n > 0 && n < 0.1 {
		return fmt.Sprintf("$%.3f", n)
	}
	return fmt.Sprintf("$%.2f", n)
}
