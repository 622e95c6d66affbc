package saved

import (
	"strings"
	"testing"
)

const script = `

/* zcode-workflow
name: ignored
scope: project
description: "Scan
  a folder"
args:
  dir: { type: string, required: true, description: the folder }
  glob: { type: string, default: "**/*.ts" }
  limit: { type: number, default: 0 }
  deep: { type: boolean, default: false }
  since: { type: string, default: 2024-03-04 }
  extra: { type: json }
  items: { type: array }
 */
return 1;
`

func TestParse(t *testing.T) {
	header, body, err := Parse(script)
	if err != nil || header.Description != "Scan a folder" || header.Lines != 16 || body != "return 1;\n" {
		t.Errorf("got %+v, %q, %v", header, body, err)
	}
	for source, lines := range map[string]int{"/* a comment */\nreturn 1": 0, "/* zcode-workflow\n*/": 2, "/* zcode-workflow\nargs:\n*/\n": 3} {
		if header, _, err := Parse(source); err != nil || header.Lines != lines {
			t.Errorf("%q: got %+v, %v", source, header, err)
		}
	}
}

func TestBrokenHeaders(t *testing.T) {
	for yaml, want := range map[string]string{
		"description: x":                            "does not end",
		"description: a: b\n*/":                     "line 3",
		"just words\n*/":                            "line 3: expected key: value",
		"description: x\narg: {}\n*/":               `line 4: unknown key "arg"`,
		"description: x\ndescription: y\n*/":        "already defined",
		"args: [a]\n*/":                             "line 3: args must be a mapping",
		"args:\n  a: string\n*/":                    "line 4: expected key: value",
		"args:\n  a: {type: int}\n*/":               "line 4: the type of a is int",
		"args:\n  a: {}\n*/":                        "the type of a is missing",
		"args:\n  a: {type: json, required: 3}\n*/": "required must be true or false",
		strings.Repeat("# pad\n", 12000) + "*/":     "limit of 64 KiB",
	} {
		if _, _, err := Parse("\n/* zcode-workflow\n" + yaml); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", yaml, err, want)
		}
	}
}

func TestBind(t *testing.T) {
	header, _, _ := Parse(script)
	got, err := header.Bind(Given{JSON: `{"dir": "old", "extra": "[1]"}`, Pairs: []string{"dir=1=2", "limit=1e3", "items= [1]"}})
	if want := `{"deep":false,"dir":"1=2","extra":"[1]","glob":"**/*.ts","items":[1],"limit":1000,"since":"2024-03-04"}`; string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	if got, err := (Header{}).Bind(Given{Pairs: []string{"n=1"}}); string(got) != `{"n":"1"}` {
		t.Errorf("without a header: got %s, %v", got, err)
	}

	_, err = header.Bind(Given{JSON: `{"items": "` + strings.Repeat("x", 1000) + `"}`, Pairs: []string{"dri=x", "limit=NaN", "deep=maybe", "extra={", "oops"}})
	for _, want := range []string{
		`unknown argument "dri"`, "dir (the folder) is required", "limit must be of type number", "deep must be of type boolean",
		"extra must be JSON", "items must be of type array", "oops is not KEY=VALUE",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for _, text := range []string{"[1]", "null", "{", `{"dir": "a", "limit": 1e999}`} {
		if _, err := header.Bind(Given{JSON: text}); err == nil {
			t.Errorf("%s passed", text)
		}
	}
}
