package ordered_test

import (
	"slices"
	"testing"

	"github.com/glmflow/glmflow/internal/ordered"
)

func TestAddOnceKeepsTheOrderOfFirstMention(t *testing.T) {
	var list []string
	ordered.AddOnce(&list, "b", "", "a", "b")
	ordered.AddOnce(&list, "c", "a")
	if !slices.Equal(list, []string{"b", "a", "c"}) {
		t.Errorf("got %q", list)
	}
}
