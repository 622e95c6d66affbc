// People may edit, add and delete the notes and the index, so the files are the truth, and the history only
// follows them. Each file is replaced in one step, and writers take turns by a lock.
//
// # Files and staleness
//
// The user may edit the folder. A note needs no front matter and no line in the index. The user's own lines stay,
// and so does their wording of a note's line until an agent replaces that note. A note whose front matter cannot be
// read counts as stale.
//
// A note records each file as its role last read or wrote it. It is stale in any checkout where one of them
// differs, so it may be fresh on one branch and stale on another. An agent makes it fresh only by reading a changed
// file before it replaces the note.
//
// A project needs trust to turn notes on, because a note outlasts the branch that led to it.
package memory
