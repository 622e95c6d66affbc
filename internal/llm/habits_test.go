package llm_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
)

// Each server here refuses a request that holds one thing, in the words of a real one.
func TestARefusedRequestIsWrittenAnotherWay(t *testing.T) {
	const limited = "[providers.custom]\nmax_tokens = 100"
	const gateway = "[providers.openai]\nbase_url = 'http://gw.test'"
	const viaResponses = "[providers.custom]\nprotocol = 'responses'"
	for _, c := range []struct {
		file, name string
		// refuses is in the path or the body of each request that is refused. With a ! it is missing there.
		refuses string
		status  int
		message string
		// want is in the request that is served.
		want string
	}{
		{name: "m", refuses: "/chat/", message: "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. Please use /v1/responses instead.", want: `"store":false`},
		{name: "m", refuses: "/chat/", status: 404, message: "This model is only supported in v1/responses and not in v1/chat/completions.", want: `"input"`},
		{name: "openai/gpt-6-sol", refuses: "/responses", status: 404, message: "Not Found", want: `"messages"`},
		{file: gateway, name: "openai/gpt-6-sol", refuses: "/responses", status: 404, message: "Supported: /v1/chat/completions, /v1/models", want: `"messages"`},
		{file: gateway, name: "openai/gpt-6-sol", refuses: "/responses", message: "This route does not support the Responses API", want: `"messages"`},
		{file: gateway, name: "openai/gpt-6-sol", refuses: "/responses", status: 403, message: "route not allowed", want: `"messages"`},
		{file: gateway, name: "openai/gpt-6-sol", refuses: "/responses", status: 500, message: "not implemented", want: `"messages"`},
		{file: limited, name: "m", refuses: `"max_tokens"`, message: "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.", want: `"max_completion_tokens":100`},
		{file: limited, name: "gpt-6-sol", refuses: "max_completion_tokens", message: "Unrecognized request argument supplied: max_completion_tokens", want: `"max_tokens":100`},
		{name: "m", refuses: "stream_options", status: 422, message: "stream_options: Extra inputs are not permitted"},
		{name: "m$xhigh", refuses: "xhigh", message: `invalid reasoning value: 'xhigh' (must be "high", "medium", "low", "max", or "none")`, want: `"reasoning_effort":"max"`},
		{name: "m$low", refuses: "reasoning_effort", message: `"m" does not support thinking`},
		{name: "m$off", refuses: "none", message: "Unsupported value: 'reasoning_effort' does not support 'none' with this model. Supported values are: 'low', 'medium', and 'high'.", want: `"reasoning_effort":"low"`},
		{name: "claude-opus-5-5", refuses: "cache_control", message: "messages.0.content.0.cache_control: Extra inputs are not permitted"},
		{name: "glm-5.3", refuses: "tool_stream", message: "Unrecognized request arguments supplied: thinking, tool_stream"},
		{name: "m", refuses: "!reasoning_content", message: "The `reasoning_content` in the thinking mode must be passed back to the API."},
		{name: "m", refuses: "!thought_signature", message: "Function call is missing a thought_signature in functionCall parts."},
		{file: viaResponses, name: "gpt-6-sol", refuses: `"summary"`, message: "Your organization must be verified to generate reasoning summaries."},
		{file: viaResponses, name: "m", refuses: "encrypted_content", message: "Encrypted content is not supported with this model."},
	} {
		k := newTap(t, c.file, customURL+" "+openAIKey, c.name, func(path, body string) *http.Response {
			needle, mustHave := strings.CutPrefix(c.refuses, "!")
			if strings.Contains(path+body, needle) == mustHave {
				return nil
			}
			return refused(max(c.status, 400), c.message)
		})
		k.mustComplete(t, calling("a"), result("a", "x"))
		k.mustComplete(t, calling("a"), result("a", "x"))
		if len(k.bodies) != 3 || len(k.notices) != 1 || !strings.Contains(k.lastBody(), c.want) || k.wasted != (facade.Usage{}) {
			t.Errorf("%s: %d requests, the last %s; %v", c.message, len(k.bodies), k.lastBody(), k.notices)
		}
	}
}

func TestAChosenProtocolIsKept(t *testing.T) {
	k := newTap(t, "[providers.custom]\nprotocol = 'openai'", customURL, "m", func(string, string) *http.Response { return refused(400, "Use /v1/responses.") })
	if _, err := k.complete(t.Context()); len(k.bodies) != 1 || !strings.Contains(stopOf(t, err).Message, `protocol = "responses"`) {
		t.Errorf("%v after %d requests", err, len(k.bodies))
	}
}

func TestAServerThatRefusesTwoHeadersGetsOne(t *testing.T) {
	var k *tap
	k = newTap(t, "[providers.custom]\nprotocol = 'anthropic'", customURL+" GLMFLOW_API_KEY=secret", "m", func(string, string) *http.Response {
		if k.requests[len(k.requests)-1].Header.Get("Authorization") != "" {
			return refused(401, "request must not include both 'authorization' and 'x-api-key' headers")
		}
		return nil
	})
	if k.mustComplete(t); k.requests[1].Header.Get("X-Api-Key") != "secret" {
		t.Errorf("the headers are %v", k.requests[1].Header)
	}
}

func TestAGuessThatDidNotHelpIsForgotten(t *testing.T) {
	broken := true
	k := newTap(t, "", customURL, "m$high", func(string, string) *http.Response {
		if broken {
			return refused(400, "effort, stream_options, tools, signature, images: all are wrong")
		}
		return nil
	})
	if _, err := k.complete(t.Context()); stopOf(t, err).Provider.Kind != "invalid_request" || len(k.bodies) > 5 {
		t.Errorf("%v after %d requests", err, len(k.bodies))
	}
	broken = false
	if k.mustComplete(t); k.lastBody() != k.bodies[0] {
		t.Errorf("the next request is %s", k.lastBody())
	}
}

func TestOneOddToolDoesNotStopARun(t *testing.T) {
	const fancy = `{"type":"object","properties":{"a":{"type":"string","format":"uri"}}}`
	tools := []llm.Tool{
		{Name: "own", Parameters: json.RawMessage(fancy)},
		{Name: "odd", Optional: true, Parameters: json.RawMessage(`{"type":"object","properties":{"$a":{"type":"object","propertyNames":{}}}}`)},
		{Name: "other", Optional: true, Parameters: json.RawMessage(fancy)},
	}
	for _, c := range []struct{ refuses, message, want string }{
		{`"propertyNames":`, "Invalid schema for function 'odd': propertyNames is not permitted.", "own odd* other"},
		{`"propertyNames":`, `Unknown name "propertyNames" at 'tools[0].function_declarations[1].parameters'`, "own odd* other"},
		{`"propertyNames":`, "the schema of a tool is not valid", "own* odd* other*"},
		{`"$a":`, "tools.1.custom.input_schema.properties: Property keys should match a pattern", "own other"},
		{`"$a":`, "the schema of a tool is not valid", "own*"},
		{`"propertyNames":`, "Request contains an invalid argument.", "own* odd* other*"},
	} {
		k := newTap(t, "", customURL, "m", func(_, body string) *http.Response {
			if strings.Contains(body, c.refuses) {
				return refused(400, c.message)
			}
			return nil
		})
		request := llm.Request{Model: k.model, Turns: []facade.Turn{user("hi")}, Tools: tools}
		if _, err := k.client.Complete(t.Context(), request, func(facade.Progress) error { return nil }); err != nil {
			t.Fatal(err)
		}
		var sent struct{ Tools []struct{ Function llm.Tool } }
		_ = json.Unmarshal([]byte(k.lastBody()), &sent)
		var got []string
		for _, tool := range sent.Tools {
			if strings.Contains(tool.Function.Description, "must fit this JSON Schema") {
				tool.Function.Name += "*"
			}
			got = append(got, tool.Function.Name)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: the tools are %v", c.message, got)
		}
	}
}

func TestToolsThatWereAcceptedAreNotBlamed(t *testing.T) {
	k := newTap(t, "", customURL, "m", func(_, body string) *http.Response {
		if strings.Contains(body, "long") {
			return refused(400, "Invalid request parameters, or tools.")
		}
		return nil
	})
	k.mustComplete(t)
	if _, err := k.complete(t.Context(), user("long")); !llm.MayBeOverflow(err) || len(k.bodies) != 2 {
		t.Errorf("%v after %d requests", err, len(k.bodies))
	}
}
