package host

import (
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/glmflow/glmflow/internal/process/sandbox"
)

// policies lets tasks that start together share one look at the file system, which takes a
// millisecond or more. A policy lists only the paths that exist, so no task gets one whose look
// began before the task asked.
type policies struct {
	// asked counts the requests, and so gives each a number.
	asked atomic.Int64

	// mu guards the fields below, and is held during a look.
	mu sync.Mutex
	// policy is the last one that was made.
	policy *sandbox.Policy
	// grant is what it was made for.
	grant sandbox.Grant
	// covers is the number of the last request that came before its look began.
	covers int64
}

// of returns a policy that the caller must not change.
func (p *policies) of(machine sandbox.Machine, grant sandbox.Grant) *sandbox.Policy {
	number := p.asked.Add(1)
	p.mu.Lock()
	defer p.mu.Unlock()
	if number > p.covers || !reflect.DeepEqual(grant, p.grant) {
		p.covers = p.asked.Load()
		p.grant = grant
		p.policy = machine.Policy(grant)
	}
	return p.policy
}
