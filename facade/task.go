package facade

import (
	"context"
	"encoding/json"
	"time"
)

// A Task is an awaited call together with all that an executor needs to carry it out, so that
// executors keep no state about runs.
type Task struct {
	// Run and Call.Node identify the task, and stay the same when it is tried again after a stop.
	Run  string
	Call Call
	// Workspace is an absolute path.
	Workspace string
	// Access is what it may change. Confirm has an agent ask before each write or command.
	Access  Access
	Confirm bool
	// Checkout is set if it is a task of an isolated role.
	Checkout *Checkout
	// Ask is set when Call.Op is OpAsk.
	Ask *Ask
	// Record journals progress, and returns once it is durable. After an error the executor
	// does no more work, and returns that error. It still records once ctx is cancelled, so
	// that a reply which was paid for is kept.
	Record func(ctx context.Context, progress Progress) error
	// Permit is called right before each request that costs money. After an error the executor
	// does not send it, and returns that error.
	Permit func(ctx context.Context) error
	// Inquire puts a question to whoever watches the run, and waits for the answer or for ctx to
	// end. While it waits, the task does not count against the run's limits.
	Inquire func(ctx context.Context, question Question) (answer json.RawMessage, err error)

	// The rest is for an executor that sends tasks to other machines. Dispatch is what it last recorded.
	Dispatch Dispatch
	// Allow takes the place of Permit there, and may wait for other tasks to give back theirs. subagent
	// says that the task cannot go on without starting one.
	Allow func(ctx context.Context, subagent bool) (Allowance, error)
	// Recall tells it to send no more requests on the allowance that it has, and to ask for another.
	Recall <-chan struct{}
}

// A Question is something that a task cannot go on without.
type Question struct {
	// Key tells a task's questions apart. Asking with the same key again, as after a resume, gives
	// the answer that it has or will get.
	Key  string `json:"key,omitempty"`
	Text string `json:"text,omitempty"`
	// Context is what helps to answer it.
	Context string `json:"context,omitempty"`
	// Choices make it a request for approval, which a person answers with one of them.
	Choices []string `json:"choices,omitempty"`
}

// An Ask is one request to a role.
type Ask struct {
	// Role is the role's name. Empty means an unnamed role.
	Role   string
	System string
	// Model is the persona's model or else the run's. Empty means the executor's default.
	Model        string
	Instructions string
	// Fallback lists the models to go on with when Model is out of quota or down. Nil leaves that to the executor.
	Fallback []string `json:",omitempty"`
	// Effort, if set, replaces the model's.
	Effort string
	// Tools narrows the agent's tools to those named. Nil means all.
	Tools []string
	// Denied takes tools away, whatever Tools says.
	Denied []string
	// WebSearches is how many the ask may make.
	WebSearches int
	// ReadOnly leaves the agent only the tools that read files, and no instructions from the
	// workspace, which the work under review could have changed.
	ReadOnly bool
	// Schema is the JSON Schema of the result. Nil means that the result is the final text.
	Schema json.RawMessage `json:",omitempty"`
	// Exact takes a result only with the JSON types of the schema, and mends none.
	Exact bool `json:",omitempty"`
	// History holds the turns of the role's earlier asks.
	History []Turn
	// Turns holds what an earlier attempt at this ask recorded. The ask goes on from there.
	Turns []Turn
}

// Progress is a step of a task that is worth keeping or showing.
type Progress struct {
	// Turns extend the role's conversation.
	Turns []Turn
	// Usage is what the step cost.
	Usage Usage
	// Intent is what a merge is about to write. Another attempt is given it.
	Intent string
	// Acts says that from now on the task may change files at any time, and not only in its tool calls.
	Acts bool
	// StartsSubagent says that the step begins one, which counts as an ask. The run may refuse it.
	StartsSubagent bool
	// Footprint is what the step's tools touched.
	Footprint *Footprint
	// Notice tells people of a delay, such as a retry.
	Notice string
	// Switch says that the ask goes on with another model.
	Switch *Switch `json:",omitempty"`
	// Wait says that the task now waits for something that may take hours, and WaitOver that it
	// has come. The run may refuse a Wait.
	Wait     *Wait
	WaitOver bool
	// Dispatch, if set, replaces the task's. A step that has one has happened, so its subagent is not refused.
	Dispatch *Dispatch
}

// NoFallback, alone in a list of fallbacks, turns off those of the settings and of an earlier launch.
const NoFallback = "none"

// A Switch is a change of an ask's model, to a fallback or back to its own.
type Switch struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Cause says why the ask's own model is passed over. It is empty when the ask returns to it.
	Cause string `json:"cause,omitempty"`
}

// WaitReason says what a task waits for.
type WaitReason string

// What a task can wait for, besides an answer.
const (
	WaitQuota   WaitReason = "quota"
	WaitNetwork WaitReason = "network"
	WaitWorker  WaitReason = "worker"
)

// A Wait is a long delay that ends by itself.
type Wait struct {
	Reason WaitReason `json:"reason"`
	// Message names the cause. It is the same for all tasks that wait for the same thing.
	Message string `json:"message"`
	// Until is when the task tries again. Zero means that it keeps trying.
	Until time.Time `json:"until,omitzero"`
	// Provider is the refusal behind the wait.
	Provider *ProviderFault `json:"-"`
}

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
)

// A Turn is one immutable message of a conversation, in no provider's format.
type Turn struct {
	Speaker   Speaker    `json:"speaker"`
	Text      string     `json:"text,omitempty"`
	Reasoning string     `json:"reasoning,omitempty"`
	ToolCalls []ToolCall `json:"toolCalls,omitempty"`
	// ToolCallID is, on a tool turn, the call that it answers. Failed says that it went wrong.
	ToolCallID string `json:"toolCallId,omitempty"`
	Failed     bool   `json:"failed,omitempty"`
	Mark       Mark   `json:"mark,omitempty"`
	// Images go with the text of a tool turn.
	Images []Image `json:"images,omitempty"`
	// Seen is, on a tool turn, the digest of a file as the model now knows it, by path.
	Seen map[string]string `json:"seen,omitempty"`
	// Tokens is, on a model turn, the size of the conversation up to its end as the provider counted it.
	Tokens int64 `json:"tokens,omitempty"`
	// Compaction is set on the engine's turns.
	Compaction *Compaction `json:"compaction,omitempty"`
	// Subagent names the conversation within the ask that the turn belongs to. Empty means the role's own.
	Subagent string `json:"subagent,omitempty"`
	// Provider holds what the provider must be sent again, and nobody else reads.
	Provider json.RawMessage `json:"provider,omitempty"`
}

// An Image is a picture that a tool gave.
type Image struct {
	// Type is a MIME type, such as image/png.
	Type string `json:"type"`
	Data []byte `json:"data"`
}

// A Compaction changes what the model is sent of the turns before it, which themselves stay as they
// are. Its indexes count the conversation's turns from 0.
type Compaction struct {
	// From is the first turn that is sent whole. The earlier ones lose their long tool results, or if
	// the turn has a Text, are replaced by that summary and the turn Task.
	From int `json:"from"`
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
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is the text that the model sent, which may not be valid JSON.
	Arguments string `json:"arguments"`
}

// Usage counts what model requests consumed.
type Usage struct {
	// InputTokens includes CachedTokens, which were read from a cache, and CacheWriteTokens.
	InputTokens      int64 `json:"inputTokens,omitempty"`
	CachedTokens     int64 `json:"cachedTokens,omitempty"`
	CacheWriteTokens int64 `json:"cacheWriteTokens,omitempty"`
	OutputTokens     int64 `json:"outputTokens,omitempty"`
	// CostUSD covers the tokens that have a price, and Unpriced says that some have none.
	CostUSD  float64 `json:"costUsd,omitempty"`
	Unpriced bool    `json:"unpriced,omitempty"`
	// Estimated says that a server did not report some of the counts, which were taken from the size of the text.
	Estimated bool `json:"estimated,omitempty"`
}

// Add returns the sum of two usages.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		InputTokens:      u.InputTokens + v.InputTokens,
		CachedTokens:     u.CachedTokens + v.CachedTokens,
		CacheWriteTokens: u.CacheWriteTokens + v.CacheWriteTokens,
		OutputTokens:     u.OutputTokens + v.OutputTokens,
		CostUSD:          u.CostUSD + v.CostUSD,
		Unpriced:         u.Unpriced || v.Unpriced,
		Estimated:        u.Estimated || v.Estimated,
	}
}
