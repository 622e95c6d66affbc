package view

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func filled(kind, spec string, items ...string) *Preset {
	p := NewPreset(kind, json.RawMessage(spec))
	for _, item := range items {
		p.Add(json.RawMessage(item))
	}
	return p
}

func TestTextStaysTextInCSV(t *testing.T) {
	for value, want := range map[string]string{
		`"=1+1"`: "'=1+1", `"+1"`: "'+1", `"-1"`: "'-1", `"@a"`: "'@a", `"\tx"`: "'\tx", `"  =x"`: "'  =x", `"＝x"`: "'＝x",
		`-1.5`: "-1.5", `"a,\"b\"\nc"`: "a,\"b\"\nc", `null`: "", `{"a":[1]}`: `{"a":[1]}`, `"名前"`: "名前",
	} {
		data := filled("table", `{"columns":[{"field":"a.b","label":"=head","unit":"s"},{"field":"missing"}]}`, `{"a":{"b":`+value+`}}`).CSV()
		rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(string(data), "\ufeff"))).ReadAll()
		if err != nil || len(rows) != 2 || rows[0][0] != "'=head (s)" || rows[1][0] != want || rows[1][1] != "" {
			t.Errorf("%s: %q, %v", value, rows, err)
		}
	}
}

func TestDrawings(t *testing.T) {
	for want, p := range map[string]*Preset{
		`[[1,2],["b",null]] 7 line`: filled("chart", `{"x":{"field":"x"},"y":{"field":"y"},"baseline":{"field":"b"}}`, `{"x":1,"y":2}`, `{"x":"b","b":7}`),
		`[[2,"true"]]  `:            filled("metrics", `{"metrics":[{"field":"a"},{"field":"b"}]}`, `{"a":1,"b":true}`, `{"a":2}`),
		`[["done",7]]  `:            filled("board", `{"key":"id","status":"s","columns":["done"],"cardTitle":"t"}`, `{"id":7,"s":"done"}`),
		`[["done","k",5]]  `:        filled("board", `{"key":"id","status":"s","columns":["done"],"detail":[{"field":"n"}]}`, `{"id":"k","s":"new"}`, `{"id":"k","s":"done","n":5}`),
	} {
		d := p.Drawing()
		if rows, _ := json.Marshal(d.Rows); fmt.Sprintf("%s %s %s", rows, string(d.Baseline), d.Type) != want {
			t.Errorf("got %s in %+v, want %s", rows, d, want)
		}
	}
}

func TestALongChartKeepsItsEndsAndExtremes(t *testing.T) {
	p := filled("chart", `{"scale":"log","x":{"field":"0"},"y":[{"field":"1"},{"field":"2"}]}`)
	odd := map[int]string{1234: `9000,5`, 1235: `0.01,5`, 1236: `-7,"7000"`, 4001: `"n/a",null`}
	for i := range 5000 {
		p.Add(fmt.Appendf(nil, "[%d,%s]", i, cmp.Or(odd[i], "5,5")))
	}
	d := p.Drawing()
	if len(d.Rows) > drawnItems || d.Total != 5000 || d.Unplaced != 2 || strings.Count(string(p.CSV()), "\n") != 5001 {
		t.Errorf("%d of %d rows, %d values with no place", len(d.Rows), d.Total, d.Unplaced)
	}
	rows, _ := json.Marshal(d.Rows)
	for _, want := range []string{"[[0,5,5]", "[1234,9000,5]", "[1235,0.01,5]", `[1236,-7,"7000"]`, "[4999,5,5]]"} {
		if !strings.Contains(string(rows), want) {
			t.Errorf("%s is not drawn", want)
		}
	}
}

func TestALongBoardCountsEveryCard(t *testing.T) {
	p := filled("board", `{"key":"id","status":"s","columns":["ok","failed"]}`, `{"id":"stray","s":"lost"}`)
	for i := range 2650 {
		p.Add(fmt.Appendf(nil, `{"id":%d,"s":%q}`, i, []string{"ok", "failed"}[i/2500]))
	}
	if d := p.Drawing(); fmt.Sprint(d.LaneTotals) != "[2500 150 1]" || len(d.Rows) != 2*laneCards+1 {
		t.Errorf("%v in the lanes, and %d cards", d.LaneTotals, len(d.Rows))
	}
}
