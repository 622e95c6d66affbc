package transpile

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/internal/script/transpile/position"
)

const base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

type sourceMap struct {
	Version  int      `json:"version"`
	Sources  []string `json:"sources"`
	Names    []string `json:"names"`
	Mappings string   `json:"mappings"`
}

// remap takes esbuild's code and its map, which leads to the edited text, and makes the map lead
// to the original.
//
// On the way it applies the repairs, and puts a space before each mapped token. goja looks a
// position up one column too far to the right, and would otherwise blame the next token, which
// may be on another line.
func (e *editedText) remap(code string, data []byte, name string) (Output, error) {
	var m sourceMap
	if err := json.Unmarshal(data, &m); err != nil {
		return Output{}, fmt.Errorf("read the source map: %w", err)
	}
	edited, original := position.NewIndex(e.text), position.NewIndex(e.original)
	lines, groups := strings.Split(code, "\n"), strings.Split(m.Mappings, ";")

	var inLine, inColumn, outLine, outColumn int
	for i, group := range groups {
		if group == "" {
			continue
		}
		var mappings, spaced []byte
		pending, copied := repairs(lines[i]), 0
		copyTo := func(end int) {
			for ; len(pending) > 0 && pending[0].Start <= end; pending = pending[1:] {
				spaced = append(append(spaced, lines[i][copied:pending[0].Start]...), pending[0].text...)
				copied = pending[0].End
			}
			spaced, copied = append(spaced, lines[i][copied:end]...), end
		}
		for segment := range strings.SplitSeq(group, ",") {
			// A segment holds differences from the one before: the generated column, the source,
			// its line and column, and perhaps a name.
			fields := decodeVLQ(segment)
			// The start of a line may be inside a template, and is left alone.
			if before := len(spaced); fields[0] > 0 {
				copyTo(copied + fields[0])
				spaced = append(spaced, ' ')
				fields[0] = len(spaced) - before
			}
			if len(fields) >= 4 {
				inLine, inColumn = inLine+fields[2], inColumn+fields[3]
				line, column := original.Locate(e.origin(edited.Advance(e.lineStarts[inLine], inColumn)))
				fields[2], fields[3] = line-1-outLine, column-1-outColumn
				outLine, outColumn = line-1, column-1
			}
			mappings = appendVLQ(append(mappings, ','), fields)
		}
		copyTo(len(lines[i]))
		lines[i], groups[i] = string(spaced), string(mappings[1:])
	}
	m.Sources, m.Mappings = []string{name}, strings.Join(groups, ";")
	text, err := json.Marshal(m)
	return Output{Code: strings.Join(lines, "\n"), SourceMap: string(text)}, err
}

// A number is written five bits to a digit, lowest first, with its sign in the lowest bit. A
// digit's sixth bit says that more follow.
func decodeVLQ(segment string) []int {
	numbers := make([]int, 0, 5)
	bits, shift := 0, 0
	for i := range len(segment) {
		digit := strings.IndexByte(base64Digits, segment[i])
		bits |= (digit & 31) << shift
		if shift += 5; digit&32 != 0 {
			continue
		}
		number := bits >> 1
		if bits&1 != 0 {
			number = -number
		}
		numbers = append(numbers, number)
		bits, shift = 0, 0
	}
	return numbers
}

func appendVLQ(out []byte, numbers []int) []byte {
	for _, number := range numbers {
		bits := number << 1
		if number < 0 {
			bits = -number<<1 | 1
		}
		for ; bits > 31; bits >>= 5 {
			out = append(out, base64Digits[bits&31|32])
		}
		out = append(out, base64Digits[bits])
	}
	return out
}
