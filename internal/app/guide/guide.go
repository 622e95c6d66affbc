// Package guide teaches a model that has never seen glmflow to write workflows. Every form of the
// guide comes from the Markdown files here and the facade's declarations, so none can drift from the others.
package guide

import (
	"embed"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/facade"
)

//go:embed guide.md
var basics string

//go:embed topics
var topicFiles embed.FS

// SkillMark is a line that every version of Skill holds, which tells it from a skill that someone
// else wrote under the same name.
const SkillMark = "<!-- Written by glmflow init, which replaces this file. To keep your edits, delete this line. -->"

// The description stays within 250 characters, which is all that ZCode shows of it.
const frontMatter = "---\nname: glmflow\n" +
	"description: Write and run glmflow workflows, TypeScript scripts that direct many agents and commands. " +
	"Use when asked for a workflow, or when a task fans out over many files, needs independent review, " +
	"or loops until tests pass. Read before CreateWorkflow.\n---\n"

// A Topic is a part of the guide that a model reads when it needs it.
type Topic struct {
	// Name is what the model asks for.
	Name string
	// About says in a few words what it covers.
	About string
	// Text is Markdown.
	Text string
}

// Topics returns what Start leaves out.
func Topics() []Topic {
	fromFile := func(name, about string) Topic {
		text, _ := topicFiles.ReadFile("topics/" + name + ".md") // A test finds one that is missing.
		return Topic{name, about, string(text)}
	}
	return []Topic{
		fromFile("patterns", "confirmed findings, fix loops, declared arguments, pools"),
		fromFile("roles", "forks, isolation, merges, limits"),
		fromFile("outputs", "reports, artifacts, memory"),
		fromFile("people", "questions and holes"),
		fromFile("runs", "snippets, long results, steering, amending, saving"),
		{"declarations", "with their comments and limits", declarationsSection(facade.Declarations())},
	}
}

// Start returns what a model reads first, which is enough to write a correct script. It has to be short:
// with a model that it does not know, Codex cuts the middle out of a tool's reply of over 12,000 characters.
func Start() string {
	var more strings.Builder
	for _, topic := range Topics() {
		fmt.Fprintf(&more, "- `%s`: %s\n", topic.Name, topic.About)
	}
	return basics + "\n" + declarationsSection(condense(facade.Declarations())) +
		"\n## More, with `GetWorkflowGuide {topic}`\n\n" + more.String()
}

// Text returns the whole guide, for a model that gets it in one piece. The declarations are at its end.
func Text() string {
	text := basics
	for _, topic := range Topics() {
		text += "\n" + topic.Text
	}
	return text
}

// Skill returns Start as a SKILL.md.
func Skill() string { return frontMatter + SkillMark + "\n\n" + Start() }

func declarationsSection(declarations string) string {
	return "## The declarations\n\n```typescript\n" + declarations + "```\n"
}
