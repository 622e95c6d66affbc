//go:build unix

package main

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

func TestTheSummaryShowsWhatTheScriptSwallowed(t *testing.T) {
	server := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		if strings.HasPrefix(r.Prompt(), "never") || strings.HasPrefix(r.Prompt(), "late") && len(r.Messages) < 8 {
			return modeltest.Submit(map[string]int{})
		}
		return modeltest.Submit(map[string]int{"score": 1})
	})
	u := newUser(t, server.URL, "")
	u.write("s.ts", `const all = await Promise.allSettled(["good", "never", "late"].map((q) => agent(q).ask<{score: number}>(q)));
return all.map((r) => r.status === "fulfilled" ? r.value.score : r.reason.code + " " + r.reason.violations[0].path);`)
	var got view.Summary
	p := u.start("run", "s.ts")
	p.wait(0, &got)
	if compact(got.Result) != `[1,"ValidationFailed $.score",1]` || got.Nodes.Failed != 1 || got.Failures[0].Role != "never" || got.Repaired[0].Rejections != 3 {
		t.Errorf("got %s", &p.stdout)
	}
	contains(t, p.stderr.String(), "3 nodes executed, 1 failed", "failed: never: never  [s.ts:1 ask#1@2]", "repaired: late: late  [s.ts:1 ask#1@3]", "3 rejected results")
}

func TestKeysReachNeitherCommandsNorTheJournal(t *testing.T) {
	const key = "sk-only-for-this-test"
	server := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		if r.Last().Role == "user" {
			return modeltest.Call("shell", map[string]string{"command": "env; cat .env"})
		}
		return modeltest.Reply{Text: r.Header.Get("Authorization")}
	})
	u := newUser(t, server.URL, "echo KEY="+key+" > .env")
	u.environ = append(u.environ, "GLMFLOW_API_KEY="+key, "OPENAI_API_KEY=another-secret", "KEPT=yes")
	u.write("s.ts", `await artifact.file("env", ".env");
const seen = await world.run("sh", ["-c", 'echo "${GLMFLOW_API_KEY+key}${OPENAI_API_KEY+openai}$KEPT"']);
return [seen.stdout, (await world.run("cat", [".env"], {output: {tail: 9}})).stdout, await files.read(".env"), await agent().ask("look")];`)
	if got := compact(u.glmflow(0, "run", "s.ts").Result); got != `["yes\n","[redacted]\n","KEY=[redacted]\n","Bearer [redacted]"]` {
		t.Errorf("got %s", got)
	}
	_ = filepath.WalkDir(u.env, func(path string, entry fs.DirEntry, _ error) error {
		if entry.Type().IsRegular() && strings.Contains(readFile(t, path), key) {
			t.Errorf("%s holds the key", path)
		}
		return nil
	})

	u.environ = append(u.environ, "GLMFLOW_HOME="+u.dir)
	u.write("config.toml", `pass_env = ["OPENAI_API_KEY"]`)
	contains(t, compact(u.glmflow(0, "run", "s.ts").Result), `["openaiyes\n",`)
}
