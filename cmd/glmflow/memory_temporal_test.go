//go:build unix && temporal

package main

import (
	"slices"
	"testing"
)

func (c *cluster) testNotes(t *testing.T) {
	m := newLiteral(t)
	f := c.newFleet(t, m.Server, twoFiles)
	f.settings("[memory]\nenabled = true")
	worker := f.addWorker()
	const role = `await memory.set("k", 1); return await agent("r", {access: "read-only"})`
	f.run(0, role+`.ask("read a | remember n From afar.")`)
	note := f.hasNotes("n From afar.")[0]
	f.write("a", "changed")
	got := f.run(0, role+`.ask("read `+note.Path+` | repeat")`)
	contains(t, string(got.Result), "(stale: a has changed)", "From afar.")
	for _, request := range m.Requests() {
		if worker.sent(request) == isDistilling(request) {
			t.Errorf("this went from the wrong machine: %.100s", request.Prompt())
		}
	}
	if !slices.ContainsFunc(m.Requests(), isDistilling) {
		t.Error("there was no pass after the second run")
	}
}
