package journal

import "cmp"

// Or returns the launch with what it leaves open filled in from last: an earlier launch, or defaults.
// This is the one list of the settings that carry over. The others are for one launch alone.
func (l Launch) Or(last Launch) Launch {
	l.Model = cmp.Or(l.Model, last.Model)
	if len(l.Fallback) == 0 {
		l.Fallback = last.Fallback
	}
	l.Concurrency = cmp.Or(l.Concurrency, last.Concurrency)
	l.MaxCommands = cmp.Or(l.MaxCommands, last.MaxCommands)
	l.Budget = l.Budget.Or(last.Budget)
	l.Reuse = l.Reuse || last.Reuse
	l.Access = cmp.Or(l.Access, last.Access)
	l.Confirm = cmp.Or(l.Confirm, last.Confirm)
	return l
}
