package facade

import "encoding/json"

// Speaker says who a turn is from.
type Speaker string

// The speakers of a conversation.
const (
	SpeakerUser  Speaker = "user"
	SpeakerModel Speaker = "model"
	SpeakerTool  Speaker = "tool"
	// SpeakerEngine makes the turns that are never sent as they are.
	SpeakerEngine Speaker = "engine"
)

// Mark singles out a turn that steers the ask.
type Mark string

// The marks of a turn.
const (
	// MarkRejected is on the tool turn that refuses a submitted result.
	MarkRejected Mark = "rejected"
	// MarkNudge is on the user turn that asks for a result that was not submitted.
	MarkNudge Mark = "nudge"
	// MarkRetry is on the user turn that says why a reply was not an answer.
	MarkRetry Mark = "retry"
	// MarkWaited is on the tool turn of an MCP server's tool that let time pass, as one does that polls.
	MarkWaited Mark = "waited"
	// MarkMore is on the user turn by which a hook asks for more work.
	MarkMore Mark = "more"
	// MarkAsking is on the engine's turn before a tool call is put to a person. It has the
	// call's ToolCallID. Another follows the answer.
	MarkAsking Mark = "asking"
	// MarkExit is on the tool turn of a command that ran, and exited with another code than 0.
	MarkExit Mark = "exit"
	// MarkInterrupted is on the tool turn of a call that a stop or a crash came in the way of.
	MarkInterrupted Mark = "interrupted"
	// MarkSteer is on the user turn that passes on a Message.
	MarkSteer Mark = "steer"
	// MarkEnded is on the user turn that closes an ask which was cut off. Tool calls before it may have no result.
	MarkEnded Mark = "ended"
)

// A Turn is one immutable message of a conversation, in no provider's format.
type Turn struct {
	// Speaker is who the turn is from.
	Speaker Speaker `json:"speaker"`
	// Text is what was said, or what a tool gave.
	Text string `json:"text,omitempty"`
	// Reasoning is the model's thinking, as far as the provider shows it.
	Reasoning string `json:"reasoning,omitempty"`
	// ToolCalls are the model's requests to use tools.
	ToolCalls []ToolCall `json:"toolCalls,omitempty"`
	// ToolCallID is, on a tool turn, the call that it answers.
	ToolCallID string `json:"toolCallId,omitempty"`
	// Failed says that the tool call went wrong.
	Failed bool `json:"failed,omitempty"`
	// Mark is set on a turn that steers the ask.
	Mark Mark `json:"mark,omitempty"`
	// Message is, on a turn with MarkSteer, the ID of the Message.
	Message string `json:"message,omitempty"`
	// AnyResult says, on the first turn of an ask, that SubmitTool is offered for a result of any type, and
	// that this turn's text has the ask's schema, if there is one.
	AnyResult bool `json:"anyResult,omitempty"`
	// Images go with the text of a tool turn.
	Images []Image `json:"images,omitempty"`
	// Seen is, on a tool turn, the digest of a file as the model now knows it, by path.
	Seen map[string]string `json:"seen,omitempty"`
	// Patch is, on the tool turn of a write that replaced a file, the unified diff from the old text to the new, or
	// its start. It is for people, and no model is sent it.
	Patch string `json:"patch,omitempty"`
	// Sources holds, on a tool turn, the digests of the files that the call read or wrote, by path. A note
	// rests on them. It is nil unless the ask has Memory.
	Sources map[string]string `json:"sources,omitempty"`
	// Instructions names, on a tool turn, the project's files of instructions whose text it ends with.
	Instructions []string `json:"instructions,omitempty"`
	// Tokens is, on a model turn, the size of the conversation up to its end as the provider counted it.
	Tokens int64 `json:"tokens,omitempty"`
	// Compaction is set on a turn by which the engine shortens what the model is sent.
	Compaction *Compaction `json:"compaction,omitempty"`
	// Subagent names the conversation within the ask that the turn belongs to. Empty means the role's own.
	Subagent string `json:"subagent,omitempty"`
	// Provider holds what the provider must be sent again, and nobody else reads.
	Provider json.RawMessage `json:"provider,omitempty"`
}

// OfInstalledAgent is the Provider field of the model turns that an installed coding agent has made.
const OfInstalledAgent = `{"provider":"acp"}`

// IsOfInstalledAgent reports whether the turn is one of those.
func (t Turn) IsOfInstalledAgent() bool { return string(t.Provider) == OfInstalledAgent }

// An Image is a picture that a tool gave.
type Image struct {
	// Type is a MIME type, such as image/png.
	Type string `json:"type"`
	// Data holds the file's bytes.
	Data []byte `json:"data"`
}

// A Compaction changes what the model is sent of the turns before it, which themselves stay as they
// are. Its indexes count the conversation's turns from 0.
type Compaction struct {
	// From is the first turn that is sent whole. The earlier ones lose their long tool results, or if
	// the turn has a Text, are replaced by that summary and the turn Task.
	From int `json:"from"`
	// Task is the turn with the ask's instructions, which is sent again after a summary.
	Task int `json:"task,omitempty"`
	// Window is how many tokens the model is believed to take, if an overflow has shown that.
	Window int `json:"window,omitempty"`
	// Model is the one that Window holds for.
	Model string `json:"model,omitempty"`
}

// SubmitTool names the tool by which a model gives the result of a typed ask.
const SubmitTool = "submit_result"

// A ToolCall is a model's request to use a tool.
type ToolCall struct {
	// ID ties the call to the turn that answers it.
	ID string `json:"id"`
	// Name is the tool's.
	Name string `json:"name"`
	// Arguments is the text that the model sent, which may not be valid JSON.
	Arguments string `json:"arguments"`
}
