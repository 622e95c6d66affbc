package view

import "testing"

func TestIDsAreShortenedWhereThatLosesNothing(t *testing.T) {
	const run, twin = "dwfrun-9a97053d-c941-403b-bd05-854f7d9edf0a", "dwfrun-9a97053d-0000-403b-bd05-854f7d9edf0a"
	if got := ShortIDs(run + " is over; see " + run + "."); got != "9a97053d is over; see 9a97053d." {
		t.Errorf("got %q", got)
	}
	for _, kept := range []string{"logs/" + run, run + ".log", run + " and " + twin} {
		if got := ShortIDs(kept); got != kept {
			t.Errorf("%q became %q", kept, got)
		}
	}
}
