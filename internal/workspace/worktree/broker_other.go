//go:build !linux

package worktree

import "context"

// ServeFilters is for confined agents, and only Linux confines any. The checkout's git runs the filters itself.
func (c *Checkout) ServeFilters(context.Context, string) (stop func(), err error) {
	return func() {}, nil
}
