package workflow

import (
	"testing"

	"github.com/glmflow/glmflow/facade"
)

func TestOnlyTheToolCallAtHandMayWrite(t *testing.T) {
	reply := facade.Turn{Speaker: facade.SpeakerModel, ToolCalls: []facade.ToolCall{{Name: "grep"}, {Name: "shell"}}}
	result := facade.Turn{Speaker: facade.SpeakerTool}
	var calls openCalls
	for i, step := range []struct {
		turn facade.Turn
		want bool
	}{
		{reply, false},
		{facade.Turn{Speaker: facade.SpeakerTool, Subagent: "1.0"}, false},
		{result, true},
		{facade.Turn{Speaker: facade.SpeakerEngine, Mark: facade.MarkAsking}, false},
		{facade.Turn{Speaker: facade.SpeakerEngine}, true},
		{result, false},
	} {
		calls = calls.after(facade.Progress{Turns: []facade.Turn{step.turn}, ReadOnlyTools: []string{"grep"}})
		if calls.mayWrite() != step.want {
			t.Errorf("after step %d: got %+v", i, calls)
		}
	}
}
