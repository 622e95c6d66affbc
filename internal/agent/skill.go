package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace"
)

const skillName = "skill"

type skillInput struct {
	// Name is one of those that the system prompt lists.
	Name string `json:"name" jsonschema:"The skill's name."`
}

func (l *loop) skillTool() tool {
	return readOnly(newTool(skillName, "Load the instructions of one of the listed skills.", l.loadSkill))
}

func (l *loop) loadSkill(_ context.Context, in skillInput, call invocation) (string, error) {
	var names []string
	for _, skill := range l.opts.Library.Skills {
		names = append(names, skill.Name)
		if skill.Name == in.Name {
			call.touched.Read = l.opts.Workspace.Names(skill.Dir + "/SKILL.md")
			call.touched.Facts = []facade.Fact{
				{Kind: facade.FactSkill, Name: skill.Name, Digest: workspace.DigestOfTexts(skill.Body)},
			}
			return fmt.Sprintf("%s\n\n(The skill's other files are in %s, and read_file can read them.)",
				skill.Body, skill.Dir), nil
		}
	}
	return "", fmt.Errorf("there is no such skill; the skills are %s", strings.Join(names, ", "))
}
