package host

import (
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/glmflow/glmflow/internal/process/sandbox"
)

// policies lets tasks that start together share one look at the file system, which takes a
// millisecond or more. None gets a policy that was begun before it asked.
type policies struct {
	// asked counts the requests.
	asked atomic.Int64

	mu sync.Mutex
	// policy is for grant, and was begun after the request numbered covers.
	grant  sandbox.Grant
	policy *sandbox.Policy
	covers int64
}

// of returns a policy that the caller must not change.
func (p *policies) of(machine sandbox.Machine, grant sandbox.Grant) *sandbox.Policy {
	number := p.asked.Add(1)
	p.mu.Lock()
	defer p.mu.Unlock()
	if number > p.covers || !reflect.DeepEqual(grant, p.grant) {
		p.covers = p.asked.Load()
		p.grant, p.policy = grant, machine.Policy(grant)
	}
	return p.policy
}
