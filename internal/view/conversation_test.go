package view

import (
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
)

func TestATerminalShowsChineseWithoutEscapes(t *testing.T) {
	call := facade.ToolCall{Name: "shell", Arguments: `{"command":"echo \u7ed3\u8bba"}`}
	c := Conversation{
		Messages: Messages([]facade.Turn{{Speaker: facade.SpeakerModel, ToolCalls: []facade.ToolCall{call}}}),
		Value:    []byte(`{"a":"\u53ef\u4ee5"}`),
	}
	if text := c.Text(); !strings.Contains(text, "echo 结论") || !strings.Contains(text, "可以") {
		t.Errorf("got %s", text)
	}
}
