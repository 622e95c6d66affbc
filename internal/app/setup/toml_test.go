package setup

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func FuzzAddTOML(f *testing.F) {
	for _, seed := range []string{"", "a = 1 # end", "[s.x]\r\nn = nan\r\n[[t]]\r\n", "s.x.a = '''\n[s.g]'''", "s = {x = 1}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := tomlAdder(text)
		if err != nil {
			return
		}
		if _, err := tomlAdder(got); !errors.Is(err, errPresent) || !strings.HasPrefix(got, text) {
			t.Fatalf("%q became %q: %v", text, got, err)
		}
		before, _ := parseTOML(text)
		after, _ := parseTOML(got)
		servers := after["s"].(map[string]any)
		entry := fmt.Sprint(servers["g"])
		if delete(servers, "g"); before["s"] == nil {
			delete(after, "s")
		}
		if entry != "map[a:1]" || fmt.Sprint(before) != fmt.Sprint(after) {
			t.Errorf("%v became %v, with the entry %s", before, after, entry)
		}
	})
}
