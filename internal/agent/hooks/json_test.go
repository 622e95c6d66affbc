package hooks

import (
	"strings"
	"testing"
)

func TestADenialInUnmarkedUTF16IsNoPlainText(t *testing.T) {
	wide := "\x00" + strings.Join(strings.Split(`{"decision": "block"}`, ""), "\x00")
	for _, output := range []string{wide, "a line of a log\n" + wide[1:]} {
		if _, err := answerIn(output); err == nil || !strings.Contains(err.Error(), "UTF-8") {
			t.Errorf("%q gives %v", output, err)
		}
	}
	if text, err := answerIn("a\x00b"); text != "" || err != nil {
		t.Errorf("other output gives %q, %v", text, err)
	}
}
