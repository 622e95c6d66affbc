package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/textfile"
)

const (
	// idleTimeout is how long an agent may send nothing. It is long, because a command may be running.
	idleTimeout = time.Hour
	// cancelGrace is how long an agent has to end its turn when it is told to.
	cancelGrace    = 2 * time.Second
	maxAnswerBytes = 4 << 20
	// maxNotedBytes bounds what the journal keeps of one tool call, and of its result.
	maxNotedBytes = 4 << 10
)

// An update is one of the things that an agent reports while it works.
type update struct {
	SessionUpdate string
	toolCall
	// Entries is the agent's to-do list.
	Entries []struct{ Content, Status string }
	Cost    *struct {
		Amount   float64
		Currency string
	}
}

// A toolCall is what is known of one. Content is a block for a message, and a list for a call.
type toolCall struct {
	ToolCallID, Title, Kind, Status string
	RawInput, RawOutput, Content    json.RawMessage
	Locations                       []struct{ Path string }
	// Meta is where Codex puts a piece of a command's output. printed is the end of all the pieces.
	Meta struct {
		Output struct{ Data string } `json:"terminal_output_delta"`
	} `json:"_meta"`
	printed string
}

func (c *toolCall) merge(more toolCall) {
	c.ToolCallID, c.Title, c.Kind, c.Status = more.ToolCallID, cmp.Or(more.Title, c.Title), cmp.Or(more.Kind, c.Kind), cmp.Or(more.Status, c.Status)
	c.Locations = append(c.Locations, more.Locations...)
	c.printed += more.Meta.Output.Data
	c.printed = c.printed[max(0, len(c.printed)-maxAnswerBytes):]
	for _, field := range [][2]*json.RawMessage{{&c.RawInput, &more.RawInput}, {&c.RawOutput, &more.RawOutput}, {&c.Content, &more.Content}} {
		if *field[1] != nil && string(*field[1]) != "null" {
			*field[0] = *field[1]
		}
	}
}

// tool returns the name of the built-in tool that does the same kind of thing.
func (c *toolCall) tool() string {
	return cmp.Or(map[string]string{
		"read": "read_file", "search": "grep", "edit": "edit_file", "delete": "edit_file", "move": "edit_file", "execute": "shell", "fetch": "web_read",
	}[c.Kind], "other")
}

// An exchange is one prompt and all that the agent does about it.
type exchange struct {
	*attempt
	session string
	ctx     context.Context
	end     context.CancelCauseFunc
	idle    *time.Timer
	// asking keeps to one question at a time.
	asking sync.Mutex

	mu sync.Mutex
	// said is the text since the last tool call, and answer the last such text that was not blank.
	said, answer string
	calls        map[string]*toolCall
	// priced says that the agent has reported a cost, and over that nothing more may be recorded.
	priced, over bool
}

type promptReply struct {
	StopReason string
	Usage      *struct{ InputTokens, OutputTokens, ThoughtTokens, CachedReadTokens, CachedWriteTokens int64 }
}

// prompt sends text, and records the agent's answer as a model's turn with no calls.
func (a *attempt) prompt(ctx context.Context, text string) error {
	p := a.process
	e := &exchange{attempt: a, session: p.session, calls: map[string]*toolCall{}}
	e.ctx, e.end = context.WithCancelCause(ctx)
	defer e.end(nil)
	e.idle = time.AfterFunc(idleTimeout, func() { e.end(a.stop(fmt.Errorf("it has sent nothing for %s", idleTimeout))) })
	defer e.idle.Stop()
	// A turn that is ended is cancelled first, so that the agent can save its session.
	last, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	disarm := context.AfterFunc(e.ctx, func() {
		time.AfterFunc(cancelGrace, abandon)
		_ = p.connection.SendNotification(last, "session/cancel", object{"sessionId": p.session}) // If it is gone, so is its turn.
	})

	var reply promptReply
	p.listener.Store(e)
	err := p.send(last, "session/prompt", object{"sessionId": p.session, "prompt": []object{{"type": "text", "text": text}}}, &reply)
	p.listener.Store(nil)
	disarm()
	ended := context.Cause(e.ctx)
	e.end(nil)
	e.asking.Lock() // An open question has to be withdrawn before the task ends.
	defer e.asking.Unlock()
	return e.conclude(ctx, reply, err, ended)
}

func (e *exchange) conclude(ctx context.Context, reply promptReply, err, ended error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.over = true
	progress := facade.Progress{Usage: facade.Usage{Unpriced: !e.priced}, Footprint: &facade.Footprint{Shell: true}}
	if u := reply.Usage; u != nil {
		cached := max(0, u.CachedReadTokens)
		progress.Usage.InputTokens, progress.Usage.CachedTokens = max(0, u.InputTokens)+cached+max(0, u.CachedWriteTokens), cached
		progress.Usage.OutputTokens = max(0, u.OutputTokens) + max(0, u.ThoughtTokens)
	}
	// Not every agent says so when its turn was cut short.
	if err == nil && ended == nil && reply.StopReason != "cancelled" {
		turn := facade.Turn{Speaker: facade.SpeakerModel, Text: e.lastWords(), Failed: reply.StopReason != "end_turn"}
		// What it said before its last tool call may hold a typed result, which is checked. It is no answer in itself.
		if e.task.Ask.Schema == nil && !turn.Failed {
			turn.Text = e.said
		}
		if turn.Failed {
			said := textfile.Clip(e.clean(turn.Text), 500)
			turn.Text = fmt.Sprintf("it ended its turn for the reason %.40q. %s", reply.StopReason, said)
		}
		return e.add(ctx, progress, turn)
	}
	return cmp.Or(e.add(ctx, progress), ended, e.stop(cmp.Or(err, errors.New("it cancelled its own turn"))))
}

func (e *exchange) lastWords() string {
	if strings.TrimSpace(e.said) != "" {
		e.answer = e.said
	}
	return e.answer
}

func (e *exchange) update(u update) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.over {
		return
	}
	e.idle.Reset(idleTimeout)
	var err error
	switch u.SessionUpdate {
	case "agent_message_chunk":
		var block struct{ Text string }
		_ = json.Unmarshal(u.Content, &block) // Other kinds of content have no text.
		if e.said += block.Text; len(e.said) > maxAnswerBytes {
			err = e.stop(fmt.Errorf("its answer is longer than %d MiB", maxAnswerBytes>>20))
		} else if e.task.Stream != nil {
			e.task.Stream(e.said)
		}
	case "tool_call", "tool_call_update":
		err = e.noteCall(e.call(u.toolCall))
	case "plan":
		err = e.notePlan(u)
	case "usage_update":
		if u.Cost != nil && u.Cost.Currency == "USD" {
			e.priced, err = true, e.noteCost(e.ctx, max(0, u.Cost.Amount))
		}
	}
	if err != nil {
		e.end(err)
	}
}

// notePlan records the agent's to-do list, within the limits of the built-in agent's.
func (e *exchange) notePlan(u update) error {
	var list []facade.Todo
	for _, entry := range u.Entries[:min(len(u.Entries), facade.MaxTodos)] {
		text := textfile.Clip(e.clean(entry.Content), facade.MaxTodoBytes)
		if status := facade.TodoStatus(entry.Status); status.IsValid() {
			list = append(list, facade.Todo{Text: text, Status: status})
		}
	}
	if list == nil {
		return nil
	}
	return e.task.Record(e.ctx, facade.Progress{Todo: list})
}

// call returns all that is known of a call, given the latest about it.
func (e *exchange) call(more toolCall) *toolCall {
	call := e.calls[more.ToolCallID]
	if call == nil {
		call = &toolCall{}
		e.calls[more.ToolCallID] = call
		e.answer, e.said = e.lastWords(), ""
	}
	call.merge(more)
	return call
}

// noteCall records a call that has ended, as a model's turn and its result. The agent's next request follows, so it needs a permit.
func (e *exchange) noteCall(call *toolCall) error {
	// One that fails because the turn is cancelled says nothing.
	if call.Status != "completed" && (call.Status != "failed" || e.ctx.Err() != nil) || call.Title+call.Kind == "" {
		return nil
	}
	var paths []string
	for _, location := range call.Locations {
		paths = append(paths, location.Path)
	}
	trace := &facade.Footprint{Shell: true, Read: e.opts.Workspace.Names(paths...)}
	if call.tool() == "edit_file" {
		trace.Wrote = trace.Read
	}
	arguments, _ := json.Marshal(object{"title": textfile.Clip(e.clean(call.Title), maxNotedBytes), "input": textfile.Clip(e.clean(string(call.RawInput)), maxNotedBytes)}) // It is text.
	id := "call_" + rand.Text()[:12]
	result := e.clean(call.result())
	progress := facade.Progress{Footprint: trace}
	// Not every agent counts a command that fails as a call that has failed.
	if call.Status == "failed" || call.tool() == "shell" {
		progress.Notice = e.explain(e.opts, result)
	}
	err := e.add(e.ctx, progress,
		facade.Turn{Speaker: facade.SpeakerModel, ToolCalls: []facade.ToolCall{{ID: id, Name: call.tool(), Arguments: string(arguments)}}},
		facade.Turn{
			Speaker: facade.SpeakerTool, ToolCallID: id, Failed: call.Status == "failed",
			Text: textfile.Clip(result, maxNotedBytes),
		},
	)
	*call = toolCall{} // It stays known, so that a late update starts nothing.
	if err == nil {
		err = e.mayGoOn(e.ctx)
	}
	return err
}

func (c *toolCall) result() string {
	var parts []struct{ Content struct{ Text string } }
	_ = json.Unmarshal(c.Content, &parts) // Diffs and terminals have no text.
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Content.Text)
	}
	return cmp.Or(text.String(), c.printed, textOf(c.RawOutput), c.Status)
}
