package llm

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/glmflow/glmflow/facade"
)

const (
	probeTimeout = 30 * time.Second
	probeTokens  = 16
)

// A Probe is what came of one request to a provider.
type Probe struct {
	// Tried says what was asked, and what that costs.
	Tried string
	// Fault is empty if all is well. Passing says that it may go away by itself.
	Fault, Fix string
	Passing    bool
}

// Probe tries one request, with no wait and no retry of a passing fault, at a provider of Providers that is not disabled. Where it can,
// it asks for a reply of a few tokens, because many servers show their models to any key.
func (c *Client) Probe(ctx context.Context, name string) Probe {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	own := c.named(name)
	m := Model{provider: c.newProvider(own.Provider)}
	m.provider.MaxTokens = probeTokens
	var usual []string
	if !own.isVendor() {
		usual = own.usualModels()
	}
	if ids := c.modelsOf(own, usual); len(ids) > 0 {
		m.id = ids[0]
	}
	var (
		probe Probe
		f     *fault
	)
	switch {
	case m.id == "":
		probe.Tried, f = "a request for its list of models, which is free, and tests no model", c.look(ctx, m, "/models")
	case own.isVendor() && !own.Preset && own.AddressSource == "":
		probe.Tried, f = "a look-up of "+m.id+", which is free, and does not test the balance", c.look(ctx, m, "/models/"+m.id)
	default:
		probe.Tried, f = fmt.Sprintf("one word and one tool to %s with a reply of up to %d tokens, which costs next to nothing", m.id, probeTokens), c.greet(ctx, m)
	}
	if f == nil {
		return probe
	}
	f.settle(m, time.Now())
	_, cause, advice := c.explain(m, f, 1)
	switch {
	case ctx.Err() != nil:
		cause, advice, probe.Passing = "did not answer in "+probeTimeout.String(), "Try again: a local server may have been loading the model.", true
	case f.class == classUnreachable || f.class == classOffline:
		cause, advice = "cannot be reached", "Check the network, and that the server is running. "+c.addressAdvice(own)
	case f.class == classGarbled:
		cause = "gave no usable reply"
	case f.class == classNoEndpoint && m.id == "":
		cause, advice, probe.Passing = "has no list of models at that address", "Name a model under models in "+c.table(own)+", so that it can be tried. "+advice, true
	case f.class.isRetried() || cause == "":
		cause, advice, probe.Passing = "did not serve the request", "Try again later. A run retries a busy server by itself.", true
	}
	probe.Fault, probe.Fix = fmt.Sprintf("%s %s: %s", own.host(), cause, f), advice
	return probe
}

// greet offers a tool, because a model that takes none would fail every ask.
func (c *Client) greet(ctx context.Context, m Model) *fault {
	if isGLM(m.id) {
		m.effort = glmEffort(m, "off")
	}
	tool := Tool{Name: "read_file", Description: "Read a file.", Parameters: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}}}`)}
	out, err := encodeRequest(Request{Model: m, Turns: []facade.Turn{{Speaker: facade.SpeakerUser, Text: "Hi"}}, Tools: []Tool{tool}}, extras{})
	if err != nil {
		return &fault{class: classInvalid, message: err.Error()}
	}
	for {
		f := c.sendOnce(ctx, out)
		if f == nil {
			return nil
		}
		f.settle(m, time.Now())
		next, _, again := out.adjusted(f)
		if !again {
			return f
		}
		out = next
	}
}

func (c *Client) sendOnce(ctx context.Context, out outgoing) *fault {
	m := out.request.Model
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	response, f := c.send(ctx, m, http.MethodPost, m.endpoint(), out.body)
	if f != nil {
		return f
	}
	defer func() { _ = response.Body.Close() }()
	x := c.newExchange(m, cancel)
	defer x.watchdog.stop()
	if f = x.read(response); f != nil {
		f.status = response.StatusCode
	}
	return f
}

// look gets a JSON document.
func (c *Client) look(ctx context.Context, m Model, path string) *fault {
	response, f := c.send(ctx, m, http.MethodGet, path, nil)
	if f != nil {
		return f
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	var fields errorFields
	switch {
	case response.StatusCode/100 == 3:
		f = redirected(response)
	case response.StatusCode/100 != 2:
		f = parseFault(data)
	case err != nil:
		f = brokenOff(err)
	case !json.Valid(data):
		f = &fault{class: classGarbled, message: "the reply is not JSON: " + string(data)}
	case json.Unmarshal(data, &fields) == nil && (fields.hasError() || fields.hasErrorCode()):
		f = fields.fault()
	default:
		return nil
	}
	f.status = response.StatusCode
	return f
}
