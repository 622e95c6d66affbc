package agent

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

func TestAToolComesFromItsStruct(t *testing.T) {
	type input struct {
		Path  string `json:"path" jsonschema:"Where."`
		Count int    `json:"count,omitempty" jsonschema:"How many."`
		All   bool   `json:"all,omitempty" jsonschema:"Every one."`
	}
	sample := newTool("sample", "", func(_ context.Context, in input, _ invocation) (string, error) {
		return fmt.Sprint(in), nil
	})
	const schema = `{"type":"object","properties":{"path":{"type":"string","description":"Where."},` +
		`"count":{"type":"integer","description":"How many."},"all":{"type":"boolean","description":"Every one."}},` +
		`"required":["path"]}`
	if string(sample.Parameters) != schema {
		t.Errorf("the schema is %s", sample.Parameters)
	}
	for arguments, want := range map[string]string{
		`{"path": "a"}`: "{a 0 false}",
		`{"path": "<a>", "count": "2", "all": "true"}`: "{<a> 2 true}",
		`{"path": "a", "count": 1e1, "all": null}`:     "{a 10 false}",
	} {
		var call invocation
		if err := sample.parse(arguments, &call); err != nil {
			t.Fatal(err)
		}
		if got, err := sample.run(t.Context(), call); got != want || err != nil {
			t.Errorf("%s: got %s and %v, want %s", arguments, got, err, want)
		}
	}
}

// A tag cannot name a constant, so the description repeats them.
func TestTheShellDescribesItsTrueTimeouts(t *testing.T) {
	want := fmt.Sprintf("The default is %d, and the most is %d.", defaultShellSeconds, maxShellSeconds)
	if got := SchemaOf[shellInput]().Properties["timeout_seconds"].Description; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
