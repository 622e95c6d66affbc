package agent

import (
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
)

// A state is what the turns of an ask amount to.
type state struct {
	modelTurns, rejections, nudges, mores int
	// last is the newest turn that is not the engine's.
	last facade.Turn
	// calls counts the answered calls by tool, and answered those of the newest model turn.
	calls    map[string]int
	answered int
	// repeats counts the failures of each call since the last success. stuck is one with too many.
	repeats map[[2]string]int
	stuck   *facade.ToolCall
	// refills counts the newest summaries that each lasted one turn at most.
	refills     int
	escalations int
	// cuts counts the newest model turns that ended at the output limit, one after another.
	cuts int
	// failures counts the newest tool calls that went wrong, one after another.
	failures int
	// open holds the calls of the newest model turn that have no result yet.
	open []facade.ToolCall
	// made holds the calls so far. unread names a call of the newest model turn whose result the
	// model cannot foresee, as it has not made that call before.
	made   map[[2]string]bool
	unread string
	// accepted is the submission that was accepted, and rejected the newest that was not.
	accepted, rejected *facade.ToolCall
	// lastText is the text of the newest model turn, with the pieces of a cut reply joined. finalText
	// is the newest such text that is not blank.
	lastText, finalText string
	// retries counts the replies since the last tool call that were sent back as no answer.
	retries int
	rut     rut
}

func readState(turns []facade.Turn) state {
	s := state{calls: map[string]int{}, repeats: map[[2]string]int{}, made: map[[2]string]bool{}}
	unfinished, summarised := "", 0
	for _, turn := range turns {
		if turn.Speaker != facade.SpeakerEngine {
			s.last = turn
		}
		switch turn.Speaker {
		case facade.SpeakerEngine:
			if turn.Text != "" {
				s.refills, summarised = s.refills+1, s.modelTurns
			}
		case facade.SpeakerUser:
			switch turn.Mark {
			case facade.MarkNudge:
				s.nudges++
			case facade.MarkRetry:
				s.retries++
			case facade.MarkMore:
				s.mores, s.accepted, s.nudges, s.retries = s.mores+1, nil, 0, 0
			}
		case facade.SpeakerModel:
			if s.modelTurns++; s.modelTurns > summarised+1 {
				s.refills = 0
			}
			s.open, s.answered, s.unread = turn.ToolCalls, 0, ""
			if len(turn.ToolCalls) > 0 {
				s.retries = 0
			}
			text := unfinished + turn.Text
			s.lastText = text
			if strings.TrimSpace(text) != "" {
				s.finalText = text
			}
			unfinished = ""
			if !llm.WasCut(turn) {
				s.cuts = 0
				continue
			}
			if s.cuts++; len(turn.ToolCalls) == 0 {
				unfinished = text
			}
		case facade.SpeakerTool:
			s.noteResult(turn)
		}
	}
	return s
}

// noteResult relies on results being recorded in the order of their calls.
func (s *state) noteResult(turn facade.Turn) {
	if len(s.open) == 0 {
		return
	}
	call := &s.open[0]
	s.open, s.answered = s.open[1:], s.answered+1
	s.rut.note(s.modelTurns, *call, turn, len(s.open) == 0)
	// A write that succeeds tells the model nothing that it did not expect.
	isWrite := call.Name == "write_file" || call.Name == "edit_file"
	if call.Name != submitName && (turn.Failed || !isWrite && !s.made[repeatKey(*call)]) {
		s.unread = call.Name
	}
	s.made[repeatKey(*call)] = true
	if s.calls[call.Name]++; turn.Mark == facade.MarkInterrupted {
		return // It says nothing of how the agent is doing.
	}
	// A poll that exits with another code than 0 only says "not yet".
	if !wentWrong(turn) || hasWaited(*call, turn) {
		clear(s.repeats)
		s.stuck = nil
	} else if s.repeats[repeatKey(*call)]++; s.repeats[repeatKey(*call)] >= maxRepeats {
		s.stuck = call
	}
	if s.failures++; !turn.Failed {
		s.failures = 0
	}
	switch {
	case turn.Mark == facade.MarkRejected:
		s.rejections++
		s.rejected = call
	case call.Name == escalateName && !turn.Failed:
		s.escalations++
	case call.Name == submitName && !turn.Failed:
		s.accepted = call
	}
}

func wentWrong(result facade.Turn) bool {
	return result.Failed && result.Mark != facade.MarkInterrupted || result.Mark == facade.MarkExit
}

func repeatKey(call facade.ToolCall) [2]string { return [2]string{call.Name, call.Arguments} }
