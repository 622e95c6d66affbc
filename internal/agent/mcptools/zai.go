package mcptools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/plainjson"
)

// visionPackage has its version fixed, because it is given the key.
const visionPackage = "@z_ai/mcp-server@0.1.5"

// A zaiTool stands for one of Z.ai's servers, with a short schema of its own. So the server is not
// needed before the first call.
type zaiTool struct {
	// Tool is what the model is sent: the name, the description and the schema.
	llm.Tool
	// server is the one that serves the calls.
	server *server
	// translate checks the arguments of a call, and returns what to ask of the server.
	translate func(arguments json.RawMessage) (zaiCall, error)
	// probe names one of the server's tools, whose presence shows that the server works.
	probe string
}

// A zaiCall is a call as one of Z.ai's servers takes it.
type zaiCall struct {
	// tool is the name of the server's tool.
	tool string
	// arguments has the server's names. One that is empty is not sent.
	arguments map[string]string
}

// newZAITool makes a tool whose arguments are the fields of the struct In, which are all strings.
func newZAITool[In any](name, description, probe string, translate func(In) (zaiCall, error)) zaiTool {
	schema := agent.SchemaOf[In]()
	return zaiTool{
		Tool:  llm.Tool{Name: name, Description: description, Parameters: json.RawMessage(plainjson.Text(schema))},
		probe: probe,
		translate: func(arguments json.RawMessage) (zaiCall, error) {
			var given map[string]string
			err := json.Unmarshal(arguments, &given)
			if err != nil || slices.ContainsFunc(schema.Required, func(name string) bool { return given[name] == "" }) {
				return zaiCall{}, fmt.Errorf("%s was not run: its arguments are strings, and it needs %s",
					name, strings.Join(schema.Required, " and "))
			}
			// Decoding into a struct would take "URL" for "url", and so run what a hook has not looked at.
			maps.DeleteFunc(given, func(name, _ string) bool { return schema.Properties[name] == nil })
			var in In
			if err := json.Unmarshal([]byte(plainjson.Text(given)), &in); err != nil {
				return zaiCall{}, err
			}
			return translate(in)
		},
	}
}

// zaiTools returns those of Z.ai's tools that the settings turn on.
func (b *Box) zaiTools() (tools []zaiTool) {
	at := slices.IndexFunc(b.settings.Providers, func(p config.Provider) bool { return p.Name == config.ZAI })
	provider := b.settings.Providers[at]
	on := b.settings.ZAITools
	address, _ := url.Parse(provider.BaseURL) // The settings have checked it.
	add := func(wanted bool, spec config.ToolServer, tool zaiTool) {
		if !wanted {
			return
		}
		if spec.Command == "" {
			spec.URL = fmt.Sprintf("%s://%s/api/mcp/%s/mcp", address.Scheme, address.Host, spec.Name)
			spec.Headers = map[string]string{"Authorization": "Bearer " + provider.Key}
		}
		tool.server = b.newServer(spec)
		if provider.Problem != "" {
			tool.server.problem = errors.New(provider.Problem)
		}
		tool.server.outside = b.ownFolder()
		tools = append(tools, tool)
	}
	location := "us"
	mode := "ZAI"
	if provider.Region == config.RegionChina {
		location = "cn"
		mode = "ZHIPU"
	}

	add(on.Search, config.ToolServer{Name: "web_search_prime"}, searchTool(location))
	add(on.Reader, config.ToolServer{Name: "web_reader"}, readerTool())
	add(on.Repository, config.ToolServer{Name: "zread"}, repositoryTool())
	vision := config.Program{
		Command: "npx",
		Args:    []string{"-y", visionPackage},
		Env:     map[string]string{"Z_AI_API_KEY": provider.Key, "Z_AI_MODE": mode},
	}
	add(on.Vision, config.ToolServer{Name: "vision", Program: vision}, b.visionTool())
	return tools
}

// find returns a tool's name as the server spells it today. Z.ai has moved between
// webSearchPrime and web_search_prime.
func (t zaiTool) find(ctx context.Context, name string) (string, error) {
	offered, err := t.server.tools(ctx)
	if err != nil {
		return "", fmt.Errorf("the server %s of Z.ai is not available: %w", t.server.Name, err)
	}
	for _, tool := range offered {
		if strings.EqualFold(strings.ReplaceAll(tool.Name, "_", ""), strings.ReplaceAll(name, "_", "")) {
			return tool.Name, nil
		}
	}
	return "", fmt.Errorf("the server %s of Z.ai no longer has the tool %s", t.server.Name, name)
}

// external returns the tool as the agents of a run call it.
func (b *Box) external(run string, t zaiTool) agent.External {
	call := func(ctx context.Context, arguments json.RawMessage) (string, []facade.Image, error) {
		translated, err := t.translate(arguments)
		if err != nil {
			return "", nil, err
		}
		name, err := t.find(ctx, translated.tool)
		if err != nil {
			return "", nil, err
		}
		maps.DeleteFunc(translated.arguments, func(_, value string) bool { return value == "" })
		answer, err := t.server.call(ctx, name, translated.arguments)
		if err != nil {
			return "", nil, err
		}
		return b.present(run, answer)
	}
	return agent.External{Tool: t.Tool, ReadOnly: true, WebSearch: t.Name == searchName, Call: call}
}
