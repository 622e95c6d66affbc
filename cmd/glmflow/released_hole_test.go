//go:build unix

package main

import (
	"testing"

	"github.com/glmflow/glmflow/internal/view"
)

func TestAFilledHoleKeepsTheRunsBuiltIns(t *testing.T) {
	m := newLiteral(t)
	u, archive := builtInsUser(t, m)
	u.sh("tar --no-same-owner -xzf " + archive + " -C " + stateRoot + "; touch wants-a-hole")
	id := u.latestRun()
	resumed := u.start("resume")
	u.until(id, func(summary view.Summary) bool { return len(summary.Waiting) > 0 })
	u.sh("glmflow answer " + id + " 'return order();'")
	var summary view.Summary
	if resumed.wait(0, &summary); compact(summary.Result) != `"cba"` {
		t.Errorf("got %s", summary.Result)
	}
	m.wasAsked(t, "held", "after "+firstOrderAndDate)
}
