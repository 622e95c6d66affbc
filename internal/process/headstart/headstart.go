// Package headstart starts the process of a check while this one is still initializing its packages, so that the two
// do that side by side. Only the main package imports it.
//
// Go initializes a package once its imports are ready, in the order of their paths. That puts this one before the
// libraries that take longest, as long as it imports little. GODEBUG=inittrace=1 shows the order, and only speed
// depends on it.
package headstart

import (
	"os"

	"github.com/glmflow/glmflow/internal/process/child"
)

var drop = begin(os.Args)

func begin(args []string) (drop func()) {
	if len(args) < 3 || args[1] != "check" && args[1] != "run" {
		return func() {}
	}
	return child.Prepare(child.Self(child.HiddenCommand), child.CheckRole)
}

// End ends that process, unless a check has taken it.
func End() { drop() }
