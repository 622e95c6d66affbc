// Package remote sends tasks to workers, and is the worker that carries them out.
//
// A dispatch is a chain of commits on one ref of the store. The owner writes the first, with the job and its files. A worker
// adds one for each checkpoint, with the new steps and the files as they then are, and only onto the commit that it knows, so
// one that was taken for dead can add nothing. The owner journals the steps as a local task's progress, each with how far it has
// come. So the store says what has happened, and Temporal only who is at work.
//
// Each side takes what it reads there as input.
//
// # Dispatches
//
// A checkpoint follows each reply and each tool result, and a resume takes in each step exactly once.
// Temporal's payloads and histories are limited, so neither grows with the work.
//
// Each dispatch carries an allowance: what is left of the budget, divided by the concurrency. The run keeps that
// much from other work, so the budget holds even with no owner. A dispatch ends when its allowance is used or it
// has a question, and the owner sends the next. A worker's usage is believed.
//
// A read-only ask works on a copy of the workspace, and does not see later changes. So a successor repeats it if a
// file that it read was edited at any time after it started.
//
// The owner's git limits the rate, at a few dispatches a second for each core. Each worker paces its own requests,
// so workers that share a key meet its rate limit separately. glmflow-temporal is a program of its own because
// Temporal's SDK is slow to initialize, and glmflow starts itself several times in each run.
package remote
