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
)

// visionPackage has its version fixed, because it is given the key.
const visionPackage = "@z_ai/mcp-server@0.1.5"

// A zaiTool stands for one of Z.ai's servers, with a short schema of its own. So the server is not
// needed before the first call.
type zaiTool struct {
	llm.Tool
	server *server
	// translate returns the server's tool and its arguments. probe is one of those tools.
	translate func(in map[string]string) (tool string, arguments map[string]string, err error)
	probe     string
}

func (b *Box) zaiTools() (tools []zaiTool) {
	at := slices.IndexFunc(b.settings.Providers, func(p config.Provider) bool { return p.Name == config.ZAI })
	provider, on := b.settings.Providers[at], b.settings.ZAITools
	address, _ := url.Parse(provider.BaseURL) // The settings have checked it.
	add := func(wanted bool, spec config.ToolServer, tool zaiTool) {
		if !wanted {
			return
		}
		if spec.Command == "" {
			spec.URL = fmt.Sprintf("%s://%s/api/mcp/%s/mcp", address.Scheme, address.Host, spec.Name)
			spec.Headers = map[string]string{"Authorization": "Bearer " + provider.Key}
		}
		if tool.server = b.newServer(spec); provider.Problem != "" {
			tool.server.problem = errors.New(provider.Problem)
		}
		tool.server.outside = b.ownFolder()
		tools = append(tools, tool)
	}
	location, mode := "us", "ZAI"
	if provider.Region == config.RegionChina {
		location, mode = "cn", "ZHIPU"
	}

	add(on.Search, config.ToolServer{Name: "web_search_prime"}, zaiTool{
		Tool:  describe("web_search", "Search the web, and get titles, addresses and summaries.", 1, "query", "What to search for.", "domain", "Search only this site."),
		probe: "web_search_prime",
		translate: func(in map[string]string) (string, map[string]string, error) {
			return "web_search_prime", map[string]string{"search_query": in["query"], "search_domain_filter": in["domain"], "location": location}, nil
		},
	})
	add(on.Reader, config.ToolServer{Name: "web_reader"}, zaiTool{
		Tool:  describe("web_read", "Get the text of a public web page.", 1, "url", "Its address."),
		probe: "webReader",
		translate: func(in map[string]string) (string, map[string]string, error) {
			return "webReader", map[string]string{"url": in["url"]}, nil
		},
	})
	add(on.Repository, config.ToolServer{Name: "zread"}, zaiTool{
		Tool: describe("repo_read", "Look into a public GitHub repository: search its docs with query, read one file, or else list a folder.", 1,
			"repo", "As owner/name.", "query", "A question about it.", "file", "The path of a file to read.", "folder", "The folder to list. The default is the root."),
		probe: "read_file", translate: translateRepository,
	})
	vision := config.Program{Command: "npx", Args: []string{"-y", visionPackage}, Env: map[string]string{"Z_AI_API_KEY": provider.Key, "Z_AI_MODE": mode}}
	add(on.Vision, config.ToolServer{Name: "vision", Program: vision}, zaiTool{
		Tool:  describe("vision", "Have a vision model answer a question about an image.", 2, "image", "A file in the workspace, or a web address.", "prompt", "What to find out."),
		probe: "analyze_image", translate: b.translateVision,
	})
	return tools
}

// describe makes a tool from pairs of a name and a description. The first of them are required.
func describe(name, description string, required int, params ...string) llm.Tool {
	properties, names := map[string]any{}, []string{}
	for pair := range slices.Chunk(params, 2) {
		properties[pair[0]], names = map[string]string{"type": "string", "description": pair[1]}, append(names, pair[0])
	}
	schema, _ := json.Marshal(map[string]any{"type": "object", "properties": properties, "required": names[:required]}) // It is plain data.
	return llm.Tool{Name: name, Description: description, Parameters: schema}
}

func translateRepository(in map[string]string) (string, map[string]string, error) {
	switch {
	case in["query"] != "" && in["file"] != "":
		return "", nil, errors.New("give query or file, not both")
	case in["query"] != "":
		return "search_doc", map[string]string{"repo_name": in["repo"], "query": in["query"]}, nil
	case in["file"] != "":
		return "read_file", map[string]string{"repo_name": in["repo"], "file_path": in["file"]}, nil
	}
	return "get_repo_structure", map[string]string{"repo_name": in["repo"], "dir_path": in["folder"]}, nil
}

func (b *Box) translateVision(in map[string]string) (_ string, _ map[string]string, err error) {
	source := in["image"]
	if !strings.HasPrefix(source, "https://") && !strings.HasPrefix(source, "http://") {
		source, err = b.workspace.Resolve(source)
	}
	return "analyze_image", map[string]string{"image_source": source, "prompt": in["prompt"]}, err
}

// find returns a tool's name as the server spells it today. Z.ai has moved between webSearchPrime and web_search_prime.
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

func (b *Box) external(run string, t zaiTool) agent.External {
	var schema struct{ Required []string }
	_ = json.Unmarshal(t.Parameters, &schema) // describe has made it.
	call := func(ctx context.Context, raw json.RawMessage) (string, []facade.Image, error) {
		var in map[string]string
		if json.Unmarshal(raw, &in) != nil || slices.ContainsFunc(schema.Required, func(name string) bool { return in[name] == "" }) {
			return "", nil, fmt.Errorf("%s was not run: its arguments are strings, and it needs %s", t.Name, strings.Join(schema.Required, " and "))
		}
		name, arguments, err := t.translate(in)
		if err == nil {
			name, err = t.find(ctx, name)
		}
		if err != nil {
			return "", nil, err
		}
		maps.DeleteFunc(arguments, func(_, value string) bool { return value == "" })
		answer, err := t.server.call(ctx, name, arguments)
		if err != nil {
			return "", nil, err
		}
		return b.present(run, answer)
	}
	return agent.External{Tool: t.Tool, ReadOnly: true, WebSearch: t.Name == "web_search", Call: call}
}
