// Package mcp serves workflows to models over the Model Context Protocol: a thin front on
// package app.
//
// The server holds no state about runs. Each call reads the settings and the journal afresh, and
// each run has a process of its own, so killing the server or its client loses nothing.
package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/guide"
)

// maxMessageBytes leaves room for the largest script and arguments, with their escapes.
const maxMessageBytes = 8 << 20

const instructions = "glmflow runs workflows: TypeScript scripts that direct many agents and commands, with every step journaled. " +
	"Use one for work that fans out over many files or needs independent checks. Read GetWorkflowGuide before you write your " +
	"first script, start it with CreateWorkflow, and follow it with GetWorkflowRun. For one objective that a command can prove met, use CreateGoal. " +
	"Runs and goals go on after you disconnect."

// Options set up a Server.
type Options struct {
	// Environ is the whole environment of the server and its runs.
	Environ []string
	// Folders are where calls may work, besides the client's roots. Their links are resolved, and
	// the first is the default.
	Folders []string
	// Chosen says that the user named the first folder, and did not just start the server in it.
	Chosen bool
	// Log gets what the user should know. It is called from many goroutines.
	Log func(line string)
}

// A Server answers one client on standard streams, or many over HTTP.
type Server struct {
	opts Options
	mcp  *server.MCPServer

	// overStdio says that there is one client, which can be asked for its roots.
	overStdio bool
	// inputClosed says that this client has sent all that it will, and waits for its answers.
	inputClosed atomic.Bool
	// serving ends when the server is told to, and waiting when calls should wait no longer.
	serving, waiting   context.Context
	shutDown, endWaits context.CancelFunc

	rootsMu sync.Mutex
	// roots is nil until the client has been asked.
	roots []string
}

// New returns a Server that is not serving yet.
func New(opts Options) *Server {
	s := &Server{opts: opts}
	s.serving, s.shutDown = context.WithCancel(context.Background())
	s.waiting, s.endWaits = context.WithCancel(s.serving)
	s.mcp = server.NewMCPServer("glmflow", app.Version(), server.WithInstructions(instructions), server.WithRecovery(), server.WithLogging(),
		server.WithToolCapabilities(false), server.WithResourceCapabilities(false, false), server.WithPromptCapabilities(false))
	for _, t := range slices.Concat(runTools(), resumeTools(), authoringTools(), goalTools()) {
		s.mcp.AddTool(t.describe(), s.handler(t))
	}
	s.mcp.AddNotificationHandler("notifications/roots/list_changed", func(context.Context, mcp.JSONRPCNotification) {
		// The reader of the input calls this, and a call that waits for it may hold the lock.
		go s.forgetRoots()
	})

	resource := func(uri, name, description, mimeType string, text func() string) {
		s.mcp.AddResource(mcp.NewResource(uri, name, mcp.WithResourceDescription(description), mcp.WithMIMEType(mimeType)),
			func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
				return []mcp.ResourceContents{mcp.TextResourceContents{URI: uri, MIMEType: mimeType, Text: text()}}, nil
			})
	}
	resource("glmflow://guide", "guide", "How to write and run a workflow, with the declarations", "text/markdown", guide.Text)
	resource("glmflow://facade.d.ts", "facade.d.ts", "The declarations of all that a script can see", "text/plain", facade.Declarations)

	s.mcp.AddPrompt(mcp.NewPrompt("workflow", mcp.WithPromptDescription("Do a task with a workflow of many agents"),
		mcp.WithArgument("task", mcp.ArgumentDescription("What the workflow should do"))),
		func(_ context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			text := guide.Text() + "\n\nWrite a workflow for my task, and run it with CreateWorkflow.\n\n" + request.Params.Arguments["task"]
			return mcp.NewGetPromptResult("", []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text))}), nil
		})
	return s
}

// connectionKey finds the context of a call's own HTTP request.
type connectionKey struct{}

// callContext returns a context that ends when the server does, or the caller has given up.
//
// The library's own ends too often. On stdio it ends when the input closes, though a client that
// pipes in its calls still wants the answers. Over stateless HTTP it ends when any client cancels
// a request of the same number.
func (s *Server) callContext(library context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(library))
	caller := library
	if connection, ok := library.Value(connectionKey{}).(context.Context); ok {
		caller = connection
	}
	forgetServer := context.AfterFunc(s.serving, cancel)
	forgetCaller := context.AfterFunc(caller, func() {
		if !s.inputClosed.Load() {
			cancel()
		}
	})
	return ctx, func() {
		forgetServer()
		forgetCaller()
		cancel()
	}
}

// handler checks a tool's input, opens its workspace, and turns what it returns into a result.
func (s *Server) handler(t tool) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, cancel := s.callContext(ctx)
		defer cancel()
		c := &call{server: s, request: request}
		c.notifier = &notifier{call: c, sentAt: time.Now()}
		defer c.close()
		raw := request.Params.RawArguments
		if raw == nil {
			raw, _ = json.Marshal(request.Params.Arguments) // They came from JSON.
		}
		var reply any
		err := t.parse(raw, &c.in)
		if err == nil {
			reply, err = t.run(ctx, c)
		}
		if err != nil {
			reply = refusalOf(err)
		}
		return result(reply), nil
	}
}
