package facade

import "time"

// Progress is a step of a task that is worth keeping or showing.
type Progress struct {
	// Turns extend the role's conversation.
	Turns []Turn
	// Usage is what the step cost.
	Usage Usage
	// Intent is what a merge is about to write. After a crash, the next attempt finds it in its Checkout.
	Intent string
	// State identifies the files of an isolated role's checkout after the step. Empty means no news of them.
	State string `json:",omitempty"`
	// Acts says that from now on the task may change files at any time, and not only in its tool calls.
	Acts bool
	// ReadOnlyTools names those of the tools that Turns call which cannot change the workspace. Any other may.
	ReadOnlyTools []string `json:",omitempty"`
	// StartsSubagent says that the step begins one, which counts as an ask. The run may refuse it.
	StartsSubagent bool
	// Footprint is what the step's tools touched. A merge lists in Read the files that it is about to write.
	Footprint *Footprint
	// Notes are to be stored in the project's memory.
	Notes []Note `json:",omitempty"`
	// Notice tells people of a delay, such as a retry.
	Notice string
	// Backoff says that the Notice is of a wait to send a request again. That lasts until a step with BackoffOver.
	Backoff bool `json:",omitempty"`
	// BackoffOver says that the request is being sent.
	BackoffOver bool `json:",omitempty"`
	// Warning tells people of something that the run's summary is to repeat.
	Warning string `json:",omitempty"`
	// Todo replaces the ask's to-do list, unless it is empty.
	Todo []Todo `json:",omitempty"`
	// Switch says that the ask goes on with another model.
	Switch *Switch `json:",omitempty"`
	// Wait says that the task now waits for something that may take hours. The run may refuse it.
	Wait *Wait
	// WaitOver says that the wait has ended.
	WaitOver bool
	// Dispatch replaces the task's, if it is set. Such a step has already happened on another machine, so the
	// run does not refuse its subagent.
	Dispatch *Dispatch
}

// A Todo is one item of the list that an agent keeps during a long ask.
type Todo struct {
	// Text says what is to be done.
	Text string `json:"text"`
	// Status says how far that has come.
	Status TodoStatus `json:"status"`
}

// The limits of a to-do list: its items, and the bytes of each one's Text.
const (
	MaxTodos     = 50
	MaxTodoBytes = 200
)

// TodoStatus is how far a [Todo] has come.
type TodoStatus string

// The states of a Todo.
const (
	TodoPending    TodoStatus = "pending"
	TodoInProgress TodoStatus = "in_progress"
	TodoCompleted  TodoStatus = "completed"
)

// IsValid reports whether it is one of the states.
func (s TodoStatus) IsValid() bool {
	return s == TodoPending || s == TodoInProgress || s == TodoCompleted
}

// NoFallback turns off the fallbacks of the settings and of an earlier launch, if it is alone in a list.
const NoFallback = "none"

// A Switch is a change of an ask's model, to a fallback or back to its own.
type Switch struct {
	// From is the model that the ask used until now.
	From string `json:"from"`
	// To is the one that it goes on with.
	To string `json:"to"`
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
	// Reason is what the task waits for.
	Reason WaitReason `json:"reason"`
	// Message names the cause. It is the same for all tasks that wait for the same thing.
	Message string `json:"message"`
	// Until is when the task tries again. Zero means that it keeps trying.
	Until time.Time `json:"until,omitzero"`
	// Provider is the refusal behind the wait.
	Provider *ProviderFault `json:"-"`
}
