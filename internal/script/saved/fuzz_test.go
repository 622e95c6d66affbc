package saved

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

const everyType = opening + `
description: Reviews a folder
args:
  dir: {type: string, required: true}
  limit: {type: number, default: 3}
  deep: {type: boolean, default: false}
  items: {type: array, default: [1, a]}
  options: {type: object}
  extra: {type: json}
*/
`

func FuzzParse(f *testing.F) {
	for _, seed := range []string{everyType + "return 1", "\n\n" + opening + "\n*/", opening + "\nargs: {a: &x {type: json, default: 2024-01-02}, b: *x}\n */\n", "log(1)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		header, body, err := Parse(source)
		if err != nil {
			return
		}
		// The header is whole lines, so that blanking them moves nothing in the body.
		lines := strings.SplitAfter(source, "\n")
		if header.Lines > len(lines) || strings.Join(lines[header.Lines:], "") != body {
			t.Fatalf("the header takes %d lines, and leaves %q", header.Lines, body)
		}
		if _, err := json.Marshal(header); err != nil {
			t.Errorf("the header cannot be listed: %v", err)
		}
	})
}

func asJSON(header Header) (value any) {
	data, _ := json.Marshal(header)
	_ = json.Unmarshal(data, &value)
	return value
}

func FuzzFormat(f *testing.F) {
	f.Add("Ends */ early\n*/\n", "a: b", `{"x": [1.5, null, "*/"]}`)
	f.Add("\x7f\u0085\uffff", "*/", "1e21")
	f.Add("\u2028\t😀 # no comment", "", `"2024-01-02"`)
	f.Fuzz(func(t *testing.T, description, name, fallback string) {
		arg := Arg{Type: "json", Description: description}
		if json.Unmarshal([]byte(fallback), &arg.Default) != nil || !utf8.ValidString(description) || !utf8.ValidString(name) || len(name) > 100 {
			return
		}
		header := Header{Description: description, Args: map[string]Arg{name: arg}}
		text, err := header.Format()
		if err != nil && len(text) > maxHeaderBytes {
			return
		}
		again, body, parseErr := Parse(text + "body")
		got, want := asJSON(again), asJSON(header)
		if err != nil || parseErr != nil || body != "body" || !reflect.DeepEqual(got, want) || strings.Count(text, "*/") != 1 {
			t.Errorf("%v was written as %q, and read as %v: %v", want, text, got, err)
		}
	})
}

func FuzzBind(f *testing.F) {
	header, _, _ := Parse(everyType)
	f.Add(`{"dir": "a", "options": {"k": 1}}`, "limit= 1e3")
	f.Add(`{"items": "text", "limit": 1e999}`, "dir=a=b")
	f.Add(`{"dir": ""}`, "extra= null")
	f.Fuzz(func(t *testing.T, object, pair string) {
		bound, err := header.Bind(Given{JSON: object, Pairs: []string{pair}})
		if err != nil {
			return
		}
		var got struct {
			Dir     *string
			Limit   *float64
			Deep    *bool
			Items   []json.RawMessage
			Options map[string]json.RawMessage
			Extra   json.RawMessage
		}
		decoder := json.NewDecoder(strings.NewReader(string(bound)))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&got); err != nil || got.Dir == nil || got.Limit == nil || got.Deep == nil || got.Items == nil {
			t.Fatalf("%s does not have the declared types: %v", bound, err)
		}
		if inherited, err := header.Bind(Given{Inherited: header.Chosen(bound)}); err != nil || string(inherited) != string(bound) {
			t.Errorf("a successor of %s gets %s: %v", bound, inherited, err)
		}
	})
}
