package hooks

import (
	"strings"
	"testing"
)

func FuzzOutput(f *testing.F) {
	f.Add("checking\n")
	f.Add(`{"hookSpecificOutput":{"permissionDecision":"allow","updatedInput":{"command":"x"},"decision":{"behavior":"deny"}}}`)
	f.Fuzz(func(t *testing.T, output string) {
		_, _ = new(Verdict).read(PermissionRequest, strings.TrimSpace(output))
		// Whatever comes first, a refusal on the last line is never taken for a yes.
		var v Verdict
		_, err := v.read(PreToolUse, strings.TrimSpace(output+"\n"+`{"decision":"block","reason":"no"}`))
		if err == nil && v.Decision != Deny {
			t.Errorf("the refusal after %q is passed over", output)
		}
	})
}
