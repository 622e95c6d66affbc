// Package goal works toward an objective, round after round, until checks prove it met or a
// limit ends it.
//
// A goal completes only on proof that the engine gathers itself: commands that exit 0, files
// that are unchanged, a judge's valid verdict. Anything that goes wrong on the way is no pass,
// and nothing that the worker says is proof.
//
// A goal's state is the fold of its entries in the journal. A round's work and its judging are
// each an ordinary run, so a goal that is resumed goes on inside them.
//
// # Rounds
//
// The worker is one agent, which keeps its conversation across rounds. If that outgrows the window, the round fails
// and the next starts a new one. It reports an obstacle with a line that starts with "BLOCKED:", or with escalate,
// which here does not wait. Its caveats follow a line that starts with "CAVEATS:".
//
// A resume between rounds runs the checks again, and the judge only if the files have changed. That is a recheck,
// and the round keeps its own verdict. A check that fails right after passing must pass the whole number of times
// again. An error, prose, or a quoted "true" from the judge is no verdict.
//
// A goal is blocked when three rounds end with the same files and exit codes, when the worker reports an
// obstacle in two rounds running with the same words or the same files, when three rounds fail before any model is
// asked or with a note to act on, when the judge sees no way on, or when the checks change a guarded file before
// any work. A resume gives it a fresh count.
//
// # A branch of its own
//
// The branch is a role's checkout. It is cut from a commit, and stands on the branch's tip after each round. The
// goal's runs keep the user's workspace as theirs, for lists and permissions. No commit of an earlier round is ever
// replaced, and what the checks write stays off the branch. A check that names one of the user's folders by its
// whole path is refused, since it would test the wrong files.
package goal
