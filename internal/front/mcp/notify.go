package mcp

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
)

// How often a waiting client hears from the server.
const (
	quickestProgress = 500 * time.Millisecond
	slowestProgress  = 5 * time.Second
	// keepAlive is for a client that asked for no progress, yet gives up on a silent connection.
	keepAlive = 25 * time.Second
)

// A notifier tells a client how its call stands. Use it from one goroutine at a time.
type notifier struct {
	call   *call
	sent   int
	sentAt time.Time
	last   string
}

// say sends message if it is time for one.
func (n *notifier) say(ctx context.Context, message string) {
	since := time.Since(n.sentAt)
	method, params := "notifications/message", map[string]any{"level": "info", "data": message}
	if meta := n.call.request.Params.Meta; meta != nil && meta.ProgressToken != nil {
		if since < quickestProgress || since < slowestProgress && message == n.last {
			return
		}
		method, params = "notifications/progress", map[string]any{"progressToken": meta.ProgressToken, "progress": n.sent + 1, "message": message}
	} else if since < keepAlive {
		return
	}
	n.sent, n.sentAt, n.last = n.sent+1, time.Now(), message
	_ = n.call.server.mcp.SendNotificationToClient(ctx, method, params) // Only the reply must arrive.
}

func progressOf(report *app.Report) string {
	return view.Line(fmt.Sprintf("%s: %d nodes done, %d failed. %s", report.RunID, report.Nodes.Executed+report.Nodes.Replayed,
		report.Nodes.Failed, report.State.Phase), lineChars)
}

// keepAlive says that the call is still at work, until the function that it returns is called.
func (c *call) keepAlive(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
				c.notifier.say(ctx, "still running")
			}
		}
	})
	return func() {
		cancel()
		ticking.Wait()
	}
}
