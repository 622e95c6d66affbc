package llm

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/plainjson"
)

// An outgoing request is ready to be sent, as often as it takes.
type outgoing struct {
	// request is what body was written from. Its model has the habits that were followed.
	request Request
	body    []byte
	// memo is what the reply's turn must remember of the request.
	memo memo
	// learned says that a refusal has changed it.
	learned bool
}

// encodeRequest writes a request in its model's protocol, without the extras in omit.
func encodeRequest(req Request, omit extras) (outgoing, error) {
	m := req.Model
	out := outgoing{request: req, memo: memo{Provider: m.provider.Name, Omitted: omit}}
	history := recall(m, req.Turns, omit)
	if req.shared.isSet {
		history[len(history)-1].split, out.memo.Split = req.shared.at, req.shared.at
	}
	req.Tools = offeredTools(req)
	var body any
	switch m.protocol() {
	case config.ProtocolAnthropic:
		body, out.memo.Prefix = messagesBody(req, history)
	case config.ProtocolResponses:
		body = responsesBody(req, history)
	default:
		body = chatBody(req, history)
	}
	var err error
	out.body, err = plainjson.Marshal(body)
	return out, err
}

// acceptedCall papers over what servers refuse in a history even when they wrote it: a call with
// no valid name or arguments. One of those would block the role for good.
func acceptedCall(call facade.ToolCall) facade.ToolCall {
	if !isToolName(call.Name) {
		call.Name = "invalid_name"
	}
	if !isObject(call.Arguments) {
		call.Arguments = "{}"
	}
	return call
}

func isToolName(name string) bool {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return name != "" && len(name) <= 64 && strings.Trim(name, alphabet) == ""
}

func isObject(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") && json.Valid([]byte(text))
}

// callIDs replaces the ids of tool calls that other providers gave, and that Anthropic's protocol
// and the Responses API refuse: those with odd characters, and those that an earlier turn has used.
type callIDs struct {
	// prefix starts the ids that it makes up.
	prefix string
	used   map[string]bool
	// sent maps an id to the one that its latest call was sent with.
	sent map[string]string
}

func newCallIDs(prefix string) callIDs {
	return callIDs{prefix: prefix, used: map[string]bool{}, sent: map[string]string{}}
}

func (c callIDs) add(id string) string {
	sent := id
	for n := len(c.used); !isToolName(sent) || c.used[sent]; n++ {
		sent = fmt.Sprintf("%s%d", c.prefix, n)
	}
	c.used[sent], c.sent[id] = true, sent
	return sent
}

// EmptyText stands in for an empty message, which servers refuse.
const EmptyText = "(empty)"

func (p *provider) speaksMessages() bool { return p.Protocol == config.ProtocolAnthropic }

// isAnthropic tells Anthropic's own API from those that copy it.
func (p *provider) isAnthropic() bool { return p.Vendor == config.Anthropic }

// endpoint is the path, below the provider's root, that requests for a reply go to.
func (m Model) endpoint() string {
	switch m.protocol() {
	case config.ProtocolAnthropic:
		return "/messages"
	case config.ProtocolResponses:
		return "/responses"
	}
	return "/chat/completions"
}

// root returns the path of the provider's API, given that of its address, which may be an endpoint's.
func (p *provider) root(path string) string {
	path = strings.TrimRight(path, "/")
	if p.speaksMessages() {
		return strings.TrimSuffix(strings.TrimSuffix(path, "/messages"), "/v1") + "/v1"
	}
	return strings.TrimSuffix(strings.TrimSuffix(path, "/chat/completions"), "/responses")
}

// sendsBearer reports whether the key goes in the Authorization header. Servers that copy
// Anthropic's protocol differ in which header they read, so they get both unless they refuse that.
func (m Model) sendsBearer() bool {
	p := m.provider
	if p.AuthHeader != "" {
		return strings.EqualFold(p.AuthHeader, "Authorization")
	}
	isBedrock := strings.HasPrefix(p.host(), "bedrock-")
	return !p.speaksMessages() || !p.isAnthropic() && !isBedrock && !m.habits.noBearer
}

// addHeaders gives a request the key and the provider's own headers.
func (m Model) addHeaders(header http.Header) {
	p := m.provider
	if p.speaksMessages() {
		header.Set("Anthropic-Version", "2023-06-01")
	}
	if p.Key != "" && m.sendsBearer() {
		header.Set("Authorization", "Bearer "+p.Key)
	} else if p.Key != "" && p.AuthHeader != "" {
		header.Set(p.AuthHeader, p.Key)
	}
	if p.Key != "" && p.AuthHeader == "" && p.speaksMessages() {
		header.Set("X-Api-Key", p.Key)
	}
	for name, value := range p.Headers {
		header.Set(name, value)
	}
}
