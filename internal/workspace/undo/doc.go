// Package undo shows and takes back what a run did to a workspace's files, and brings it back again.
//
// The journal says which files a run changed, by their digests before and after, and the store has
// their contents. A file is replaced only while it is as the run left it, and deleted only if it is
// known not to have been there before. Nothing is replaced or deleted before the store has a copy
// of it and the journal names that copy. All paths are as workspace.Spell writes them.
//
// # Whose change it is
//
// Only what the run can have written is taken back. An edit during a read-only role's work, during a call that only
// reads, or during a wait for approval is someone else's. After a kill or a failed survey, the changes since the
// last record cannot be told from the user's, and are never taken back.
//
// Before a file is removed or replaced it is copied to the store, whatever its size, and flushed. Nothing is
// written through a link.
//
// # Moved files
//
// If a file cannot be brought back under its old name, then whatever it may have become is not removed. That is a
// file with its content, as after mv. If the store has no copy, it is also a file from before the run that is named
// after it, as after gzip, or one that was added in the step in which it went, as after tar. These rules may keep a
// file that is unrelated.
//
// # Redo
//
// Undos add up, so a redo gives the state before the first of them. A redo that refuses no file lifts the run's
// mark. While the mark stands, no successor reuses work of that run which wrote anything.
package undo
