package view

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/textfile"
)

const (
	// drawnItems and cellBytes bound a Drawing. The CSV and the artifact's file have everything.
	drawnItems = 2000
	cellBytes  = 2 << 10
)

// A Column is a field of a preset's items.
type Column struct {
	Field string `json:"field"`
	Label string `json:"label,omitempty"`
	Unit  string `json:"unit,omitempty"`
}

// A Drawing is a preset as rows of cells. A cell is a JSON number, a string or null.
//
// A chart's columns are x and then each y. A board's are the lane, the title and then the details.
// Metrics have one row.
type Drawing struct {
	Columns []Column            `json:"columns"`
	Rows    [][]json.RawMessage `json:"rows"`
	// Total counts the rows, with those that are left out.
	Total int `json:"total"`
	// Unplaced counts the values in all of a chart that are no numbers, or that its scale has no place for.
	Unplaced int `json:"unplaced,omitempty"`
	// LaneTotals counts all of a board's cards by lane. One more number, the last, counts those with no lane.
	LaneTotals []int `json:"laneTotals,omitempty"`
	// Type, Scale and Baseline are a chart's, and Lanes a board's.
	Type     string          `json:"type,omitempty"`
	Scale    string          `json:"scale,omitempty"`
	Baseline json.RawMessage `json:"baseline,omitempty"`
	Lanes    []string        `json:"lanes,omitempty"`
}

// layout returns the drawing without its rows, and the field of a chart's baseline.
func (p *Preset) layout() (d Drawing, baseline string) {
	var spec struct {
		Type, Scale, Key, Status, CardTitle string
		X, Baseline                         Column
		Y, Columns                          json.RawMessage
		Metrics, Detail                     []Column
	}
	// The spec was checked when it was declared.
	_ = json.Unmarshal(p.Spec, &spec)
	switch p.Kind {
	case "chart":
		if json.Unmarshal(spec.Y, &d.Columns) != nil {
			d.Columns = make([]Column, 1)
			_ = json.Unmarshal(spec.Y, &d.Columns[0])
		}
		d.Columns, d.Type, d.Scale = slices.Insert(d.Columns, 0, spec.X), cmp.Or(spec.Type, "line"), cmp.Or(spec.Scale,
			"linear")
	case "table":
		_ = json.Unmarshal(spec.Columns, &d.Columns)
	case "metrics":
		d.Columns = spec.Metrics
	case "board":
		_ = json.Unmarshal(spec.Columns, &d.Lanes)
		d.Columns = append([]Column{{Field: spec.Status}, {Field: cmp.Or(spec.CardTitle, spec.Key)}}, spec.Detail...)
	}
	return d, spec.Baseline.Field
}

// rowCount counts the rows that row can return.
func (p *Preset) rowCount() int {
	if p.Kind == "metrics" {
		return min(1, len(p.Items))
	}
	return len(p.Items)
}

func (p *Preset) row(columns []Column, index int) []json.RawMessage {
	row := make([]json.RawMessage, len(columns))
	for i, column := range columns {
		if row[i] = p.Values[column.Field]; p.Kind != "metrics" {
			row[i] = field(p.Items[index], column.Field)
		}
	}
	return row
}

// Drawing returns what there is to draw.
func (p *Preset) Drawing() Drawing {
	d, baseline := p.layout()
	d.Rows, d.Total = [][]json.RawMessage{}, p.rowCount()
	var drawn []int
	switch p.Kind {
	case "chart":
		drawn, d.Unplaced = p.thinChart(d)
	case "board":
		drawn, d.LaneTotals = p.thinBoard(d)
	default:
		for i := range min(d.Total, drawnItems) {
			drawn = append(drawn, i)
		}
	}
	for _, i := range drawn {
		row := p.row(d.Columns, i)
		if p.Kind == "board" && isNothing(row[1]) { // A card with no title is known by its key.
			row[1] = field(p.Items[i], p.rules.Key)
		}
		for i, cell := range row {
			if !isNumber(cell) && !isNothing(cell) {
				row[i], _ = json.Marshal(textfile.Clip(cellText(cell), cellBytes)) // A string always has a JSON form.
			}
		}
		d.Rows = append(d.Rows, row)
	}
	for i := 0; baseline != "" && d.Baseline == nil && i < len(p.Items); i++ {
		if value := field(p.Items[i], baseline); isNumber(value) {
			d.Baseline = value
		}
	}
	return d
}

// CSV returns all rows. Text that a spreadsheet would take for a formula gets an apostrophe in front.
func (p *Preset) CSV() []byte {
	d, _ := p.layout()
	data := bytes.NewBufferString("\ufeff") // Without it, Excel does not take the file for UTF-8.
	table, record := csv.NewWriter(data), make([]string, len(d.Columns))
	table.UseCRLF = true
	for i, column := range d.Columns {
		if record[i] = inert(cmp.Or(column.Label, column.Field)); column.Unit != "" {
			record[i] += inert(" (" + column.Unit + ")")
		}
	}
	_ = table.Write(record) // A bytes.Buffer does not fail.
	for index := range p.rowCount() {
		for i, cell := range p.row(d.Columns, index) {
			if record[i] = cellText(cell); !isNumber(cell) {
				record[i] = inert(record[i])
			}
		}
		_ = table.Write(record)
	}
	table.Flush()
	return data.Bytes()
}

func inert(text string) string {
	if start := strings.TrimLeft(text, " \ufeff"); strings.IndexAny(start, "=+-@\t\r\n＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}

func isNumber(cell json.RawMessage) bool {
	return len(cell) > 0 && (cell[0] == '-' || cell[0] >= '0' && cell[0] <= '9')
}

func isNothing(cell json.RawMessage) bool { return cell == nil || string(cell) == "null" }

func cellText(cell json.RawMessage) string {
	switch {
	case isNothing(cell):
		return ""
	case cell[0] == '"':
		return ValueText(cell)
	}
	return string(cell)
}
