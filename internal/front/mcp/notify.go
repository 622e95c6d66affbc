package mcp

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
)

// How often a waiting client hears from the server.
const (
	// quickestProgress is the least time between two notifications of progress.
	quickestProgress = 500 * time.Millisecond
	// slowestProgress is when one is sent although nothing has changed.
	slowestProgress = 5 * time.Second
	// longestSilence is for a client that asked for no progress, yet gives up on a silent connection.
	longestSilence = 25 * time.Second
)

// A notifier tells a client how its call stands. Use it from one goroutine at a time.
type notifier struct {
	// server sends the notifications.
	server *server.MCPServer
	// token is what the client knows the call's progress by. Nil means that it asked for none.
	token mcp.ProgressToken
	// sent counts the notifications so far.
	sent int
	// sentAt is the time of the last one, or else of the start of the call.
	sentAt time.Time
	// last is the message of the last one.
	last string
}

func newNotifier(sender *server.MCPServer, request mcp.CallToolRequest) *notifier {
	n := &notifier{server: sender, sentAt: time.Now()}
	if meta := request.Params.Meta; meta != nil {
		n.token = meta.ProgressToken
	}
	return n
}

// say sends message if it is time for one: as progress if the client asked for that, and else as a log line.
func (n *notifier) say(ctx context.Context, message string) {
	if time.Since(n.sentAt) < n.pauseBefore(message) {
		return
	}
	n.sent++
	n.sentAt = time.Now()
	n.last = message
	method := "notifications/message"
	params := map[string]any{"level": "info", "data": message}
	if n.token != nil {
		method = "notifications/progress"
		params = map[string]any{"progressToken": n.token, "progress": n.sent, "message": message}
	}
	_ = n.server.SendNotificationToClient(ctx, method, params) // Only the reply must arrive.
}

// pauseBefore returns how long after the last notification this message may be sent.
func (n *notifier) pauseBefore(message string) time.Duration {
	switch {
	case n.token == nil:
		return longestSilence
	case message == n.last:
		return slowestProgress
	}
	return quickestProgress
}

func progressOf(report *app.Report) string {
	done := report.Nodes.Executed + report.Nodes.Replayed
	line := fmt.Sprintf("%s: %d nodes done, %d failed. %s", report.RunID, done, report.Nodes.Failed, report.State.Phase)
	return view.Line(line, lineChars)
}

// keepAlive says that the call is still at work, until the function that it returns is called.
func (n *notifier) keepAlive(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
				n.say(ctx, "still running")
			}
		}
	})
	return func() {
		cancel()
		ticking.Wait()
	}
}
