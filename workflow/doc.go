// Package workflow takes a script to a result, durably.
//
// It owns the engine's only loop. The loop commits outcomes to the journal, and only then
// settles them into the script, one at a time. So all that a script can observe follows from
// the journal, and a resume is the same loop fed from the journal in the recorded order.
//
// A retry or an edited script is a successor: a new run whose nodes are matched with earlier work
// by their content, and reuse it unless the workspace has changed under it.
//
// A fault is either the script's or the machinery's. The first is journaled and thrown into the
// script. The second stops the run resumably, and the script never sees it.
//
// # Matching
//
// A run and its successors form one line, and a new successor reuses from all of them. So an amendment that fails
// early hides nothing from the next. Equal calls take the earlier ones in order. Reused outcomes settle in their
// original order, so that a race ends the same way. Artifacts are always published again.
//
// An unfinished ask goes on from its last turn, and a failed one from its last tool result before any attempt to
// answer. It starts over instead if its conversation may be the cause: the window overflowed, a content filter
// refused it, it went in circles, it used up its maxTurns, or it was steered or skipped. It also starts over if it
// has failed twice for anything but a limit, belongs to an isolated role, or may be out of date.
//
// If the script ended in an error, what led to that error runs again: the commands that exited non-zero since its
// last ask, the question that it ended on, and a sleep that no later ask has finished after. The last gives a race
// that timed out a new timer.
//
// # What is out of date
//
// The workspace is surveyed at a launch, and after each command, shell call, answer and sleep. It is also surveyed
// before a step that may write, if nothing else is writing and the last survey is older than 2 s, or than ten times
// its cost. Single files are digested when they are read or written.
//
// A node depends on the files that it touched, on every link on the way to them, and on any file that it found
// missing. A file has changed if someone edited it, if a node that ran again wrote it, or if a reused node that
// wrote it now comes earlier in the script. A write counts even if it gives the same bytes as last time: work that
// read the file before the original write saw other bytes.
//
// git.log depends only on the commit. Other git reads, and the command git itself, also depend on the refs and the
// index. A search that starts in an ignored folder always runs again. A sleep runs again if the work beside it
// does, since it may be that work's deadline. The scripts' own files, .glmflow/ and a file that takes glmflow's
// output are not followed for commands.
//
// Where the evidence is too weak to pay again, work is reused with a warning:
//   - an ask that used a shell or a search, after any other file has changed
//   - an ask or a read whose file changed later, during a command that does not name it
//   - a command after another has run again, which may have changed ignored files
//   - a command or a shell after git's refs or index have changed
//   - a command whose arguments name a changed file that is ignored or outside the workspace
//   - an ask with other skills on offer, or after a node has edited the instructions
//   - an ask that searched outside what is surveyed
//   - an isolated role whose checkout lacks a later change to the workspace
//   - an ask that was in a tool call at a kill, after its files have changed
//
// # Reuse across runs
//
// With Launch.Reuse, an ask tries its three latest different answers, so a file that is put back costs nothing.
// Equal asks, as in a vote, each take their own earlier answer. The index of notes may differ, and so may an MCP
// server's list of tools, because a recheck starts no server. A hook may run twice: in a recheck that fails, and
// for the ask itself.
//
// # Rewinds
//
// A rewind repeats the role's later calls and forks, work that read one of its later changes, and commands that ran
// after them. Work that ended before the ask began is reused even if it is out of date, so that the script comes to
// the same ask. An ask that runs again gets the messages that it was sent, and a skipped one stays skipped.
//
// It refuses a file whose author it cannot tell: one that changed while two roles ran shells and neither command
// plainly writes it, or between the role's last recorded step and a kill.
//
// # How the features fit the loop
//
//   - Filling a hole replays. The owner swaps in a VM with the new program, and feeds it the settled outcomes.
//     Sites in a hole's body are numbered apart, so all other calls come out the same. A child workflow with a
//     computed name is linked in the same way.
//   - A successor's own events go through the same fold as its predecessors', so resuming one needs nothing
//     special. What no survey follows, such as instructions, is a facade.Fact, whose digest is taken again before
//     reuse.
//   - Reuse across runs is no fold. The agent goes through the earlier conversation with the recorded replies, and
//     each turn must come out the same. So nothing has to list what an ask depends on.
//   - A message restarts its ask from its turns, as after a resume. So workers and installed agents need no channel
//     of their own. A skip or a limit cancels the task with a facade.Failure as the cause.
//   - A rewind's successor lists the events that no longer count. The ask then looks unfinished, and goes on as any
//     other does.
//   - A run's notes are read once, into a blob that travels with each ask. So resumes, confinement and workers need
//     nothing of their own.
//   - The pass that distils notes is no node. It runs after the script has completed, so it cannot change the
//     ending, and a replay never meets it. If a kill interrupts it, a resume makes it again.
//   - An approval's details are part of its key. So a call that would do something else after a wait is a new
//     question.
//   - A long output goes as raw bytes from the command to blobs and to the script's process, because JSON would
//     take far more memory.
//   - Surveys run beside the loop, and steps that end together share one.
package workflow
