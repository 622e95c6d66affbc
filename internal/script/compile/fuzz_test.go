package compile_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/glmflow/glmflow/internal/script/validate"
)

func FuzzJSDoc(f *testing.F) {
	for _, seed := range []string{
		"A name.\n * @minLength 1\n * @pattern ^\\w+$", "@default {\"a\": <1>} @default 2", "See {@link T} \"here\" @maximum 1e999 @minimum 0x1p-2",
		"@pattern (", "@format\n@minItems -1.5",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, comment string) {
		if strings.Contains("*"+comment, "*/") || !utf8.ValidString(comment) {
			return
		}
		program, diagnostics := check(t, "interface T {\n/** "+comment+" */\nfield: string }\nreturn agent().ask<T>('q');")
		if len(diagnostics) > 0 {
			return
		}
		// A comment adds keywords that can be checked, and leaves the type alone.
		schema := program.Site("ask#1@1").Schema
		var got struct {
			Properties map[string]struct{ Type string }
			Required   []string
		}
		if err := json.Unmarshal(schema, &got); err != nil || len(got.Required) != 1 || got.Properties["field"].Type != "string" {
			t.Fatalf("the schema is %s: %v", schema, err)
		}
		// A pattern is judged only when the ask starts.
		if _, err := validate.Compile(schema); err != nil && !strings.HasPrefix(err.Error(), "the pattern /") {
			t.Errorf("the check passed, but no result can be held to %s: %v", schema, err)
		}
	})
}
