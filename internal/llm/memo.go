package llm

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/glmflow/glmflow/facade"
)

// A memo is the Provider field of a model's turn. It holds all that a provider has attached to the
// reply and wants back. It is journaled with the turn, and so lasts through a resume, a successor
// and a compaction for as long as the turn is sent.
type memo struct {
	// Provider and Model made the turn. Another would not understand its signatures. Model is the
	// id, and is noted only with something that depends on it.
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`

	// Field is the name under which the reasoning of a chat completion came.
	Field string `json:"field,omitempty"`
	// Attached is what came with the message of a chat completion, and Calls what came with each of its calls.
	Attached attachments   `json:"attached,omitempty"`
	Calls    []attachments `json:"calls,omitempty"`
	// Details is how older journals hold reasoning_details: in fragments, and with no Model.
	Details json.RawMessage `json:"details,omitempty"`

	// Blocks lay out a turn of Anthropic's protocol that has thinking, and Items one of the Responses API.
	Blocks []keptBlock `json:"blocks,omitempty"`
	Items  []keptItem  `json:"items,omitempty"`
	// Seal is the digest of such a turn as it came. Prefix is that of the request, if the model
	// binds its thinking to that.
	Seal   string `json:"seal,omitempty"`
	Prefix string `json:"prefix,omitempty"`

	// Split is where the text of the turn before this one was cut in two blocks, for a cache mark. Later
	// requests cut it there too, or they would have another start.
	Split int `json:"split,omitempty"`

	// Omitted is what the server refused of the turns before this one.
	Omitted extras `json:"omitted,omitzero"`
	// Cut says that the reply ended at the output limit.
	Cut bool `json:"cut,omitempty"`
	// Botched is what the server said of a tool call that it could not parse, and so did not pass on.
	Botched string `json:"botched,omitempty"`
}

// extras are the parts of a history that a conversation can go on without. A server that refuses
// one would otherwise refuse every later request of the role.
type extras struct {
	Thinking bool `json:"thinking,omitempty"`
	Images   bool `json:"images,omitempty"`
}

func memoOf(turn facade.Turn) memo {
	if turn.Provider == nil {
		return memo{}
	}
	var m memo
	decoder := json.NewDecoder(bytes.NewReader(turn.Provider))
	decoder.UseNumber()
	if decoder.Decode(&m) != nil {
		return memo{}
	}
	if m.Details != nil {
		m.Attached.add(map[string]json.RawMessage{"reasoning_details": m.Details})
	}
	return m
}

func (k memo) isFrom(m Model) bool { return k.Provider == m.provider.Name && k.Model == m.id }

// An Ending says what was amiss with the way in which a model's turn ended, if anything.
type Ending struct {
	// Cut says that it ended at the output limit.
	Cut bool `json:"cut"`
	// Botched is what the server said of a tool call that it could not parse.
	Botched string `json:"botched"`
}

// EndingOf returns the ending of a model's turn.
func EndingOf(turn facade.Turn) Ending {
	var ending Ending
	_ = json.Unmarshal(turn.Provider, &ending) // Most turns have no memo.
	return ending
}

// WasCut reports whether a model's turn ended at the output limit.
func WasCut(turn facade.Turn) bool { return EndingOf(turn).Cut }

// A pastTurn is a turn as one model is to be sent it, with only the images that it gets.
type pastTurn struct {
	facade.Turn
	memo       memo
	noThinking bool
	// split is where its text is cut in two blocks. Zero means nowhere.
	split int
}

// recall prepares a history for a model. What that model once refused stays out, so that it is
// not refused again with each request, and the requests keep their common start.
func recall(m Model, turns []facade.Turn, omit extras) []pastTurn {
	history := make([]pastTurn, len(turns))
	maxSide := m.maxImageSide(turns)
	for i, turn := range slices.Backward(turns) {
		kept := memoOf(turn)
		turn = withSendableImages(m, turn, maxSide, omit.Images)
		history[i] = pastTurn{Turn: turn, memo: kept, noThinking: omit.Thinking}
		if i+1 < len(turns) && turn.Speaker == facade.SpeakerUser {
			history[i].split = history[i+1].memo.Split
		}
		if kept.isFrom(m) {
			omit.Thinking, omit.Images = omit.Thinking || kept.Omitted.Thinking, omit.Images || kept.Omitted.Images
		}
	}
	return history
}
