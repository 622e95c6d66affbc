package mcp

import (
	"context"

	"github.com/glmflow/glmflow/internal/app/guide"
	"github.com/glmflow/glmflow/internal/llm"
)

// The tools here give what a model looks up before it writes a script.

type guideInput struct {
	// Topic is empty for the start of the guide.
	Topic guideTopic `json:"topic,omitempty" jsonschema:"Leave it out at first"`
}

// guideTopic is the name of a guide.Topic.
type guideTopic string

func (guideTopic) choices() (names []string) {
	for _, topic := range guide.Topics() {
		names = append(names, topic.Name)
	}
	return names
}

func (guideInput) about() about {
	return about{
		name: "GetWorkflowGuide", title: "Read the guide", readOnly: true, idempotent: true,
		description: "Get the guide to writing workflows, with the declarations of all that a script can use. " +
			"Read it once, before your first CreateWorkflow.",
	}
}

func (in guideInput) handle(context.Context, *call) (any, error) {
	for _, topic := range guide.Topics() {
		if topic.Name == string(in.Topic) {
			return topic.Text, nil
		}
	}
	return guide.Start(), nil
}

type listModelsInput struct {
	cwdParam
}

func (listModelsInput) about() about {
	return about{
		name: "ListModels", title: "List models", readOnly: true, idempotent: true,
		description: "List the models that a script or subagent_model can name, and the current default. Add $level " +
			"to an id to set its effort.",
	}
}

func (in listModelsInput) handle(ctx context.Context, c *call) (any, error) {
	a, err := c.open(ctx, in.Cwd)
	if err != nil {
		return nil, err
	}
	current, models, err := a.Models()
	reply := modelList{Current: current, Models: models}
	if err != nil {
		reply.Response = "Scripts that ask cannot run until the user mends this, in the server's environment or " +
			"settings: " + err.Error()
	}
	return reply, nil
}

// A modelList is the reply of ListModels.
type modelList struct {
	// Current is the default model. Empty means that there is none.
	Current string `json:"current,omitempty"`
	// Models are those that the settings make usable.
	Models []llm.Listing `json:"models"`
	// Response says why there is no default, and is empty if there is one.
	Response string `json:"response,omitempty"`
}
