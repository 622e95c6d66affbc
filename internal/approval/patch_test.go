package approval

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestAPatchOfManyChangesHasOnlyThose(t *testing.T) {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&text, "line", i)
	}
	patch := Patch("f", text.String(), strings.ReplaceAll(text.String(), "7\n", "seven\n"), false)
	if removed := strings.Count(patch, "\n-"); removed != 500 {
		t.Errorf("it removes %d lines", removed)
	}
}

func TestTheEditsLeadFromOneTextToTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		var lines []string
		for range random.IntN(12) {
			lines = append(lines, strings.Repeat("x", random.IntN(12)))
		}
		return strings.Join(lines, "\n")
	}
	for range 2000 {
		before, after := text(), text()
		if got, err := udiff.Apply(before, editsBetween(before, after)); got != after || err != nil {
			t.Fatalf("from %q to %q gives %q, %v", before, after, got, err)
		}
	}
}
