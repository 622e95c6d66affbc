package llm_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// A thinker is a tool loop in which the model's nth reply has the thinking "n".
type thinker struct {
	t       *testing.T
	server  *modeltest.Server
	request llm.Request
	client  *llm.Client
	retries int
}

func newThinker(t *testing.T, model string) *thinker {
	replies := make(chan int, 1)
	replies <- 1
	server := modeltest.Start(t, func(context.Context, modeltest.Request) modeltest.Reply {
		n := <-replies
		replies <- n + 1
		reply := modeltest.Call("f", struct{}{})
		reply.Reasoning, reply.Redacted = fmt.Sprint(n), true
		return reply
	})
	s := messages.dial(t, server, model)
	return &thinker{t: t, server: server, client: s.client, request: llm.Request{
		Model: s.model, System: "Be brief.", Turns: []facade.Turn{user("hi")}, Tools: []llm.Tool{{Name: "f", Parameters: json.RawMessage("{}")}},
	}}
}

// step takes one turn, and returns the thinking that its request held.
func (k *thinker) step() string {
	k.t.Helper()
	reply, err := k.client.Complete(k.t.Context(), k.request, func(facade.Progress) error {
		k.retries++
		return nil
	})
	if err != nil {
		k.t.Fatal(err)
	}
	k.request.Turns = append(k.request.Turns, reply.Turn, result(reply.Turn.ToolCalls[0].ID, "a long result"))
	sent := reasonings(last(k.server))
	if redacted := strings.Count(string(last(k.server).Body), "redacted_thinking"); redacted != len(sent) {
		k.t.Errorf("%d redacted blocks went with %q", redacted, sent)
	}
	return strings.Join(sent, "")
}

func TestThinkingAfterAChangeInTheMiddleOfAToolLoop(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*llm.Request)
		// What is kept of the thinking 123, by a model that binds it and by one that does not.
		bound, free string
	}{
		"none":           {func(*llm.Request) {}, "123", "123"},
		"result cleared": {func(r *llm.Request) { r.Turns[4].Text = "[cleared]" }, "12", "123"},
		"summary":        {func(r *llm.Request) { r.Turns = append([]facade.Turn{user("summary"), user("hi")}, r.Turns[3:]...) }, "", "23"},
		"tools": {func(r *llm.Request) {
			r.Tools = append(r.Tools, llm.Tool{Name: "g", Parameters: json.RawMessage("{}")})
		}, "", "123"},
		"system":       {func(r *llm.Request) { r.System += " Very." }, "", "123"},
		"key redacted": {func(r *llm.Request) { r.Turns[3].Reasoning = "[redacted]" }, "1", "13"},
		"memo redacted": {func(r *llm.Request) {
			r.Turns[3].Provider = []byte(strings.Replace(string(r.Turns[3].Provider), `"signature":"`, `"signature":"[redacted]`, 1))
		}, "1", "13"},
	} {
		for model, want := range map[string]string{"claude-opus-5-5": c.bound, "claude-opus-4-8": c.free} {
			k := newThinker(t, model)
			for range 3 {
				k.step()
			}
			c.change(&k.request)
			if got := []string{k.step(), k.step(), k.step()}; !slices.Equal(got, []string{want, want + "4", want + "45"}) || k.retries > 0 {
				t.Errorf("%s, %s: sent %q, with %d retries", name, model, got, k.retries)
			}
		}
	}
}

func TestThinkingIsValidAgainWithItsOwnTools(t *testing.T) {
	k := newThinker(t, "claude-fable-5-1")
	var got []string
	for _, description := range []string{"a", "b", "a", "b", "a"} {
		k.request.Tools[0].Description = description
		got = append(got, k.step())
	}
	if !slices.Equal(got, []string{"", "", "1", "2", "13"}) || k.retries > 0 {
		t.Errorf("sent %q, with %d retries", got, k.retries)
	}
}

func TestThinkingThatIsRefusedAllTheSameCostsOneRetry(t *testing.T) {
	k := newThinker(t, "renamed-and-bound")
	k.step()
	k.step()
	k.request.System = "Changed."
	if got := []string{k.step(), k.step(), k.step()}; !slices.Equal(got, []string{"", "3", "34"}) || k.retries != 1 {
		t.Errorf("sent %q, with %d retries", got, k.retries)
	}
}
