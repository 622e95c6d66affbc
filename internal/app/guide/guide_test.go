package guide_test

import (
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/guide"
	"github.com/glmflow/glmflow/workflow"
)

func TestEveryExamplePassesTheCheck(t *testing.T) {
	blocks := regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$").FindAllStringSubmatch(guide.Text(), -1)
	if len(blocks) < 2 || blocks[len(blocks)-1][2] != facade.Declarations() {
		t.Fatalf("the guide has %d blocks; want examples, and then the declarations", len(blocks))
	}
	for _, block := range blocks[:len(blocks)-1] {
		_, diagnostics, err := workflow.Check(t.Context(), block[2], workflow.CheckOptions{})
		if block[1] != "ts" || err != nil || len(diagnostics) > 0 {
			t.Errorf("%v %+v\n%s", err, diagnostics, block[0])
		}
	}
}

// Clients cut or warn of a tool's reply at about 10,000 tokens.
func TestTheGuideFitsInOneReply(t *testing.T) {
	if size := len(guide.Text()); size > 18<<10 {
		t.Errorf("the guide has %d bytes", size)
	}
}

func TestTheSkillIsFrontMatterAndThenTheGuide(t *testing.T) {
	parts := strings.SplitN(guide.Skill(), "---\n", 3)
	if len(parts) != 3 || parts[0] != "" || !strings.HasSuffix(parts[2], "\n"+guide.Text()) {
		t.Fatalf("the skill is:\n%s", guide.Skill())
	}
	var fields map[string]string
	if err := yaml.Unmarshal([]byte(parts[1]), &fields); err != nil {
		t.Fatal(err)
	}
	if about := fields["description"]; len(fields) != 2 || fields["name"] != "glmflow" || !strings.Contains(about, "Use when") || len(about) > 250 {
		t.Errorf("the front matter is %q", fields)
	}
}
