// Command bench runs glmflow and its peers in turn, and prints how they compare. Run it in this
// folder, on Linux, with nothing else at work. docs/performance.md has the figures.
//
// # Method
//
// glmflow is measured as a whole process, with its start, the check, a line of progress for each node and the
// journal on disk. For the reads of DBOS and Temporal, only the workflow is timed. Every run's result is checked.
//   - Reads: 32,000 awaited files.read of 200 bytes. DBOS Transact for Go 1.9.0 on SQLite runs as many steps.
//     Temporal's development server 1.31.0 runs 256 and 1,024 activities, since its history is limited. All three
//     write to SQLite in WAL mode with synchronous=NORMAL.
//   - Replay: a resume after 100,000 reads, against DBOS recovering as many steps. The file is gone for both.
//   - Check: compile/testdata/review.ts, and ten copies of it, against tsc 6.0.3 with --noEmit --strict
//     --skipLibCheck.
//   - Agents: 1,000 at once, each with 4 reads and a reply, against the same request bodies sent from goroutines.
//     Memory is the highest sum of the proportional set sizes of all processes, looked at every 100 ms.
//   - Caches: 40 reviews of three reads each, 40 verifications and a summary, 16 at once, to a model that is silent
//     for 2 s. A request's uncached bytes are those past the longest start that it shares with one that was
//     answered before it was sent. The ideal takes any earlier request. Claude Code runs the same script, with the
//     scripted server as its only address.
//   - Surveys: a run with 41 shell commands less a run with one, divided by 40, against the median of 11 calls of
//     git status.
//   - Standing: an agent for each of 1,000 files. At the end, the reused result must be that of a run without
//     --reuse.
//   - Limits: 20 processes make 10 asks each, of a server that answers in 500 ms and refuses the rest with 429.
//
// # Where the time goes
//
// With many reads at once, the limit is the loop, which is one thread. A replay is shared between the script's
// process, decoding events and the loop.
//
// A check or a one-line workflow mostly initializes packages, in two or three processes. Half of that is a JSON
// Schema library that the MCP library links, and Go initializes all that is linked, so only a second binary or
// another library would spare it. The processes are kept because a script or a type that takes too much memory must
// not take its run down.
//
// 1,000 agents lose one reply's time to warming the cache, and share the cores with the model's server. A long
// output is held once by the owner and once by the script's process.
//
// These shortcuts were each measured against a build without it, and save the share that is given: starting the
// check's process before main (21% of a check), compiling dear patterns at first use (8%), sharing a goroutine
// among reads (17% of reads at once), reading a lone file on the loop's goroutine (22% of reads in a row), and the
// heap's ballast (11% to 21% of reads).
package main
