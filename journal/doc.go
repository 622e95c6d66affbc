// Package journal stores runs in SQLite.
//
// A run is one execution of a script. It is stored as a list of events that only grows, and any prefix
// of its commits is a state from which the run can go on. The runs table holds a summary of each list,
// which may lag by the last few outcomes. Turns, which are the messages of conversations with models,
// and blobs, such as compiled scripts, are stored once, under the hash of their content.
//
// One process at a time owns a run, by a file lock that the kernel frees when the process dies.
// Any number of processes may read, and may own other runs. They steer a run that they do not own
// by storing a Request, which its owner reads.
//
// # Tables
//
//   - events: one fact about a run, as JSON with a checksum. The key is the run's number times 2³², plus the
//     event's place.
//   - runs: a summary of each run's events, written in the same transaction. It may lag by a few outcomes, which a
//     reader adds.
//   - goals and goal_entries: a goal, and each fact about it.
//   - requests: what other processes ask of a run, such as a stop or an answer; its successor; and its undos.
//   - turns: each message once, under the hash of its parent and its content.
//   - blobs: programs, personas, notes, artifacts, long outputs and parts of surveys, under their SHA-256.
//   - answers: where to find the asks that a run with Launch.Reuse may take.
//
// Each node has a key, the SHA-256 of its whole input. A replay that gives a node another key is refused, so no
// result is ever handed to the wrong call.
//
// A new format needs a migration, and a journal of its own in cmd/glmflow/testdata/journals. TestWriteAJournal
// writes one when it is given -write-journal.
package journal
