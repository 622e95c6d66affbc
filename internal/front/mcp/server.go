package mcp

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/process/self"
)

// maxMessageBytes leaves room for the largest script and arguments, with their escapes.
const maxMessageBytes = 8 << 20

// instructions is what a client is told when it connects.
const instructions = "glmflow runs workflows: TypeScript scripts that direct many agents and commands, with every " +
	"step journaled. Use one for work that fans out over many files or needs independent checks. Read " +
	"GetWorkflowGuide before you write your first script, start it with CreateWorkflow, and follow it with " +
	"GetWorkflowRun. For one objective that a command can prove met, use CreateGoal. " +
	"Runs and goals go on after you disconnect. Keep wait_seconds below your client's timeout."

// Options set up a Server.
type Options struct {
	// Environ is the whole environment of the server and its runs.
	Environ []string
	// Folders are where calls may work, besides the client's roots. Their links are resolved, and
	// the first is the default.
	Folders []string
	// Chosen says that the user named the first folder, and did not just start the server in it.
	Chosen bool
	// Binary is the one that is running. The zero value is never found to be replaced.
	Binary self.Binary
	// Log gets what the user should know. It is called from many goroutines.
	Log func(line string)
}

// A Server answers one client on standard streams, or many over HTTP.
type Server struct {
	// opts never change.
	opts Options
	// mcp is the library's server, which speaks the protocol.
	mcp *server.MCPServer

	// overStdio says that there is one client, which can be asked for its roots.
	overStdio bool
	// inputClosed says that this client has sent all that it will, and waits for its answers.
	inputClosed atomic.Bool

	// serving ends when the server is told to shut down, which cancels every call.
	serving context.Context
	// shutDown ends serving.
	shutDown context.CancelFunc
	// waiting ends when calls should stop waiting for their runs, and reply with what they have.
	waiting context.Context
	// endWaits ends waiting.
	endWaits context.CancelFunc

	// rootsMu guards roots, and is held while the client is asked for them.
	rootsMu sync.Mutex
	// roots are the folders that the client has opened. It is nil until the client has been asked.
	roots []string
}

// New returns a Server that is not serving yet.
func New(opts Options) *Server {
	s := &Server{opts: opts}
	s.serving, s.shutDown = context.WithCancel(context.Background())
	s.waiting, s.endWaits = context.WithCancel(s.serving)
	s.mcp = server.NewMCPServer("glmflow", app.Version(),
		server.WithInstructions(instructions),
		server.WithRecovery(),
		server.WithLogging(),
		server.WithToolCapabilities(false),
		server.WithResourceCapabilities(false, false),
		server.WithPromptCapabilities(false),
	)
	for _, t := range allTools() {
		s.mcp.AddTool(t.describe(), s.handler(t))
	}
	s.mcp.AddNotificationHandler("notifications/roots/list_changed", func(context.Context, mcp.JSONRPCNotification) {
		// This runs on the goroutine that reads the input. A call may hold rootsMu while it waits
		// for that goroutine to read the client's list, so taking the lock here could block both.
		go s.forgetRoots()
	})
	s.addResources()
	s.addPrompt()
	return s
}

// connectionKey finds the context of a call's own HTTP request.
type connectionKey struct{}

// callContext returns a context that ends when the server does, or the caller has given up.
//
// The context that the library passes to a handler ends too often. On stdio it ends when the input
// closes, though a client that pipes in its calls still wants the answers. Over stateless HTTP it
// ends when any client cancels a request of the same number.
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

// handler decodes the arguments of each call of a tool, has the tool handle them, and turns its
// reply or its error into a result.
func (s *Server) handler(t tool) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		raw := request.Params.RawArguments
		if raw == nil {
			raw, _ = json.Marshal(request.Params.Arguments) // They came from JSON.
		}
		in, err := t.decode(raw)
		if err != nil {
			return result(refusalOf(err), s.notice()), nil
		}
		ctx, cancel := s.callContext(ctx)
		defer cancel()
		c := &call{server: s, notifier: newNotifier(s.mcp, request)}
		defer c.close()
		reply, err := in.handle(ctx, c)
		if err != nil {
			return result(refusalOf(err), s.notice()), nil
		}
		return result(reply, s.notice()), nil
	}
}

// notice returns what every reply should say of the server itself, or "". Over HTTP there is nothing to say,
// since that server starts its new binary itself.
func (s *Server) notice() string {
	if !s.overStdio || s.opts.Binary.Replacement() == nil {
		return ""
	}
	return "The glmflow binary was replaced, and this server still runs the old one, " + app.Version() +
		". Ask your user to restart or reconnect the server. Runs and goals go on meanwhile."
}
