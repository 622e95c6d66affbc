package llm_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// A session makes requests to one model, and keeps what they report.
type session struct {
	client *llm.Client
	model  llm.Model
	permit func(context.Context) error
	// refuseWait is the answer to the report of a wait.
	refuseWait error

	mu        sync.Mutex
	notices   []string
	wasted    facade.Usage
	waits     []facade.Wait
	waitsOver int
}

func open(t testing.TB, opts llm.Options, name string) *session {
	t.Helper()
	s := &session{client: llm.New(opts)}
	t.Cleanup(s.client.Close)
	var err error
	if s.model, err = s.client.Resolve(name); err != nil {
		t.Fatal(err)
	}
	return s
}

// dial opens a session with a server on loopback.
func dial(t testing.TB, url, name string) *session {
	t.Helper()
	return open(t, llm.Options{Settings: settings(t, "", "GLMFLOW_BASE_URL="+url, "GLMFLOW_API_KEY=custom-secret"), FirstDelay: time.Microsecond}, name)
}

func (s *session) complete(ctx context.Context, later ...facade.Turn) (llm.Reply, error) {
	request := llm.Request{
		Model:  s.model,
		Permit: s.permit,
		Turns:  append([]facade.Turn{{Speaker: facade.SpeakerUser, Text: "hi"}}, later...),
		Tools:  []llm.Tool{{Name: "f", Description: "A tool.", Parameters: json.RawMessage(`{}`)}},
	}
	return s.client.Complete(ctx, request, func(p facade.Progress) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if p.WaitOver {
			s.waitsOver++
		}
		if p.Wait != nil {
			s.waits = append(s.waits, *p.Wait)
			return s.refuseWait
		}
		if s.wasted = s.wasted.Add(p.Usage); p.Notice != "" {
			s.notices = append(s.notices, p.Notice)
		}
		return nil
	})
}

func (s *session) mustComplete(t testing.TB, later ...facade.Turn) llm.Reply {
	t.Helper()
	reply, err := s.complete(t.Context(), later...)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// fanOut shares requests among callers, each of which ends at its first error.
func (s *session) fanOut(ctx context.Context, callers, requests int) error {
	var group sync.WaitGroup
	errs := make([]error, callers)
	todo := make(chan struct{}, requests)
	for range requests {
		todo <- struct{}{}
	}
	close(todo)
	for i := range callers {
		group.Go(func() {
			for range todo {
				if _, errs[i] = s.complete(ctx); errs[i] != nil {
					return
				}
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

// transport stands in for the network, so that a default address is never dialled.
type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func respond(status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
}

func events(chunks ...string) string  { return "data: " + strings.Join(chunks, "\n\ndata: ") + "\n\n" }
func delta(fields string) string      { return `{"choices":[{"delta":{` + fields + `}}]}` }
func finish(reason string) string     { return `{"choices":[{"finish_reason":"` + reason + `"}]}` }
func says(text string) string         { return events(delta(`"content":"`+text+`"`), finish("stop"), "[DONE]") }
func raw(body string) modeltest.Reply { return modeltest.Reply{Status: http.StatusOK, Body: body} }

func stopOf(t testing.TB, err error) *facade.Stop {
	t.Helper()
	stop, ok := errors.AsType[*facade.Stop](err)
	if !ok || stop.Reason != facade.StopProvider || stop.Provider == nil {
		t.Fatalf("got %v, want a provider's stop", err)
	}
	return stop
}

func TestEachKeyGoesToItsProvider(t *testing.T) {
	s := settings(t, "[providers.local]\nbase_url = 'http://local.test/v1/chat/completions/?v=1'", zaiKey, openAIKey, customURL)
	for name, want := range map[string]string{
		"zai/glm-5.3":  "https://api.z.ai/api/paas/v4/chat/completions Bearer zai-secret",
		"openai/gpt-5": "https://api.openai.com/v1/chat/completions Bearer openai-secret",
		"glm-5.3":      "http://custom.test/v1/chat/completions ",
		"local/x":      "http://local.test/v1/chat/completions?v=1 ",
	} {
		open(t, llm.Options{Settings: s, Version: "1.2", Transport: transport(func(r *http.Request) (*http.Response, error) {
			if got := r.URL.String() + " " + r.Header.Get("Authorization"); got != want || r.UserAgent() != "glmflow/1.2" {
				t.Errorf("%s: %s, from %s", name, got, r.UserAgent())
			}
			return respond(200, says("ok")), nil
		})}, name).mustComplete(t)
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	elsewhere := modeltest.Script(t)
	server := httptest.NewServer(http.RedirectHandler(elsewhere.URL+"/chat/completions", http.StatusTemporaryRedirect))
	defer server.Close()
	_, err := dial(t, server.URL, "x").complete(t.Context())
	if stop := stopOf(t, err); !strings.Contains(stop.Message, elsewhere.URL) || len(elsewhere.Requests()) > 0 {
		t.Errorf("%s; %d requests followed", stop.Message, len(elsewhere.Requests()))
	}
}

func TestRequestFields(t *testing.T) {
	const (
		usage  = `"stream_options":{"include_usage":true}`
		thinks = usage + `,"thinking":{"type":"enabled","clear_thinking":false},"tool_stream":true`
		file   = "[providers.openai]\nmax_tokens = 7\n[providers.old]\nbase_url = 'http://old.test'\nmax_tokens = 9\nstream_usage = false"
	)
	s := settings(t, file, customURL, openAIKey)
	for name, want := range map[string]string{
		"glm-5.3":           `"reasoning_effort":"high",` + thinks,
		"glm-5.3$medium":    `"reasoning_effort":"high",` + thinks,
		"GLM-5.3-flash$off": `"reasoning_effort":"low",` + thinks,
		"glm-5.4$xhigh":     `"reasoning_effort":"max",` + thinks,
		"glm-5.2$low":       `"reasoning_effort":"high",` + thinks,
		"glm-5.2$none":      strings.Replace(thinks, "enabled", "disabled", 1),
		"glm-5.1$max":       thinks,
		"glm-4-flash":       usage,
		"qwen3":             usage,
		"qwen3$off":         `"reasoning_effort":"none",` + usage,
		"openai/gpt-5$low":  `"max_completion_tokens":7,"reasoning_effort":"low",` + usage,
		"old/x":             `"max_tokens":9`,
	} {
		open(t, llm.Options{Settings: s, Transport: transport(func(r *http.Request) (*http.Response, error) {
			var fields map[string]json.RawMessage
			if err := json.NewDecoder(r.Body).Decode(&fields); err != nil {
				t.Error(err)
			}
			for _, always := range []string{"model", "stream", "tools", "messages"} {
				delete(fields, always)
			}
			if got, _ := json.Marshal(fields); string(got) != "{"+want+"}" {
				t.Errorf("%s:\n got %s\nwant {%s}", name, got, want)
			}
			return respond(200, says("ok")), nil
		})}, name).mustComplete(t)
	}
}

func TestReasoningGoesBackAsItCame(t *testing.T) {
	const details = `"reasoning_details":[{"data":"abc","type":"reasoning.encrypted"}]`
	for sent, want := range map[string]string{
		`"reasoning_content":"hm"`:                  `,"reasoning_content":"hm"`,
		`"reasoning_content":""`:                    `,"reasoning_content":""`,
		`"reasoning":"hm","content":""`:             `,"reasoning":"hm"`,
		`"reasoning_text":"hm"`:                     `,"reasoning_text":"hm"`,
		`"reasoning_content":"hm","reasoning":"hm"`: `,"reasoning_content":"hm"`,
		`"reasoning_content":"","reasoning":"hm"`:   `,"reasoning":"hm"`,
		`"reasoning":"hm",` + details:               `,"reasoning":"hm",` + details,
		`"reasoning_content":null`:                  ``,
	} {
		server := modeltest.Script(t, raw(events(delta(sent))+says("a")), modeltest.Reply{}, modeltest.Reply{})
		s := dial(t, server.URL, "x")
		turn := s.mustComplete(t).Turn
		s.mustComplete(t, turn)
		other := settings(t, "[providers.other]\nbase_url = '"+server.URL+"'")
		open(t, llm.Options{Settings: other}, "other/x").mustComplete(t, turn)
		for i, want := range []string{want, ""} {
			if body := string(server.Requests()[i+1].Body); !strings.Contains(body, `{"role":"assistant","content":"a"`+want+`}`) {
				t.Errorf("after %s, request %d is %s", sent, i+2, body)
			}
		}
	}
}
