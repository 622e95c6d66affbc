package mcp

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/guide"
)

// addResources offers the guide and the declarations to clients that read resources.
func (s *Server) addResources() {
	add := func(uri, name, description, mimeType string, text func() string) {
		resource := mcp.NewResource(uri, name, mcp.WithResourceDescription(description), mcp.WithMIMEType(mimeType))
		s.mcp.AddResource(resource, func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
			return []mcp.ResourceContents{mcp.TextResourceContents{URI: uri, MIMEType: mimeType, Text: text()}}, nil
		})
	}
	add("glmflow://guide", "guide",
		"How to write and run a workflow, with the declarations", "text/markdown", guide.Start)
	for _, topic := range guide.Topics() {
		add("glmflow://guide/"+topic.Name, "guide/"+topic.Name,
			"The guide on "+topic.Name+": "+topic.About, "text/markdown", func() string { return topic.Text })
	}
	add("glmflow://facade.d.ts", "facade.d.ts",
		"The declarations of all that a script can see", "text/plain", facade.Declarations)
}

// addPrompt offers the guide together with the user's task, which clients show as a command.
func (s *Server) addPrompt() {
	prompt := mcp.NewPrompt("workflow",
		mcp.WithPromptDescription("Do a task with a workflow of many agents"),
		mcp.WithArgument("task", mcp.ArgumentDescription("What the workflow should do")),
	)
	s.mcp.AddPrompt(prompt, func(_ context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		text := guide.Start() + "\n\nWrite a workflow for my task, and run it with CreateWorkflow.\n\n" +
			request.Params.Arguments["task"]
		message := mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text))
		return mcp.NewGetPromptResult("", []mcp.PromptMessage{message}), nil
	})
}
