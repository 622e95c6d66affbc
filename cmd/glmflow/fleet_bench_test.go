//go:build unix && temporal

package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// BenchmarkWorkers compares four workers of four slots with one. Each agent writes a file and answers, and its work is merged.
func BenchmarkWorkers(b *testing.B) {
	const agents, thinking = 32, 15 * time.Second
	c := startCluster(b)
	m := modeltest.Start(b, func(ctx context.Context, request modeltest.Request) modeltest.Reply {
		select {
		case <-time.After(thinking):
		case <-ctx.Done():
		}
		if request.Last().Role == "tool" {
			return modeltest.Reply{Text: "done"}
		}
		return modeltest.Call("write_file", object{"path": request.Prompt(), "content": "work"})
	})
	environ := append(append(c.environ(), plainGit()...), "GLMFLOW_HOME="+c.home, "GLMFLOW_BASE_URL="+m.URL, "GLMFLOW_MODEL=glm-5.3")
	perMinute := func(workers int) float64 {
		queue := rand.Text()
		for range workers {
			c.startWorker(b, environ, "", "--queue", queue, "--concurrency", "4")
		}
		cmd := exec.Command("sh", "-ec", fmt.Sprintf("git init -q --bare store; git init -q work; cd work; glmflow run - --temporal %s --queue %s --store ../store --concurrency %d; test $(ls | wc -l) = %[3]d", c.address, queue, agents))
		cmd.Dir, cmd.Env, cmd.Stdin = b.TempDir(), environ, strings.NewReader(fmt.Sprintf(`await Promise.all(Array.from({length: %d}, async (_, i) => {
			const role = agent("a" + i, {isolation: "worktree"});
			await role.ask("file" + i);
			await role.merge();
		}))`, agents))
		began := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
		return agents / time.Since(began).Minutes()
	}
	for b.Loop() {
		one, four := perMinute(1), perMinute(4)
		b.ReportMetric(one, "asks/min-with-1")
		b.ReportMetric(four, "asks/min-with-4")
		b.ReportMetric(four/one, "times")
	}
}
