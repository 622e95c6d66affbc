package llm_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// A protocol opens sessions with scripted servers.
type protocol string

const (
	chat      protocol = config.ProtocolOpenAI
	messages  protocol = config.ProtocolAnthropic
	responses protocol = config.ProtocolResponses
)

func eachProtocol(t *testing.T, test func(*testing.T, protocol)) {
	for _, p := range []protocol{chat, messages, responses} {
		t.Run(string(p), func(t *testing.T) { test(t, p) })
	}
}

// dial takes more lines for the provider's table.
func (p protocol) dial(t *testing.T, server *modeltest.Server, model string, table ...string) *session {
	t.Helper()
	file := fmt.Sprintf("[providers.custom]\nprotocol = %q\n%s", p, strings.Join(table, "\n"))
	return open(t, llm.Options{Settings: settings(t, file, "GLMFLOW_BASE_URL="+server.URL, "GLMFLOW_API_KEY=custom-secret"), FirstDelay: time.Microsecond}, model)
}

func user(text string) facade.Turn { return facade.Turn{Speaker: facade.SpeakerUser, Text: text} }

func result(id, text string, images ...facade.Image) facade.Turn {
	return facade.Turn{Speaker: facade.SpeakerTool, ToolCallID: id, Text: text, Images: images}
}

func calling(ids ...string) facade.Turn {
	turn := facade.Turn{Speaker: facade.SpeakerModel}
	for _, id := range ids {
		turn.ToolCalls = append(turn.ToolCalls, facade.ToolCall{ID: id, Name: "f", Arguments: "{}"})
	}
	return turn
}

func last(server *modeltest.Server) modeltest.Request {
	requests := server.Requests()
	return requests[len(requests)-1]
}

func agreeable(t *testing.T) *modeltest.Server {
	return modeltest.Start(t, func(context.Context, modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "ok"} })
}

func TestTheTextOfAReplyStreams(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		const text = "One word after another, 好."
		s := p.dial(t, modeltest.Script(t, modeltest.Reply{Reasoning: "hm", Text: text}), "other")
		var seen []string
		request := llm.Request{Model: s.model, Turns: []facade.Turn{user("hi")}, Stream: func(soFar string) {
			if seen = append(seen, soFar); !strings.HasPrefix(text, soFar) {
				t.Errorf("%q is not the start of the reply", soFar)
			}
		}}
		if _, err := s.client.Complete(t.Context(), request, func(facade.Progress) error { return nil }); err != nil {
			t.Fatal(err)
		}
		if len(seen) < 2 || seen[0] == text || seen[len(seen)-1] != text {
			t.Errorf("got %q", seen)
		}
	})
}

func TestToolLoop(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		for _, model := range []string{"glm-5.3", "claude-opus-5-5", "other"} {
			calls := []modeltest.ToolCall{{ID: "a", Name: "f", Arguments: `{"z":"é<","a":1}`}, {ID: "b", Name: "f", Arguments: `{}`}}
			server := modeltest.Script(t, modeltest.Reply{Reasoning: "hm, 好", Text: "Looking.", ToolCalls: calls}, modeltest.Reply{Text: "done"})
			s := p.dial(t, server, model)
			turn := s.mustComplete(t).Turn
			if got := s.mustComplete(t, turn, result("a", "one"), result("b", "two"), user("go on")).Turn; got.Text != "done" || llm.WasCut(turn) {
				t.Errorf("%s: %+v after %+v", model, got, turn)
			}
			want := []modeltest.Message{
				{Role: "user", Content: "hi"},
				{Role: "assistant", Content: "Looking.", Reasoning: "hm, 好", ToolCalls: calls},
				{Role: "tool", Content: "one", ToolCallID: "a"}, {Role: "tool", Content: "two", ToolCallID: "b"},
				{Role: "user", Content: "go on"},
			}
			if got := last(server); !reflect.DeepEqual(got.Messages, want) || !got.Offers("f") || s.notices != nil {
				t.Errorf("%s: %s; %v", model, got.Body, s.notices)
			}
		}
	})
}

func TestCutAndMalformedTurnsDoNotBlockTheHistory(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		server := modeltest.Script(t,
			modeltest.Reply{Reasoning: "hm", Finish: "length"},
			modeltest.Reply{Reasoning: "hm", Text: "\n", ToolCalls: []modeltest.ToolCall{{ID: "a", Name: "no name", Arguments: `{"cut`}}, Finish: "length"},
			modeltest.Reply{}, modeltest.Reply{},
		)
		s := p.dial(t, server, "claude-opus-5-5")
		var history []facade.Turn
		for i, next := range []facade.Turn{user("go on"), result("a", ""), user(" "), user("")} {
			turn := s.mustComplete(t, history...).Turn
			if history = append(history, turn, next); llm.WasCut(turn) != (i < 2) || s.notices != nil {
				t.Errorf("turn %d is %+v; %v", i, turn, s.notices)
			}
		}
	})
}

func TestCacheIsCountedAndPriced(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		const prices = "prices.mine = { input = 1, cached_input = 10, cache_write = 100, output = 1000 }"
		for model, cost := range map[string]float64{
			"mine": 4000 + 300 + 20 + 1, "claude-haiku-4-5-20251001": 1 + 2*0.1 + 3*1.25 + 4*5, "glm-5": 1 + 2*0.2 + 3*1 + 4*3.2,
		} {
			server := modeltest.Script(t, modeltest.Reply{Usage: modeltest.Usage{Input: 6e6, Cached: 2e6, Written: 3e6, Output: 4e6}})
			u := p.dial(t, server, model, prices).mustComplete(t).Usage
			want := facade.Usage{InputTokens: 6e6, CachedTokens: 2e6, CacheWriteTokens: 3e6, OutputTokens: 4e6, CostUSD: u.CostUSD, CacheSavingUSD: u.CacheSavingUSD}
			uncached := map[string]float64{"mine": 6 + 4000, "claude-haiku-4-5-20251001": 6 + 4*5, "glm-5": 6 + 4*3.2}[model]
			if u != want || math.Abs(u.CostUSD-cost) > 1e-9 || math.Abs(u.CacheSavingUSD-(uncached-cost)) > 1e-9 {
				t.Errorf("%s: %+v", model, u)
			}
		}
	})
}

func TestFaultsOfEachProtocol(t *testing.T) {
	if testing.Short() {
		t.Skip("it sends replies above the size limit")
	}
	eachProtocol(t, func(t *testing.T, p protocol) {
		for _, c := range []struct {
			reply modeltest.Reply
			want  string
		}{
			{modeltest.Error(429, "", "slow down"), "retry"},
			{modeltest.Error(503, "", "later"), "retry"},
			{raw(""), "retry"},
			{raw("<html>"), "retry"},
			{raw(`{"code":1113,"msg":"no balance"}`), "quota"},
			{modeltest.Error(401, "", "who?"), "auth"},
			{modeltest.Reply{Status: 404}, "not_configured"},
			{modeltest.Reply{Status: 307}, "not_configured"},
			{modeltest.Reply{Text: "half", Finish: "content_filter"}, "DriverError"},
			{modeltest.Reply{Text: "half", Finish: "model_context_window_exceeded"}, "ContextLimit"},
			{modeltest.Reply{Text: strings.Repeat("x", 17<<20)}, "other"},
			{modeltest.Reply{ToolCalls: make([]modeltest.ToolCall, 257)}, "other"},
		} {
			if got := p.fate(t, "glm-5.3", c.reply); got != c.want {
				t.Errorf("%d %s %s: got %.100s, want %s", c.reply.Status, c.reply.Body, c.reply.Finish, got, c.want)
			}
		}
	})
}

func TestPermitGuardsEveryAttempt(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		server := modeltest.Script(t, modeltest.Error(500, "", "later"))
		s, spent := p.dial(t, server, "x"), errors.New("spent")
		s.permit = func(context.Context) error {
			if len(server.Requests()) > 0 {
				return spent
			}
			return nil
		}
		if _, err := s.complete(t.Context()); !errors.Is(err, spent) {
			t.Error(err)
		}
	})
}

func TestSilenceIsGivenUpOn(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		server := modeltest.Start(t, func(ctx context.Context, _ modeltest.Request) modeltest.Reply {
			<-ctx.Done()
			return modeltest.Reply{}
		})
		_, err := p.dial(t, server, "x", "idle_timeout = '10ms'", "retry_timeout = '1ns'").complete(t.Context())
		if stop := stopOf(t, err); !strings.Contains(stop.Message, "10ms") {
			t.Error(stop.Message)
		}
	})
}

func TestTheResetTimeIsRead(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		reset := time.Now().Add(time.Hour).Truncate(time.Second)
		text := "resets at " + reset.In(time.FixedZone("", 8*60*60)).Format(time.DateTime)
		refusal := map[protocol]modeltest.Reply{
			chat: modeltest.Error(429, "1308", text), messages: enveloped(429, "rate_limit_error", "[1308]["+text+"][2026120112]"),
			responses: modeltest.Error(429, "1308", text),
		}[p]
		s := p.dial(t, modeltest.Script(t, refusal), "glm-5.3")
		s.refuseWait = errors.New("no wait")
		if _, err := s.complete(t.Context()); !errors.Is(err, s.refuseWait) || !s.waits[0].Provider.ResetAt.Equal(reset) {
			t.Errorf("%v; %+v", err, s.waits)
		}
	})
}

func TestImages(t *testing.T) {
	png := facade.Image{Type: "image/png", Data: []byte("\x89PNG")}
	eachProtocol(t, func(t *testing.T, p protocol) {
		for _, c := range []struct {
			model, table string
			image        facade.Image
			note         string
		}{
			{model: "glm-5.3-flash", image: png},
			{model: "glm-4.6v", image: png},
			{model: "glm-5.4", image: png},
			{model: "vendor/claude-sonnet-4.6", image: png},
			{model: "gpt-5-mini", image: png},
			{model: "x", table: "images = true", image: png},
			{model: "X.1", table: "images = false\nper_model.'x.1'.images = true", image: png},
			{model: "glm-5.3", image: png, note: "does not take images"},
			{model: "gpt-oss-20b", image: png, note: "does not take images"},
			{model: "glm-5.4", table: "images = false", image: png, note: "does not take images"},
			{model: "glm-5.4", image: facade.Image{Type: "image/svg+xml", Data: png.Data}, note: "only PNG"},
			{model: "glm-5.4", image: facade.Image{Type: png.Type, Data: make([]byte, 4<<20)}, note: "its size"},
		} {
			server := agreeable(t)
			p.dial(t, server, c.model, c.table).mustComplete(t, calling("a", "b"), result("a", "", c.image), result("b", "two"))
			sent := last(server).Messages
			holder, count := sent[2], 4
			if p != messages && c.note == "" {
				holder, count = sent[len(sent)-1], 5
			}
			arrived := reflect.DeepEqual(holder.Images, []modeltest.Image{modeltest.Image(c.image)})
			if len(sent) != count || arrived != (c.note == "") || !strings.Contains(holder.Content, c.note) {
				t.Errorf("%s with %q: %.500s", c.model, c.table, last(server).Body)
			}
		}
	})
}

func TestRefusedImagesStayOut(t *testing.T) {
	bad, good := facade.Image{Type: "image/png", Data: []byte("bad")}, facade.Image{Type: "image/png", Data: []byte("good")}
	eachProtocol(t, func(t *testing.T, p protocol) {
		server := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
			if bytes.Contains(r.Body, []byte("YmFk")) {
				return modeltest.Error(http.StatusBadRequest, "", "Could not process image")
			}
			return modeltest.Reply{ToolCalls: []modeltest.ToolCall{{ID: "b", Name: "f", Arguments: "{}"}}}
		})
		s := p.dial(t, server, "gpt-5")
		history := []facade.Turn{calling("a"), result("a", "one", bad)}
		history = append(history, s.mustComplete(t, history...).Turn, result("b", "two", good))
		s.mustComplete(t, history...)
		if got := last(server); len(s.notices) != 1 || len(got.Last().Images) != 1 || !strings.Contains(got.Messages[2].Content, "refused") {
			t.Errorf("%v; %s", s.notices, got.Body)
		}
	})
}

func TestARefusalThatOmittingDoesNotCureStops(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		refusal := modeltest.Error(http.StatusBadRequest, "", "bad image")
		s := p.dial(t, modeltest.Script(t, refusal, refusal), "gpt-5")
		_, err := s.complete(t.Context(), calling("a"), result("a", "one", facade.Image{Type: "image/png", Data: []byte("x")}))
		if stop := stopOf(t, err); stop.Provider.Kind != "invalid_request" {
			t.Error(stop)
		}
	})
}

func TestAConversationMovesBetweenProtocolsAndModels(t *testing.T) {
	server := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Reasoning: "by " + r.Model, ToolCalls: []modeltest.ToolCall{
			{ID: "functions.f:0", Name: "f", Arguments: "{}"}, {ID: "toolu_1", Name: "f", Arguments: "{}"},
		}}
	})
	var history []facade.Turn
	for i, step := range []struct {
		protocol       protocol
		model          string
		wantReasonings int
	}{
		{chat, "glm-5.3", 0}, {messages, "glm-5.3", 1}, {chat, "glm-5.3", 2}, {messages, "claude-opus-5-5", 0}, {messages, "claude-opus-5-5", 1},
		{messages, "claude-opus-4-6", 0}, {chat, "gpt-5", 2}, {messages, "claude-opus-5-5", 2},
	} {
		s := step.protocol.dial(t, server, step.model)
		history = append(history, s.mustComplete(t, history...).Turn, result("functions.f:0", "one"), result("toolu_1", "two"))
		if got := reasonings(last(server)); len(got) != step.wantReasonings || s.notices != nil {
			t.Errorf("step %d was sent %q; %v", i, got, s.notices)
		}
	}
}

func reasonings(r modeltest.Request) (all []string) {
	for _, message := range r.Messages {
		if message.Reasoning != "" {
			all = append(all, message.Reasoning)
		}
	}
	return all
}

func TestWindows(t *testing.T) {
	const file = "[providers.small]\nbase_url = 'http://small.test'\ncontext_window = 32000\nper_model.Big.context_window = 64000"
	client := llm.New(llm.Options{Settings: settings(t, file, customURL)})
	for name, want := range map[string]int{
		"glm-5.3": 1e6, "glm-5.1": 200_000, "glm-4.6v": 128_000, "claude-sonnet-4-6": 1e6, "claude-haiku-4-5-20251001": 200_000,
		"claude-sonnet-4-20250514": 200_000, "us.anthropic.claude-opus-4-6-v1:0": 1e6, "gpt-5": 272_000, "x": 128_000,
		"small/glm-5.3": 32_000, "small/big": 64_000,
	} {
		if model, err := client.Resolve(name); err != nil || model.Window() != want {
			t.Errorf("%s: %d, %v", name, model.Window(), err)
		}
	}
}
