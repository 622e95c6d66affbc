// Package memory keeps what a project's runs leave for later ones: the notes of agents, and the values of scripts.
//
// A project has one folder in the state folder:
//
//	MEMORY.md    the index, with a line for each note
//	NAME.md      a note
//	values/      a file for each value
//	.history/    for each of those files, which run wrote what, so that an undo can take it back
//
// People may edit, add and delete the notes and the index, so the files are the truth, and the history only
// follows them. Each file is replaced in one step, and writers take turns by a lock.
//
// # Files and staleness
//
// A note needs no front matter and no line in the index. The user's own lines stay,
// and so does their wording of a note's line until an agent replaces that note. A note whose front matter cannot be
// read counts as stale.
//
// A note records each file as its role last read or wrote it. It is stale in any checkout where one of them
// differs, so it may be fresh on one branch and stale on another. An agent makes it fresh only by reading a changed
// file before it replaces the note.
//
// A project needs trust to turn notes on, because a note outlasts the branch that led to it.
package memory
