package setup

import (
	"bytes"

	"github.com/glmflow/glmflow/internal/app/guide"
)

func skillFile(c client) wantedFile {
	return wantedFile{path: c.skills + "/glmflow/SKILL.md", revise: func(old existing) ([]byte, string, error) {
		if old.found && !bytes.Contains(old.content, []byte(guide.SkillMark)) {
			return nil, "glmflow did not write it; delete it to get glmflow's skill", nil
		}
		return []byte(guide.Skill()), "the skill", nil
	}}
}
