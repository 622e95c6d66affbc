package setup

import (
	"errors"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

func jsonAdder(text string) (string, error) { return addJSON(text, []string{"s", "g"}, `{"a":1}`) }

func tomlAdder(text string) (string, error) { return addTOML(text, "s", "g", "a = 1\n") }

// In each case, the file is the text without what stands between « and », and the result the text with it.
func TestAnEntryOnlyAddsBytes(t *testing.T) {
	for name, c := range map[string]struct {
		add  adder
		text string
	}{
		"empty file":        {jsonAdder, "«{\n  \"s\": {\n    \"g\": {\n      \"a\": 1\n    }\n  }\n}\n»"},
		"empty object":      {jsonAdder, "{«\n  \"s\": {\n    \"g\": {\n      \"a\": 1\n    }\n  }\n»}"},
		"one line":          {jsonAdder, `{"z":12345678901234567890123,"s":{"x":1.0e0«,"g":{"a":1}»},"a":"\u00e9<"}`},
		"tabs, CRLF, a BOM": {jsonAdder, "\uFEFF{\r\n\t\"s\": {\r\n\t\t\"x\": {}«,\r\n\t\t\"g\": {\r\n\t\t\t\"a\": 1\r\n\t\t}»\r\n\t}\r\n}\r\n"},
		"no servers yet":    {jsonAdder, "{\n    \"s\": {«\n        \"g\": {\n            \"a\": 1\n        }\n    »},\n    \"b\": 2\n}\n"},
		"comments":          {jsonAdder, "// top\n{\n \"s\": {\n  \"x\": 1«,» // of x }  \n  /* \"g\": 2 */«\n  \"g\": {\n   \"a\": 1\n  }»\n }\n} // end"},
		"only a comment":    {jsonAdder, "{\n \"s\": { // none«\n  \"g\": {\n   \"a\": 1\n  }»\n }\n}"},
		"trailing commas":   {jsonAdder, "{\n \"s\": {\n  \"x\": 1,«\n  \"g\": {\n   \"a\": 1\n  },»\n },\n}"},
		"a repeated key":    {jsonAdder, `{"s":{"g":0},"\u0073":{«"g":{"a":1}»}}`},
		"the name, nested":  {jsonAdder, `{"g":1,"s":{"x":{"g":1}«,"g":{"a":1}»}}`},

		"empty TOML":       {tomlAdder, "«[s.g]\na = 1\n»"},
		"TOML, CRLF, BOM":  {tomlAdder, "\uFEFF# [s.g]\r\n[s.x]\r\n  n = 0xFF # hex\r\n[t]\r\n«\r\n[s.g]\r\na = 1\r\n»"},
		"no last line end": {tomlAdder, "m = '''\n[s.g]\n''' # end«\n\n[s.g]\na = 1\n»"},
		"dotted keys":      {tomlAdder, "s.x.a = 1\n«\n[s.g]\na = 1\n»"},
		"inline servers":   {tomlAdder, "[s]\nx = { a = 1 }\n«\n[s.g]\na = 1\n»"},
	} {
		t.Run(name, func(t *testing.T) {
			var before, want string
			for part := range strings.SplitSeq(c.text, "»") {
				kept, added, _ := strings.Cut(part, "«")
				before, want = before+kept, want+kept+added
			}
			got, err := c.add.to([]byte(before))
			if err != nil || string(got) != want {
				t.Fatalf("%v\n got %q\nwant %q", err, got, want)
			}
			if _, err := c.add.to(got); !errors.Is(err, errPresent) {
				t.Errorf("the second time: %v", err)
			}
		})
	}
}

func TestFilesThatCannotTakeAnEntry(t *testing.T) {
	for _, c := range []struct {
		add        adder
		text, want string
	}{
		{jsonAdder, "{\n\"s\": {]}", "not valid JSON: line 2"},
		{jsonAdder, "{} {}", "not valid JSON"},
		{jsonAdder, "[]", "its top level must be an object"},
		{jsonAdder, `{"s": []}`, "s must be an object"},
		{jsonAdder, `{"s": null}`, "s must be an object"},
		{jsonAdder, "\xFF\xFE{\x00}\x00", "save it as UTF-8"},
		{tomlAdder, "a = 1\nb = \n", "not valid TOML: line 2"},
		{tomlAdder, "a = 1\na = 2\n", "not valid TOML"},
		{tomlAdder, "[[s]]\n", "s must be a table"},
		{tomlAdder, "s = { x = { a = 1 } }\n", "give each server a [s.NAME] table"},
		{tomlAdder, "s = { \"g\" = { a = 2 } }\n", errPresent.Error()},
	} {
		if got, err := c.add.to([]byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gives %q and %v; want %q", c.text, got, err, c.want)
		}
	}
}

func FuzzAddJSON(f *testing.F) {
	for _, seed := range []string{"{}", "{\"s\":{\"x\":1 /*,*/ ,//\n}}", "{\r\"a\":[1,]//\r\n}", "{//a\rb\n\"s\":{//c\r\n}}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := jsonAdder(text)
		if err != nil {
			return
		}
		if _, err := jsonAdder(got); !errors.Is(err, errPresent) {
			t.Fatalf("%q became %q: %v", text, got, err)
		}
		before, err := hujson.Parse([]byte(text))
		if after, _ := hujson.Parse([]byte(got)); err == nil && before.IsStandard() && !after.IsStandard() {
			t.Errorf("%q became %q, which is not standard JSON", text, got)
		}
		rest := got
		for i := range len(text) {
			var found bool
			if _, rest, found = strings.Cut(rest, text[i:i+1]); !found {
				t.Fatalf("%q became %q, which lacks byte %d", text, got, i)
			}
		}
	})
}
