package guide_test

import (
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/guide"
	"github.com/glmflow/glmflow/internal/plainjson"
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
		if regexp.MustCompile(`\S +/\*\*`).MatchString(block[2]) {
			t.Errorf("a comment that does not start its line never reaches the agent:\n%s", block[0])
		}
	}
}

// A client may measure a reply as JSON, and the server may put a notice before it.
func TestEachPartFitsInOneReply(t *testing.T) {
	const most, notice = 11_000, 200
	for _, part := range append(guide.Topics(), guide.Topic{Name: "the start", Text: guide.Start()}) {
		if size := len(plainjson.Text(part.Text)) + notice; size >= most || part.Text == "" {
			t.Errorf("%s has %d characters, and must have fewer than %d", part.Name, size, most)
		}
	}
}

func TestTheStartHasEveryDeclarationAndNamesEveryTopic(t *testing.T) {
	// This leaves the code, without what the short form drops.
	noise := regexp.MustCompile(`(?s:/\*.*?\*/)|//.*|[\s;]`)
	_, short, _ := strings.Cut(guide.Start(), "```typescript\n")
	short, rest, _ := strings.Cut(short, "```")
	if noise.ReplaceAllString(short, "") != noise.ReplaceAllString(facade.Declarations(), "") {
		t.Errorf("the declarations became:\n%s", short)
	}
	for _, topic := range guide.Topics() {
		if !strings.Contains(rest, "`"+topic.Name+"`") || !strings.Contains(guide.Text(), topic.Text) {
			t.Errorf("%s is missing from the start, or from the whole", topic.Name)
		}
	}
}

func TestTheSkillIsFrontMatterAndThenTheGuide(t *testing.T) {
	parts := strings.SplitN(guide.Skill(), "---\n", 3)
	if len(parts) != 3 || parts[0] != "" || !strings.HasSuffix(parts[2], "\n"+guide.Start()) {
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
