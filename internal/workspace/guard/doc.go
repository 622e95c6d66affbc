// Package guard tells how a workspace differs from the start of a goal, where that bears on the goal's proof.
//
// A file is guarded if it is protected, or if it is none of those that alone may change. No guarded file may be
// changed, deleted or added. A check may add one, but a check runs the worker's code, so that file is set aside
// before anything else is run. All paths that it returns are as workspace.Spell writes them.
//
// # Ignored files, and what checks write
//
// Git's rules for ignoring count as they were at the start. --protect guards an ignored file, and one in an ignored
// folder if its glob names that folder. --only leaves ignored files free, unless they decide what a check runs. A
// file's mode and a link's target count as its content.
//
// A guarded file that a check adds is set aside before the next check, and from then on whoever writes it. So
// checks that hand each other such files must be one command. A check that changes a guarded file fails the round.
// Only an ignored file that it changes before any work, such as a log, is free from then on.
//
// After a kill during work, the user's changes cannot be told from the worker's last ones. So the goal does not
// pause for them, and --accept-changes accepts both.
package guard
