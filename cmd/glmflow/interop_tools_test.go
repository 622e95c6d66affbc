//go:build interop && unix

package main

import (
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func TestInteropAnAgentUsesTheReferenceServer(t *testing.T) {
	server := interop("node_modules/@modelcontextprotocol/server-everything/dist/index.js")
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			call := func(tool string, arguments object) modeltest.Reply {
				return modeltest.Call("mcp__everything__"+tool, arguments)
			}
			m := modeltest.Script(t, call("get-sum", object{"a": 2, "b": 40}), call("get-sum", object{"a": "x"}), call("get-tiny-image", object{}),
				call("trigger-long-running-operation", object{"duration": 4, "steps": 20}), modeltest.Reply{Text: "done"})
			u := newUser(t, m.URL, "")
			settings := fmt.Sprintf("command = 'node'\nargs = [%q, 'stdio']", server)
			if transport == "http" {
				settings = fmt.Sprintf("url = %q", u.serveEverything(server))
			}
			u.settings("[providers.custom]\nimages = true\n[mcp_servers.everything]\ntimeout = '3s'\n" + settings)
			u.write("s.ts", `return agent("a", {tools: ["mcp__everything"]}).ask("Use the tools.")`)
			u.glmflow(0, "run", "s.ts")
			requests := m.Requests()
			contains(t, requests[1].Last().Content, "42")
			contains(t, requests[2].Last().Content, "Error:")
			contains(t, string(requests[3].Body), "data:image/png;base64,")
			contains(t, requests[4].Last().Content, "completed")
			for _, tool := range requests[0].Tools {
				if !strings.HasPrefix(tool.Name, "mcp__everything__") || !json.Valid(tool.Parameters) {
					t.Errorf("the role has the tool %+v", tool)
				}
			}
		})
	}
}

// serveEverything starts the server on a free port. It cannot be told an address, so its listen is wrapped to keep it on loopback.
func (u *user) serveEverything(server string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		u.t.Fatal(err)
	}
	address := listener.Addr().(*net.TCPAddr)
	_ = listener.Close()
	u.write("loopback.cjs", `const {Server} = require("net"), listen = Server.prototype.listen;
		Server.prototype.listen = function (port, then) { return listen.call(this, port, "127.0.0.1", () => { then(); require("fs").writeFileSync("ready", ""); }); };`)
	cmd := u.command("node", "--require", "./loopback.cjs", server, "streamableHttp")
	cmd.Env = append(cmd.Env, fmt.Sprint("PORT=", address.Port))
	if err := cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { _ = cmd.Wait() })
	u.sh("until test -e ready; do sleep 0.05; done")
	return "http://" + address.String() + "/mcp"
}
