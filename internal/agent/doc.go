// Package agent serves one ask with the built-in loop: a model, its tools, and a checked result.
//
// The recorded turns are the loop's only state. Each pass reads them, does the one thing that
// they call for, and records it before anything depends on it. So going on after a kill is the
// same loop, begun with more turns. Calls that change something run one at a time, so only the first
// without a result can have started. However an ask ends, every tool call has its answer.
//
// # Tool calls
//
// Calls in one reply that only read run side by side, and the others one at a time. A call with malformed arguments
// does not run, and neither does any call in a reply that was cut at the output limit. A value of the wrong JSON
// type is mended if it can mean only one thing, but never in a goal's verdict or an approval.
//
// Repeating the same calls with the same results is a loop. Polling is not: a command that sleeps or waits starts
// the count again.
//
// A write is refused if it would lose what the agent has not seen: a key that was shown as redacted, a line that
// was cut, or lines that its reads left out. No encoding is guessed. In a file that is not UTF-8, only an edit from
// ASCII to ASCII is made. A write is atomic, unless that would lose the file's hard links or its owner.
//
// # Long conversations
//
// A compaction is a turn. It says what the model is sent of the turns before it, which never change. A subagent's
// turns stand in the same chain, marked as its own. So resume and reuse need to know of neither.
//
// Old results are cleared only if that frees a tenth of the window, or 20,000 tokens. While the request still fits,
// no summary is made that would free less than a tenth. After a provider
// refuses a request as too long, the role takes the window for 90% of that request. The ask fails if the window is
// full again right after each of three summaries.
//
// Between compactions each request starts with the bytes of the one before, and the persona ends the system prompt,
// so that providers' caches hit.
//
// # Typed results
//
// A role's tools stay the same from ask to ask, because a change would void the provider's cache and Claude's
// earlier thinking. So a role that is asked for one type has that schema in submit_result. A role that is asked for
// several has a submit_result for any value, and the schema follows each ask's instructions.
//
// A result that is submitted in the same reply as a new read, or as a call that failed, is not taken: the model has
// not seen what that call gave. This uses up no attempt.
package agent
