package dialect_test

import (
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/script/dialect"
)

func TestAgentTypesThatNeedNoFile(t *testing.T) {
	for name, want := range map[string]facade.Access{
		"Explore": facade.AccessReadOnly, "Plan": facade.AccessReadOnly, "general-purpose": "", "claude": "", "": "",
	} {
		if access, ok := dialect.BuiltInAgentType(name); !ok || access != want {
			t.Errorf("%q: got %q, %v", name, access, ok)
		}
	}
	if _, ok := dialect.BuiltInAgentType("reviewer"); ok {
		t.Error("a user's own type counts as built in")
	}
}

func TestAModelIsHonouredOnlyWithAProviderOrAsAnAlias(t *testing.T) {
	for model, want := range map[string]bool{"zai/glm-5.3": true, "Opus": true, "sonnet": false, "glm-5.3": false} {
		if dialect.IsHonoured(model, []string{"opus"}) != want {
			t.Errorf("%s is honoured: %v", model, !want)
		}
	}
	if !dialect.IsClaudeAlias("haiku") || dialect.IsClaudeAlias("claude-haiku-4-5") {
		t.Error("short names and whole ones are mixed up")
	}
}
