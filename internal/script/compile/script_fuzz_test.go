package compile

import (
	"testing"
)

// This reaches the header, the scan of nesting, the rules, the edits for sites and the source map.
func FuzzScript(f *testing.F) {
	f.Add("/* zcode-workflow\ndescription: a\n*/\nphase('p');\r\nconst a = await agent(`x${1}`).ask<{ n: 1 }[]>('é😀');\nreturn /(?<y>a)/u.test(await hole<string>('h'));")
	f.Add("export const meta = { name: 'a', description: \"b\" }\nreturn await parallel([() => agent('x', { model: 'm', schema: {} })])")
	f.Fuzz(func(t *testing.T, source string) {
		program, diagnostics, err := Compile(t.Context(), source, Options{})
		if err == nil && len(diagnostics) == 0 && program.Code == "" {
			t.Errorf("%q passes the check, and has no code", source)
		}
		for _, d := range diagnostics {
			if d.Message == "" || d.Line < 0 || d.Line > len(source)+1 {
				t.Errorf("%q draws %+v", source, d)
			}
		}
	})
}
