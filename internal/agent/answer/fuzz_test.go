package answer

import (
	"strings"
	"testing"
)

func FuzzAnswer(f *testing.F) {
	f.Add("<think>a</think>\nUse `<tool_call>`.", "I will call shell.")
	f.Add(`<tool_call>{"name":"shell","arguments":{}}</tool_call>`, "")
	f.Fuzz(func(t *testing.T, text, reasoning string) {
		said, flaw := Of(text, reasoning, []string{"shell"})
		if (flaw == "") == (strings.TrimSpace(said) == "") || !strings.Contains(text, said) {
			t.Errorf("%q gives %q and the flaw %q", text, said, flaw)
		}
	})
}
