package llm_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// A timeline is a session whose server is a function, for tests on synctest's clock.
type timeline struct {
	*session
	// sent holds when each request was made, from the start.
	sent []time.Duration
}

func simulate(t *testing.T, table string, serve func(n int, r *http.Request) (*http.Response, error)) *timeline {
	t.Helper()
	line, start := &timeline{}, time.Now()
	line.session = open(t, llm.Options{
		Settings: settings(t, "[providers.custom]\n"+table, customURL),
		Transport: transport(func(r *http.Request) (*http.Response, error) {
			line.mu.Lock()
			line.sent = append(line.sent, time.Since(start))
			n := len(line.sent)
			line.mu.Unlock()
			return serve(n, r)
		}),
	}, "glm-5.3")
	return line
}

// drip streams the pieces with a pause before each, and then holds the connection open.
func drip(r *http.Request, pause time.Duration, pieces ...string) *http.Response {
	reader, writer := io.Pipe()
	context.AfterFunc(r.Context(), func() { _ = writer.CloseWithError(r.Context().Err()) })
	go func() {
		for _, piece := range pieces {
			select {
			case <-r.Context().Done():
			case <-time.After(pause):
				_, _ = io.WriteString(writer, piece)
			}
		}
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: reader}
}

func TestBackoffEndsInAStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := simulate(t, "", func(int, *http.Request) (*http.Response, error) { return respond(503, "busy"), nil })
		_, err := line.complete(t.Context())
		last := len(line.sent) - 1
		if stop := stopOf(t, err); stop.Provider.Kind != "other" || line.sent[last] != 5*time.Minute || len(line.notices) != last {
			t.Errorf("%s; requests at %v, %d notices", stop.Message, line.sent, len(line.notices))
		}
		for i := range last - 1 {
			ceiling := min(500*time.Millisecond<<i, 30*time.Second)
			if wait := line.sent[i+1] - line.sent[i]; wait < ceiling/2 || wait > ceiling {
				t.Errorf("wait %d is %s", i+1, wait)
			}
		}
	})
}

func TestRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttled := func(header, value string) *timeline {
			return simulate(t, "", func(n int, _ *http.Request) (*http.Response, error) {
				if n > 1 {
					return respond(200, says("ok")), nil
				}
				response := respond(429, "")
				response.Header.Set(header, value)
				return response, nil
			})
		}
		date := time.Now().Add(20 * time.Second).UTC().Format(http.TimeFormat)
		for _, c := range [][2]string{{"Retry-After", date}, {"Retry-After", "20"}, {"Retry-After-Ms", "20000"}} {
			line := throttled(c[0], c[1])
			line.mustComplete(t)
			if wait := line.sent[1]; wait < 20*time.Second || wait > 21*time.Second {
				t.Errorf("%s: waited %s", c, wait)
			}
		}
	})
}

func TestWrongAddressStopsSoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for want, serve := range map[int]func(int, *http.Request) (*http.Response, error){
			6: func(int, *http.Request) (*http.Response, error) { return nil, errors.New("connection refused") },
			3: func(int, *http.Request) (*http.Response, error) { return respond(200, "<html>Welcome</html>"), nil },
		} {
			line := simulate(t, "", serve)
			_, err := line.complete(t.Context())
			if message := stopOf(t, err).Message; len(line.sent) != want || !strings.Contains(message, "GLMFLOW_BASE_URL") {
				t.Errorf("after %d requests: %s", len(line.sent), message)
			}
		}
	})
}

func TestServerThatAnsweredIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := simulate(t, "", func(n int, _ *http.Request) (*http.Response, error) {
			if n > 1 && n < 12 {
				return nil, errors.New("connection refused")
			}
			return respond(200, says("ok")), nil
		})
		line.mustComplete(t)
		line.mustComplete(t)
	})
}

func TestStalls(t *testing.T) {
	repeat := func(piece string) []string { return slices.Repeat([]string{piece}, 10) }
	for name, c := range map[string]struct {
		pieces   []string
		requests int
	}{
		"slow text":            {append(repeat(events(delta(`"content":"a"`))), says("")), 1},
		"slow reasoning":       {append(repeat(events(delta(`"reasoning":"a"`))), says("")), 1},
		"slow arguments":       {append(repeat(events(delta(`"tool_calls":[{"function":{"arguments":"a"}}]`))), says("")), 1},
		"open after a finish":  {[]string{events(delta(`"content":"a"`), finish("stop"))}, 1},
		"keep-alive comments":  {append(repeat(": keep-alive\n\n"), says("")), 2},
		"keep-alive new lines": {append(repeat("\n"), says("")), 2},
		"empty deltas":         {append(repeat(events(delta(`"content":""`))), says("")), 2},
		"silence midway":       {[]string{events(delta(`"content":"a"`))}, 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			line := simulate(t, "idle_timeout = '1s'", func(n int, r *http.Request) (*http.Response, error) {
				if n > 1 {
					return respond(200, says("again")), nil
				}
				return drip(r, 300*time.Millisecond, c.pieces...), nil
			})
			line.mustComplete(t)
			if len(line.sent) != c.requests || c.requests > 1 && !strings.Contains(line.notices[0], "sent nothing for 1s") {
				t.Errorf("%s: %d requests, notices %q", name, len(line.sent), line.notices)
			}
		})
	}
}

func TestTimeBetweenTurnsIsNotIdleTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := simulate(t, "idle_timeout = '1s'", func(n int, r *http.Request) (*http.Response, error) {
			if n == 3 {
				return drip(r, 100*time.Millisecond, slices.Repeat([]string{": keep-alive\n\n", events("ping")}, 100)...), nil
			}
			return drip(r, 500*time.Millisecond, append(slices.Repeat([]string{events(delta(`"content":"a"`))}, 5), says("b"))...), nil
		})
		for turn := range 3 {
			if text := line.mustComplete(t).Turn.Text; text != "aaaaab" {
				t.Errorf("turn %d says %q", turn, text)
			}
			time.Sleep(3 * time.Second)
		}
		if len(line.sent) != 4 || len(line.notices) != 1 || line.sent[3]-line.sent[2] > 1500*time.Millisecond {
			t.Errorf("requests at %v, notices %q", line.sent, line.notices)
		}
	})
}

func TestEndlessStallsEndInAStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := simulate(t, "", func(_ int, r *http.Request) (*http.Response, error) { return drip(r, 0), nil })
		if _, err := line.complete(t.Context()); !strings.Contains(stopOf(t, err).Message, "sent nothing for 10m") || len(line.sent) != 2 {
			t.Errorf("after %d requests: %v", len(line.sent), err)
		}
	})
}

func TestPermitComesRightBeforeEachAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := simulate(t, "", func(int, *http.Request) (*http.Response, error) { return refusal("20"), nil })
		spent, start := &facade.Stop{Reason: facade.StopLimit}, time.Now()
		var asked []time.Duration
		line.permit = func(context.Context) error {
			if asked = append(asked, time.Since(start)); len(asked) > 2 {
				return spent
			}
			return nil
		}
		// A refused permit that kept its place would leave none for the next.
		for range 3 {
			_, err := line.complete(t.Context())
			if stop, _ := errors.AsType[*facade.Stop](err); stop != spent || err.Error() != spent.Error() {
				t.Fatalf("got %v", err)
			}
		}
		if !slices.Equal(line.sent, asked[:2]) || asked[2] != 40*time.Second {
			t.Errorf("permits at %v, requests at %v", asked, line.sent)
		}
	})
}

func TestCancelEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for name, serve := range map[string]func(int, *http.Request) (*http.Response, error){
			"backoff": func(int, *http.Request) (*http.Response, error) { return respond(503, ""), nil },
			"pause":   func(int, *http.Request) (*http.Response, error) { return refusal("200"), nil },
			"quota":   func(int, *http.Request) (*http.Response, error) { return refusal("7200"), nil },
			"network": func(int, *http.Request) (*http.Response, error) { return nil, dialError(syscall.ENETUNREACH) },
			"stream":  func(_ int, r *http.Request) (*http.Response, error) { return drip(r, 0), nil },
		} {
			start := time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			err := simulate(t, "", serve).fanOut(ctx, 10, 10)
			if cancel(); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Minute {
				t.Errorf("%s: %v after %s", name, err, time.Since(start))
			}
		}
	})
}

func TestFailedAttemptsCount(t *testing.T) {
	server := modeltest.Script(t, modeltest.Reply{Finish: "network_error"}, modeltest.Reply{Finish: "sensitive"})
	s := dial(t, server.URL, "glm-5.3")
	if _, err := s.complete(t.Context()); err == nil || s.wasted.InputTokens != 200 || s.wasted.OutputTokens != 20 || s.wasted.CostUSD == 0 {
		t.Errorf("%+v, %v", s.wasted, err)
	}
}

func TestRefusedReportEndsRetries(t *testing.T) {
	s, full := dial(t, modeltest.Script(t, modeltest.Reply{Status: 500}).URL, "x"), errors.New("the disk is full")
	request := llm.Request{Model: s.model, Turns: []facade.Turn{{Speaker: facade.SpeakerUser, Text: "hi"}}}
	if _, err := s.client.Complete(t.Context(), request, func(facade.Progress) error { return full }); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}
