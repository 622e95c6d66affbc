package child

import (
	"fmt"
	"sync"
)

// spares holds the helpers that were started ahead of need, by command and role. It belongs to the
// process, as they do.
var spares sync.Map

func spareKey(command []string, role string) string { return fmt.Sprintf("%q %s", command, role) }

// Prepare starts a helper for the next Start with the same arguments, so that it gets ready beside
// other work. drop ends it unless it has been taken.
func Prepare(command []string, role string) (drop func()) {
	key := spareKey(command, role)
	p, err := start(command, role)
	if err != nil {
		return func() {} // Start will meet the same error.
	}
	if _, taken := spares.LoadOrStore(key, p); taken {
		return p.Close
	}
	return func() {
		if spares.CompareAndDelete(key, p) {
			p.Close()
		}
	}
}
