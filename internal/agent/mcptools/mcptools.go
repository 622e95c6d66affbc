package mcptools

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent"
	"github.com/glmflow/glmflow/internal/agent/toolname"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/workspace"
)

const (
	// Providers take 128 tools, the built-in ones among them.
	maxTools            = 110
	maxNameBytes        = 64
	maxDescriptionBytes = 2000
)

// A Box holds the servers of one workspace. It is safe for concurrent use.
type Box struct {
	settings  config.Settings
	workspace *workspace.Workspace
	redact    func(string) string
	servers   []*server
	zai       []zaiTool
}

// A caller is the agent that tools are made for.
type caller struct {
	run string
	// reach is where its files are.
	reach *workspace.Workspace
	// readsFiles says that it has read_file, for an output that is too long.
	readsFiles bool
	// namesTools says that its persona names the servers that it gets, and so cannot go without them.
	namesTools bool
}

// New makes a Box. It does no I/O.
func New(settings config.Settings, ws *workspace.Workspace, redact func(string) string) *Box {
	var pairs []string
	for _, value := range settings.PassedToServers() {
		pairs = append(pairs, value, "[redacted]")
	}
	passed := strings.NewReplacer(pairs...)
	b := &Box{settings: settings, workspace: ws}
	b.redact = func(text string) string { return passed.Replace(settings.RedactLogins(redact(text))) }
	for _, spec := range settings.ToolServers {
		s := b.newServer(spec)
		if spec.TakesLogin() {
			s.login = &login{settings: settings, server: spec}
		}
		if token := settings.Getenv(spec.TokenEnv); token != "" {
			s.Headers["Authorization"] = "Bearer " + token
		} else if spec.TokenEnv != "" {
			s.problem = fmt.Errorf("%s is not set; export it", spec.TokenEnv)
		}
		b.servers = append(b.servers, s)
	}
	b.zai = b.zaiTools()
	return b
}

func (b *Box) newServer(spec config.ToolServer) *server {
	s := &server{ToolServer: spec, workspace: b.workspace, environ: b.settings.Named(spec.Program), turn: make(chan struct{}, 1)}
	if b.settings.NoProject || spec.Outside {
		s.outside = b.ownFolder()
	}
	s.outside = cmp.Or(spec.Folder, s.outside)
	s.Headers = map[string]string{}
	maps.Copy(s.Headers, spec.Headers)
	return s
}

// ownFolder is where a server starts that must not pick up a checkout's modules or settings, as python -m and npx would.
func (b *Box) ownFolder() string { return filepath.Join(b.settings.StateDir, "servers") }

// Close ends the connections. A later use makes new ones.
func (b *Box) Close() {
	var closing sync.WaitGroup
	for _, s := range b.servers {
		closing.Go(s.close)
	}
	for _, tool := range b.zai {
		closing.Go(tool.server.close)
	}
	closing.Wait()
}

// Tools returns the tools for a persona that allows these, in an order that never changes. A server
// that is not available is left out with a warning. If the persona names it, the error is a *facade.Stop.
func (b *Box) Tools(ctx context.Context, run string, allowed []string) ([]agent.External, []string, error) {
	return b.ToolsWithin(ctx, b.workspace, run, allowed)
}

// ToolsWithin is Tools for an agent that reads its files in reach, which may be a checkout of its own.
func (b *Box) ToolsWithin(
	ctx context.Context, reach *workspace.Workspace, run string, allowed []string,
) (tools []agent.External, warnings []string, err error) {
	to := caller{run: run, reach: reach, readsFiles: toolname.Allows(allowed, "read_file"), namesTools: allowed != nil}
	for _, tool := range b.zai {
		tools = append(tools, b.external(to, tool))
	}
	missing := slices.DeleteFunc(slices.Clone(allowed), func(name string) bool { return !strings.HasPrefix(name, toolname.ServerPrefix) })
	for _, s := range b.servers {
		prefix := toolname.ServerPrefix + s.Name + "__"
		if allowed != nil && !slices.ContainsFunc(allowed, func(name string) bool { return strings.HasPrefix(name+"__", prefix) }) {
			continue
		}
		var offered []listed
		err := s.checkLogin(ctx)
		if err == nil {
			offered, err = s.tools(ctx)
		}
		switch problem := b.redact(fmt.Sprintf("the MCP server %s is not available: %v", s.Name, err)); {
		case ctx.Err() != nil:
			return nil, nil, ctx.Err()
		case err != nil && allowed != nil:
			return nil, nil, stopFor(problem)
		case err != nil && !s.warned.Swap(true):
			warnings = append(warnings, "agents go without its tools, because "+problem)
		}
		for _, tool := range b.serverTools(to, s, offered) {
			if toolname.Allows(allowed, tool.Name) {
				tools = append(tools, tool)
				missing = slices.DeleteFunc(missing, func(name string) bool { return toolname.Allows([]string{name}, tool.Name) })
			}
		}
	}
	if len(missing) > 0 {
		const absent = "the role goes without %s, which no server in the settings has"
		warnings = append(warnings, fmt.Sprintf(absent, strings.Join(missing, ", ")))
	}
	if len(tools) > maxTools {
		const tooMany = "the role gets %d of the servers' %d tools; " +
			"choose them with tools in the settings or the persona"
		warnings = append(warnings, fmt.Sprintf(tooMany, maxTools, len(tools)))
	}
	return tools[:min(len(tools), maxTools)], warnings, nil
}

// Missed returns the names of the servers that an agent has had to go without.
func (b *Box) Missed() (names []string) {
	for _, s := range b.servers {
		if s.warned.Load() {
			names = append(names, s.Name)
		}
	}
	return names
}

// stopFor stops the run of a role that needs a server which has a problem.
func stopFor(problem string) *facade.Stop {
	const next = "\nA role needs it. Look into it with glmflow doctor, and resume."
	return &facade.Stop{Reason: facade.StopMachine, Message: problem + next}
}

// faultFor returns the error of a call as an agent.External gives it.
func (b *Box) faultFor(to caller, err error) error {
	message := b.redact(err.Error())
	denied, isDenied := errors.AsType[denial](err)
	_, isLost := errors.AsType[unavailable](err)
	switch {
	case isLost && to.namesTools:
		return stopFor(message)
	case isLost, isDenied && denied.kind == lacksScope:
		return agent.Alarm{Message: message}
	}
	return errors.New(message)
}

func (b *Box) serverTools(to caller, s *server, offered []listed) (tools []agent.External) {
	for _, tool := range offered {
		if s.Tools != nil && !slices.Contains(s.Tools, tool.Name) {
			continue
		}
		description := textfile.Clip(b.redact(cmp.Or(tool.Description, tool.Name)), maxDescriptionBytes)
		tools = append(tools, agent.External{
			Tool:     llm.Tool{Name: nameFor(s.Name, tool.Name), Description: description, Parameters: schemaOf(tool)},
			ReadOnly: tool.Annotations.ReadOnlyHint,
			Call: func(ctx context.Context, arguments json.RawMessage) (string, []facade.Image, error) {
				answer, err := s.call(ctx, tool.Name, arguments)
				if err != nil {
					return "", nil, b.faultFor(to, err)
				}
				return b.present(to, answer)
			},
		})
	}
	slices.SortStableFunc(tools, func(a, b agent.External) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(tools, func(a, b agent.External) bool { return a.Name == b.Name })
}

// nameFor gives a name that providers take. One that had to be changed ends with a hash, so that it stays apart.
func nameFor(server, tool string) string {
	whole := toolname.ServerPrefix + server + "__" + tool
	name := strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, whole)
	if name == whole && len(name) <= maxNameBytes {
		return name
	}
	return fmt.Sprintf("%.*s_%.3x", maxNameBytes-7, name, sha256.Sum256([]byte(whole)))
}

// schemaOf gives a tool's schema the type and the properties that providers demand.
func schemaOf(tool listed) json.RawMessage {
	var schema map[string]json.RawMessage
	if json.Unmarshal(tool.InputSchema, &schema) != nil || schema == nil {
		schema = map[string]json.RawMessage{}
	}
	delete(schema, "$schema")
	if schema["type"] = json.RawMessage(`"object"`); schema["properties"] == nil {
		schema["properties"] = json.RawMessage("{}")
	}
	data, _ := json.Marshal(schema) // It came from JSON.
	return data
}

// A Status is how one server stands.
type Status struct {
	// Name is that of a server in the settings, or of one of Z.ai's tools.
	Name string
	// Tools counts those that agents get. Problem is empty if it works.
	Tools   int
	Problem string
	IsZAI   bool
}

// Probe connects to every server, and calls no tool.
func (b *Box) Probe(ctx context.Context) []Status {
	statuses := make([]Status, len(b.servers)+len(b.zai))
	var probing sync.WaitGroup
	set := func(i int, status Status, err error) {
		if statuses[i] = status; err != nil {
			statuses[i].Problem = b.redact(err.Error())
		}
	}
	for i, s := range b.servers {
		probing.Go(func() {
			offered, err := s.tools(ctx)
			for _, name := range s.Tools {
				if err == nil && !slices.ContainsFunc(offered, func(tool listed) bool { return tool.Name == name }) {
					err = fmt.Errorf("it has no tool %s", name)
				}
			}
			set(i, Status{Name: s.Name, Tools: len(b.serverTools(caller{}, s, offered))}, err)
		})
	}
	for i, tool := range b.zai {
		probing.Go(func() {
			_, err := tool.find(ctx, tool.probe)
			set(len(b.servers)+i, Status{Name: tool.Name, Tools: 1, IsZAI: true}, err)
		})
	}
	probing.Wait()
	return statuses
}
