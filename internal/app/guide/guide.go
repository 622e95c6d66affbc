// Package guide teaches a model that has never seen glmflow to write workflows. Every form of the
// guide comes from guide.md and the facade's declarations, so none can drift from the others.
package guide

import (
	_ "embed" // for the guide

	"github.com/glmflow/glmflow/facade"
)

//go:embed guide.md
var source string

// SkillMark is a line that every version of Skill holds, which tells it from a skill that someone
// else wrote under the same name.
const SkillMark = "<!-- Written by glmflow init, which replaces this file. To keep your edits, delete this line. -->"

// The description stays within 250 characters, which is all that ZCode shows of it.
const frontMatter = "---\nname: glmflow\n" +
	"description: Write and run glmflow workflows, TypeScript scripts that direct many agents and commands. " +
	"Use when asked for a workflow, or when a task fans out over many files, needs independent review, " +
	"or loops until tests pass. Read before CreateWorkflow.\n---\n"

// Text returns the guide as Markdown, with the facade's declarations at its end.
func Text() string { return source + "```typescript\n" + facade.Declarations() + "```\n" }

// Skill returns the guide as a SKILL.md.
func Skill() string { return frontMatter + SkillMark + "\n\n" + Text() }
