//go:build unix

package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/glmflow/glmflow/internal/app/setup"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func answering(t *testing.T, text string) *modeltest.Server {
	return modeltest.Start(t, func(context.Context, modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: text} })
}

func TestAFallbackGoesOnInTheMiddleOfAConversation(t *testing.T) {
	read := modeltest.Call("read_file", map[string]string{"path": "notes.txt"})
	read.Reasoning = "I need the notes."
	first := modeltest.Script(t, read, modeltest.Error(402, "", "no credit"), modeltest.Error(402, "", "no credit"), modeltest.Error(402, "", "no credit"))
	second := answering(t, "second")
	u := newUser(t, "", "echo some notes > notes.txt")
	u.environ = append(u.environ, "OPENAI_API_KEY=openai-key-0123", "OPENAI_BASE_URL="+first.URL, "GLMFLOW_MODEL=gpt-6-sol")
	u.writeOwnSettings("aliases.spare = 'other/m'\n[providers.other]\nbase_url = %q\nprotocol = 'anthropic'\nmodels = ['m']", second.URL)
	u.write("s.ts", `const a = agent(); return [await a.ask("one"), await a.ask("two"), await a.ask("three")]`)

	stopped := u.glmflow(3, "run", "s.ts")
	contains(t, strings.Join(stopped.Warnings, "\n"), "requests for openai go to "+strings.TrimSuffix(strings.TrimPrefix(first.URL, "http://"), "/v1"))
	var refusal struct{ Error struct{ Message string } }
	for want, flags := range map[string][]string{
		"price of other/m is not known": {"--fallback", "spare", "--max-cost", "1"}, "cannot be used": {"--fallback", "nowhere"}, "coding agent": {"--fallback", "acp/codex"},
	} {
		u.start(append([]string{"resume"}, flags...)...).wait(2, &refusal)
		contains(t, refusal.Error.Message, want)
	}

	// Any request would go to this proxy, and never to the vendor.
	withGateway := slices.Clone(u.environ)
	u.environ = append(u.environ, "OPENAI_BASE_URL=", "HTTPS_PROXY="+second.URL)
	u.start("resume").wait(2, &refusal)
	contains(t, refusal.Error.Message, "set OPENAI_BASE_URL again")
	u.environ = withGateway

	resumed := u.start("resume", "--fallback", "spare", "--max-asks", "2")
	resumed.wait(3, &stopped)
	contains(t, resumed.stderr.String(), ": goes on with other/m in place of openai/gpt-6-sol", "no credit")
	contains(t, string(second.Requests()[0].Body), "some notes")
	// The next launch keeps the fallback, and tries the run's own model first.
	done := u.glmflow(0, "resume", "--max-asks", "3")
	if f := done.Fallbacks; compact(done.Result) != `["second","second","second"]` || len(f) != 1 || f[0].Switches != 3 || len(first.Requests()) != 4 {
		t.Errorf("%s with %+v, after %d requests", done.Result, f, len(first.Requests()))
	}
	contains(t, u.sh("glmflow show "+done.RunID), "3 asks went on with other/m", "with other/m)")
}

func TestTheSettingsFallbackServesAGoalUnlessItIsTurnedOff(t *testing.T) {
	server := modeltest.Start(t, func(_ context.Context, request modeltest.Request) modeltest.Reply {
		switch {
		case request.Model != "spare":
			return modeltest.Error(402, "", "no credit")
		case request.Last().Role == "tool":
			return modeltest.Reply{Text: "done"}
		}
		return modeltest.Call("write_file", map[string]string{"path": "made", "content": "x"})
	})
	u := newUser(t, server.URL, "")
	u.writeOwnSettings("fallback = ['spare']")
	u.write("s.ts", `return await agent().ask("one")`)
	u.glmflow(3, "run", "s.ts", "--fallback", "none")
	u.goal(0, "start", "make it", "--check", "test -f made")
}

func TestAPresetsKeyIsKeptOnlyFromRunsThatUseIt(t *testing.T) {
	u := newUser(t, answering(t, "ok").URL, "")
	u.environ = append(u.environ, "DEEPSEEK_API_KEY=deepseek-key-0123", "GEMINI_API_KEY=gemini-key-0123")
	u.writeOwnSettings("[providers.gemini]")
	u.write("s.ts", `const seen = await world.run("sh", ["-c", "echo ${#GEMINI_API_KEY} $DEEPSEEK_API_KEY"]); await agent().ask("x"); return seen.stdout`)
	for fallback, want := range map[string]string{"none": `"15 [redacted]\n"`, "gemini/gemini-3.6-flash": `"0 [redacted]\n"`} {
		if got := u.glmflow(0, "run", "s.ts", "--fallback", fallback); compact(got.Result) != want {
			t.Errorf("with the fallback %s, a command prints %s", fallback, got.Result)
		}
	}
}

func TestAResumeDoesNotFollowANameToAnotherProvider(t *testing.T) {
	local, gateway := answering(t, "local"), answering(t, "gateway")
	u := newUser(t, "", "")
	u.environ = append(u.environ, "OLLAMA_HOST="+local.URL)
	u.write("s.ts", `return [await agent().ask("one"), await agent().ask("two")]`)
	u.glmflow(3, "run", "s.ts", "--model", "ollama/m", "--max-asks", "1", "--max-cost", "1")
	u.environ = append(u.environ, "GLMFLOW_BASE_URL="+gateway.URL)
	var refusal struct{ Error struct{ Message string } }
	u.start("resume", "--max-asks", "2").wait(2, &refusal)
	contains(t, refusal.Error.Message, "[providers.ollama]")
	u.writeOwnSettings("[providers.ollama]")
	if got := u.glmflow(0, "resume", "--max-asks", "2"); compact(got.Result) != `["local","local"]` {
		t.Errorf("got %s", got.Result)
	}
}

func TestLimitsHoldWithAServerThatCountsNothing(t *testing.T) {
	server := modeltest.Start(t, func(context.Context, modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Status: 200, Body: `{"choices":[{"finish_reason":"stop","message":{"content":"` + strings.Repeat("word ", 2000) + `"}}]}`}
	})
	u := newUser(t, server.URL, "")
	u.write("s.ts", `for (let i = 0; i < 100; i++) await agent().ask("q" + i);`)
	for limit, asks := range map[string]int{"--max-tokens=1000": 1, "--max-cost=0.02": 2} {
		got := u.glmflow(3, "run", "s.ts", limit)
		if got.Asks != asks || !got.Usage.Estimated || !strings.Contains(strings.Join(got.Warnings, " "), "estimated") {
			t.Errorf("%s: %d asks, %+v, %v", limit, got.Asks, got.Usage, got.Warnings)
		}
	}
}

func TestAJudgesVerdictIsNeverMended(t *testing.T) {
	server := modeltest.Start(t, func(_ context.Context, request modeltest.Request) modeltest.Reply {
		if request.Offers("submit_result") {
			return modeltest.Submit(map[string]string{"passed": "true", "reason": "fine"})
		}
		return modeltest.Reply{Text: "done"}
	})
	contains(t, newUser(t, server.URL, "").goal(3, "start", "be good").Reason, "no valid verdict", `expected boolean, got string "true"`)
}

func TestDoctorGivesARealAsk(t *testing.T) {
	server := modeltest.Start(t, func(_ context.Context, request modeltest.Request) modeltest.Reply {
		_, number, hasRead := strings.Cut(request.Last().Content, "number: ")
		switch {
		case !request.Offers("submit_result"):
			return modeltest.Reply{Text: "Hello."}
		case request.Model == "guesses":
			return modeltest.Submit(map[string]any{"number": 1, "colour": "red"})
		case request.Model == "forgets" && hasRead:
			return modeltest.Error(400, "", "the second turn is not valid")
		case hasRead:
			return modeltest.Submit(map[string]any{"number": number[:4], "colour": "green"})
		}
		return modeltest.Call("read_file", map[string]string{"path": "ticket.txt"})
	})
	u := newUser(t, server.URL, "")
	u.writeOwnSettings("fallback = ['forgets']\naliases.a = 'guesses'")
	contains(t, u.doctor(0), "glmflow doctor --ask")
	contains(t, u.doctor(1, "--ask"), "it called a tool and gave a typed result, in 2 turns", "the second turn is not valid", "and the file holds the number")
	out := u.sh("glmflow doctor --ask --model glm-5.3 2>&1")
	if !strings.HasPrefix(out, "Each model gets one ask") || !strings.Contains(out, "custom/glm-5.3: about $0.0033") {
		t.Errorf("it does not say first what it costs:\n%s", out)
	}
}

func TestUpdatedModelsGiveAPrice(t *testing.T) {
	const file = `{"api": {"chat:gpt-99": {"id": "gpt-99", "provider": "openai", "contextWindow": 50000, "cost": {"input": 1000, "output": 0}}}}`
	catalogue := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(file)) }))
	defer catalogue.Close()
	u := newUser(t, answering(t, "ok").URL, "echo '{' > broken.json")
	u.write("s.ts", `return await agent().ask("one")`)
	u.start("run", "s.ts", "--model", "gpt-99", "--max-cost", "1").wait(2, new(any))
	var facts setup.Facts
	u.start("models", "--update", catalogue.URL).wait(0, &facts)
	u.start("models", "--update", "broken.json").wait(2, new(any))
	if got := u.glmflow(0, "run", "s.ts", "--model", "gpt-99", "--max-cost", "1"); facts.Models != 1 || *got.Usage.CostUSD != 0.1 {
		t.Errorf("%+v gives %+v", facts, got.Usage)
	}
	u.glmflow(0, "run", "s.ts", "--max-cost", "1")
}

func TestSignaturesLastThroughAResumeAndAnAmendment(t *testing.T) {
	const signature = `"extra_content":{"google":{"thought_signature":"signed"}}`
	var requests atomic.Int64
	server := modeltest.Start(t, func(_ context.Context, request modeltest.Request) modeltest.Reply {
		requests.Add(1)
		if body := string(request.Body); strings.Count(body, signature) != strings.Count(body, `"tool_call_id"`) {
			t.Errorf("a signature is missing from %s", body)
		}
		if request.Last().Role == "tool" {
			return modeltest.Reply{Text: "done"}
		}
		call := `{"id":"a","function":{"name":"glob","arguments":"{\"pattern\":\"none\"}"},` + signature + `}`
		return modeltest.Reply{Status: 200, Body: `{"choices":[{"message":{"tool_calls":[` + call + `]}}],"usage":{"prompt_tokens":9,"completion_tokens":1}}`}
	})
	u := newUser(t, server.URL, "")
	u.write("s.ts", `const a = agent(); await a.ask("one"); await a.ask("two")`)
	run := u.glmflow(3, "run", "s.ts", "--max-tokens", "1")
	u.glmflow(0, "resume", "--max-tokens", "9999")
	u.write("s.ts", `const a = agent(); await a.ask("one"); await a.ask("other")`)
	if u.glmflow(0, "amend", run.RunID, "s.ts"); requests.Load() != 6 {
		t.Errorf("%d requests", requests.Load())
	}
}
