package llm

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/toolschema"
)

// A Tool is offered to the model. Parameters is the JSON Schema of its arguments.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	// Optional says that the ask can go on without the tool, if the provider takes it in no form.
	Optional bool `json:"-"`
}

// A toolForm is how a tool is offered. Each refusal of a tool moves it to the next.
type toolForm int

const (
	formPortable toolForm = iota
	// formSimple has a schema that any server takes, and the true one in the description.
	formSimple
	formLeftOut
)

// toolKey tells apart tools of one name, as submit_result has a schema for each type.
func toolKey(tool Tool) string { return tool.Name + " " + string(tool.Parameters) }

// offeredTools returns the request's tools in the forms that its model's server takes.
func offeredTools(req Request) []Tool {
	var offered []Tool
	for _, tool := range req.Tools {
		switch req.Model.habits.tools[toolKey(tool)] {
		case formLeftOut:
			continue
		case formSimple:
			simple := toolschema.Simple(tool.Parameters)
			if string(simple) != string(tool.Parameters) {
				tool.Description += "\nThe arguments must fit this JSON Schema: " + string(tool.Parameters)
				tool.Parameters = simple
			}
		default:
			tool.Parameters = req.Model.provider.portable(tool.Parameters)
		}
		offered = append(offered, tool)
	}
	return offered
}

// portable remembers its results, because every request of a role offers the same tools.
func (p *provider) portable(schema json.RawMessage) json.RawMessage {
	known, ok := p.schemas.Load(string(schema))
	if !ok {
		known, _ = p.schemas.LoadOrStore(string(schema), toolschema.Portable(schema))
	}
	return known.(json.RawMessage)
}

// mayBlameTools reports whether a refusal speaks of tools. One that gives no cause at all counts too,
// if the conversation is just starting and has tools that glmflow did not write.
func (o outgoing) mayBlameTools(f *fault) bool {
	switch {
	case f.mentions("not support tools", "support tool use", "tool choice"):
		return false
	case f.class == classPassing:
		return f.mentions("schema", "grammar", "unable to generate parser")
	case f.class != classInvalid:
		return false
	}
	hasBegun := slices.ContainsFunc(o.request.Turns, func(turn facade.Turn) bool { return turn.Speaker == facade.SpeakerModel })
	return f.mentions("tools", "schema", "for function", "function_declarations", "function.parameters") ||
		!hasBegun && slices.ContainsFunc(o.request.Tools, func(tool Tool) bool { return tool.Optional })
}

// noteAccepted remembers that the model's server has taken the request's tools.
func (o outgoing) noteAccepted() {
	m := o.request.Model
	for _, tool := range o.request.Tools {
		m.provider.accepted.LoadOrStore(m.id+" "+toolKey(tool), true)
	}
}

// toolRemedy simplifies the tools that a refusal blames, or all if it names none. Once they are
// simple, it leaves out those that are optional. A tool that the server has taken before is not at fault.
func (o outgoing) toolRemedy(f *fault) remedy {
	if !o.mayBlameTools(f) {
		return remedy{}
	}
	forms := o.request.Model.habits.tools
	sent := slices.DeleteFunc(slices.Clone(o.request.Tools), func(tool Tool) bool { return forms[toolKey(tool)] == formLeftOut })
	m := o.request.Model
	blamed := slices.DeleteFunc(blamedTools(sent, f.message), func(tool Tool) bool {
		_, wasAccepted := m.provider.accepted.Load(m.id + " " + toolKey(tool))
		return wasAccepted
	})

	form, change := formSimple, "with a simpler schema for "
	changed := slices.DeleteFunc(slices.Clone(blamed), func(tool Tool) bool {
		return forms[toolKey(tool)] != formPortable || string(toolschema.Simple(tool.Parameters)) == string(tool.Parameters)
	})
	if len(changed) == 0 {
		form, change = formLeftOut, "without "
		changed = slices.DeleteFunc(blamed, func(tool Tool) bool { return !tool.Optional })
	}
	next := map[string]toolForm{}
	maps.Copy(next, forms)
	var names []string
	for _, tool := range changed {
		next[toolKey(tool)] = form
		names = append(names, tool.Name)
	}
	return remedy{fits: true, change: change + strings.Join(names, ", "), apply: func(h *habits, _ *extras) { h.tools = next }}
}

// blamedTools returns the tools that a refusal names, by their place in the request or by name, or else all.
func blamedTools(sent []Tool, refusal string) []Tool {
	var blamed []Tool
	// Gemini puts all functions in one tool, and counts them there.
	for _, pattern := range []string{`function_?[dD]eclarations\[(\d+)`, `tools[\[./](\d+)`} {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(refusal, -1) {
			if at, err := strconv.Atoi(match[1]); err == nil && at < len(sent) {
				blamed = append(blamed, sent[at])
			}
		}
		if blamed != nil {
			return slices.CompactFunc(blamed, func(a, b Tool) bool { return a.Name == b.Name })
		}
	}
	words := regexp.MustCompile(`[\w-]+`).FindAllString(refusal, -1)
	for _, tool := range sent {
		if slices.Contains(words, tool.Name) {
			blamed = append(blamed, tool)
		}
	}
	if blamed == nil {
		return sent
	}
	return blamed
}
