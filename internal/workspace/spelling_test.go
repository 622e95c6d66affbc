package workspace

import (
	"testing"
	"unicode/utf8"
)

func FuzzSpelling(f *testing.F) {
	for name, want := range map[string]string{
		"评审/a b": "评审/a b", `unit\x2dname`: `unit\x2dname`, "caf\xe9": `caf\xe9`, `caf\xe9`: `caf\x5cxe9`,
		"\\\xe9": `\\xe9`, "\uFFFD": `\xef\xbf\xbd`,
	} {
		if got := Spell(name); got != want {
			f.Errorf("%q: got %s, want %s", name, got, want)
		}
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if spelled := Spell(name); !utf8.ValidString(spelled) || !IsSpelled(spelled) || Unspell(spelled) != name {
			t.Errorf("%q is spelled %q", name, spelled)
		}
	})
}
