package llm_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// prose returns lines of about so many kilobytes.
func prose(word string, kilobytes int) string {
	line := strings.Repeat(word+" ", 10) + "\n"
	return strings.Repeat(line, kilobytes<<10/len(line))
}

func told(text string) facade.Turn { return facade.Turn{Speaker: facade.SpeakerUser, Text: text} }

// wave sends n requests at once. Each has a short end of its own after the last turn of the pattern, or as its only turn.
func (s *session) wave(ctx context.Context, n int, pattern llm.Request) []llm.Reply {
	var group sync.WaitGroup
	replies := make([]llm.Reply, n)
	for i := range n {
		request := pattern
		request.Model, request.Turns = s.model, slices.Clone(pattern.Turns)
		if request.Turns == nil {
			request.Turns = []facade.Turn{told("")}
		}
		request.Turns[len(request.Turns)-1].Text += fmt.Sprint("job ", i)
		group.Go(func() { replies[i], _ = s.client.Complete(ctx, request, func(facade.Progress) error { return nil }) })
	}
	group.Wait()
	return replies
}

// simulateInspected leaves out of the timeline the requests that ask what kind of server it is.
func simulateInspected(t *testing.T, table string, serve handler) *timeline {
	t.Helper()
	line := simulate(t, table, func(n int, r *http.Request) (*http.Response, error) {
		if r.Method != http.MethodPost {
			return respond(404, ""), nil
		}
		return serve(n, r)
	})
	line.client.Inspect(t.Context(), line.model)
	line.sent = nil
	return line
}

// bySecond counts the requests that were sent in each second, and forgets them.
func (line *timeline) bySecond() map[int]int {
	counts := map[int]int{}
	for _, at := range line.sent {
		counts[int((at-line.sent[0]).Seconds())]++
	}
	line.sent = nil
	return counts
}

// A handler answers the nth request of a simulated server.
type handler func(n int, r *http.Request) (*http.Response, error)

func repliesAfter(pause time.Duration) handler {
	return func(int, *http.Request) (*http.Response, error) {
		time.Sleep(pause)
		return respond(200, says("ok")), nil
	}
}

func TestAFanOutWaitsForItsFirstRequest(t *testing.T) {
	long, slow := llm.Request{System: prose("rule", 20)}, repliesAfter(2*time.Second)
	study := []facade.Turn{told("Study."), {Speaker: facade.SpeakerModel, Text: prose("notes", 20)}, told("")}
	held, atOnce := map[int]int{0: 1, 2: 7}, map[int]int{0: 8}
	for name, c := range map[string]struct {
		table   string
		pattern llm.Request
		serve   handler
		want    map[int]int
	}{
		"system":       {"", long, slow, held},
		"tools":        {"", llm.Request{Tools: []llm.Tool{{Name: "f", Description: prose("use", 20), Parameters: []byte("{}")}}}, slow, held},
		"history":      {"", llm.Request{Turns: study}, slow, held},
		"instructions": {"", llm.Request{Turns: []facade.Turn{told(strings.Repeat("é", 10_000))}}, slow, held},
		"too little":   {"", llm.Request{System: prose("rule", 3)}, slow, atOnce},
		"no discount":  {"prices.'glm-5.3' = {input = 1, output = 1}", llm.Request{System: prose("rule", 8)}, slow, atOnce},
		"turned off":   {"warm_cache = false", long, slow, atOnce},
		"silence":      {"", long, repliesAfter(time.Minute), map[int]int{0: 1, 5: 7}},
		"first event": {"", long, func(_ int, r *http.Request) (*http.Response, error) {
			return drip(r, time.Second, ": busy\n\n", `data: {"choices":[{"delta":{"role":"assistant"}}]}`+"\n\n", ": busy\n\n", says("ok")), nil
		}, held},
		"a failure": {"", long, func(n int, r *http.Request) (*http.Response, error) {
			if n > 1 {
				return slow(n, r)
			}
			time.Sleep(time.Second)
			return respond(401, "bad key"), nil
		}, map[int]int{0: 1, 1: 7}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				line := simulateInspected(t, c.table, c.serve)
				line.wave(t.Context(), 8, c.pattern)
				if got := line.bySecond(); !maps.Equal(got, c.want) {
					t.Errorf("requests by second: %v, want %v", got, c.want)
				}
			})
		})
	}
}

func TestOnlyAColdStartThatSavesEnoughIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line, rules := simulateInspected(t, "", repliesAfter(2*time.Second)), prose("rule", 20)
		wave := func(what string, n int, system string, want map[int]int) {
			line.wave(t.Context(), n, llm.Request{System: system})
			if got := line.bySecond(); !maps.Equal(got, want) {
				t.Errorf("%s: requests by second: %v, want %v", what, got, want)
			}
		}
		held := map[int]int{0: 1, 2: 7}
		wave("cold", 8, rules, held)
		wave("warm", 8, rules, map[int]int{0: 8})
		wave("a persona", 8, rules+prose("persona", 8), held)
		wave("a pair", 2, rules+prose("other", 8), map[int]int{0: 2})
		time.Sleep(6 * time.Minute)
		wave("expired", 8, rules, held)
	})
}

func TestACancelledFirstRequestLetsTheRestGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := simulateInspected(t, "", func(_ int, r *http.Request) (*http.Response, error) { return drip(r, 3*time.Second, says("ok")), nil })
		pattern := llm.Request{System: prose("rule", 20)}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go line.wave(ctx, 1, pattern)
		synctest.Wait()
		line.wave(t.Context(), 7, pattern)
		if got := line.bySecond(); !maps.Equal(got, map[int]int{0: 1, 1: 7}) {
			t.Errorf("requests by second: %v", got)
		}
	})
}

func TestClaudeGetsAMarkWhereTheSharedPartEnds(t *testing.T) {
	const mark = `,"cache_control":{"type":"ephemeral"}`
	study := []facade.Turn{told("Study."), {Speaker: facade.SpeakerModel, Text: prose("notes", 20)}, told("")}
	for _, protocol := range []string{"anthropic", "openai"} {
		for name, turns := range map[string][]facade.Turn{"instructions": {told(prose("brief", 20))}, "history": study} {
			t.Run(protocol+"/"+name, func(t *testing.T) {
				t.Parallel()
				server := modeltest.Start(t, func(context.Context, modeltest.Request) modeltest.Reply {
					return modeltest.Reply{Text: "ok", Reasoning: "Hm."}
				})
				table := fmt.Sprintf("[providers.custom]\nprotocol = %q", protocol)
				s := open(t, llm.Options{Settings: settings(t, table, "GLMFLOW_BASE_URL="+server.URL)}, "claude-opus-5-5")
				pattern := llm.Request{System: "Common.\n\nRole.", SharedSystem: 7, Turns: turns}
				replies := s.wave(t.Context(), 4, pattern)
				var shared string
				for i, request := range server.Requests() {
					parts := strings.Split(string(request.Body), mark)
					upToMark := strings.Join(parts[:len(parts)-2], "")
					if len(parts) != 5 || len(upToMark) < 19<<10 || i > 0 && upToMark != shared {
						t.Fatalf("request %d has %d marks, and its last but one is after %d bytes", i, len(parts)-1, len(upToMark))
					}
					shared = upToMark
				}

				pattern.Turns = slices.Clone(turns)
				pattern.Turns[len(turns)-1].Text += "job 0"
				pattern.Turns = append(pattern.Turns, replies[0].Turn, told(""))
				s.wave(t.Context(), 1, pattern)
				next := strings.ReplaceAll(string(server.Requests()[4].Body), mark, "")
				if name == "instructions" && !strings.HasPrefix(next, shared) || !strings.Contains(next, "Hm.") {
					t.Errorf("the next request has another start, or has lost the thinking: ...%s", next[len(next)-600:])
				}
			})
		}
	}
}
