package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"time"
)

type object = map[string]any

// An auditor is the scripted model of the audit, in Anthropic's protocol. It is silent until its reply is whole.
type auditor struct {
	*httptest.Server
	workspace string
	// task finds the kind of an ask, and its number.
	task *regexp.Regexp

	mu sync.Mutex
	// prompts are those of the script's agents.
	prompts []prompt
	faults  error
	// ids counts the replies, and isLaunched says that Claude Code was told to run the script.
	ids        int
	isLaunched bool
}

// A messagesRequest is the part of a request that the model reads.
type messagesRequest struct {
	Tools    []object
	System   any
	Messages []struct {
		Role    string
		Content any
	}
}

func startAuditor(workspace string) *auditor {
	a := &auditor{workspace: workspace, task: regexp.MustCompile(`AUDIT-([A-Z]+) (\d+):`)}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", a.serve)
	a.Server = httptest.NewServer(mux)
	return a
}

func (a *auditor) serve(w http.ResponseWriter, r *http.Request) {
	var request messagesRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || len(request.Messages) == 0 {
		http.Error(w, "no messages", http.StatusBadRequest)
		return
	}
	p := prompt{text: request.text(), sent: time.Now()}
	first, _ := json.Marshal(request.Messages[0])
	task := a.task.FindSubmatch(first)
	if task == nil {
		a.write(w, a.launch(request))
		return
	}
	number, _ := strconv.Atoi(string(task[2]))
	block, err := a.answer(request, p.text, string(task[1]), number)
	time.Sleep(replyTime)
	p.answered = time.Now()
	a.mu.Lock()
	a.prompts, a.faults = append(a.prompts, p), errors.Join(a.faults, err)
	a.mu.Unlock()
	a.write(w, block)
}

// launch answers Claude Code's own agent, which has to start the script. Its requests take no time, and do not count.
func (a *auditor) launch(request messagesRequest) object {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.isLaunched || !request.offers("Workflow") {
		return textBlock("ok")
	}
	a.isLaunched = true
	return callBlock("Workflow", object{"scriptPath": filepath.Join(a.workspace, "audit.js")})
}

// answer returns the next reply of an ask, and an error if the ask has not gone as it should.
func (a *auditor) answer(request messagesRequest, text []byte, kind string, number int) (object, error) {
	submit := func(result object) object {
		if request.offers("submit_result") {
			return callBlock("submit_result", object{"result": result})
		}
		return callBlock("StructuredOutput", result)
	}
	reads := bytes.Count(text, []byte(`"tool_use_id"`))
	var err error
	if kind == "REVIEW" && reads > 0 && !bytes.Contains(text, fmt.Appendf(nil, "value%d_0", number*readsEach+reads-1)) {
		err = fmt.Errorf("review %d was not given its file %d", number, reads)
	}
	switch name := sourceName(number*readsEach + reads); {
	case kind == "SUMMARY" && number != reviews:
		return textBlock("Some hold."), fmt.Errorf("%d findings were verified, not %d", number, reviews)
	case kind == "SUMMARY":
		return textBlock("All hold."), nil
	case kind == "VERIFY":
		return submit(object{"holds": true}), nil
	case reads >= readsEach:
		return submit(object{"claim": fmt.Sprintf("Part %d computes each value again.", number)}), err
	case request.offers("read_file"):
		return callBlock("read_file", object{"path": name}), err
	default:
		return callBlock("Read", object{"file_path": filepath.Join(a.workspace, name)}), err
	}
}

// result returns the prompts of a run that has ended, and an error unless it did just the audit's work.
func (a *auditor) result() ([]prompt, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.prompts) != auditRequests {
		return nil, errors.Join(a.faults, fmt.Errorf("the audit took %d requests, not %d", len(a.prompts), auditRequests))
	}
	return a.prompts, a.faults
}

func (r messagesRequest) offers(name string) bool {
	for _, tool := range r.Tools {
		if tool["name"] == name {
			return true
		}
	}
	return false
}

func textBlock(text string) object { return object{"type": "text", "text": text} }

func callBlock(name string, input object) object {
	return object{"type": "tool_use", "name": name, "input": input}
}

// write streams a reply of one block.
func (a *auditor) write(w http.ResponseWriter, block object) {
	a.mu.Lock()
	a.ids++
	id := a.ids
	a.mu.Unlock()
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event object) {
		event["type"] = kind
		data, _ := json.Marshal(event)
		_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, data)
	}
	start, delta, stop := textBlock(""), object{"type": "text_delta", "text": block["text"]}, "end_turn"
	if block["type"] == "tool_use" {
		input, _ := json.Marshal(block["input"])
		start = object{"type": "tool_use", "id": fmt.Sprintf("toolu_%06d", id), "name": block["name"], "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": string(input)}, "tool_use"
	}
	send("message_start", object{"message": object{
		"id": fmt.Sprint("msg_", id), "type": "message", "role": "assistant", "model": auditModel,
		"content": []any{}, "usage": object{"input_tokens": 100, "output_tokens": 1},
	}})
	send("content_block_start", object{"index": 0, "content_block": start})
	send("content_block_delta", object{"index": 0, "delta": delta})
	send("content_block_stop", object{"index": 0})
	send("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 10}})
	send("message_stop", object{})
}
