package view

import (
	"testing"

	"github.com/glmflow/glmflow/facade"
)

func TestDetailsShowEachCharacterThatHasNoShape(t *testing.T) {
	q := Question{Details: []facade.Detail{{Name: "path", Text: "结\u200b论\u3164\ufe0f\U000e0100\u034f.txt"}}}
	if got, want := q.DetailsText(), `path: 结\u200b论\u3164\ufe0f\u{e0100}\u034f.txt`+"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
