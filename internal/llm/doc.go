// Package llm gets one reply from a model. It resolves model names, speaks three streaming
// protocols (OpenAI's chat completions and responses, and Anthropic's messages), and sorts what goes
// wrong into four kinds: passing faults, which it retries or waits out; refusals of the way in which a
// request is written, after which it writes it another way; faults of the conversation, which are a
// *facade.Failure; and faults that a person must cure, which are a *facade.Stop. A governor for each
// model decides how many requests are sent at once, and a warmer which of them waits for another to fill the
// provider's cache.
//
// A key goes to its own provider only, and appears in no error.
//
// # Choosing a provider
//
// The first rule that fits a model's name picks its provider:
//  1. A prefix that names a provider which is set up, other than by a preset's key alone.
//  2. The server at GLMFLOW_BASE_URL, which gets the name whole.
//  3. A provider that is set up and known to serve the id, by its list of models or by the id's family.
//  4. The default model's provider, or the only one, if it is the user's own and has no list of models.
//  5. A preset, by its prefix or the id's family.
//
// So a preset never takes a name from the user's own server. OpenAI and Anthropic never give the default model
// unless they have a list of models, because their keys are often in the environment for another program.
//
// Only a model whose id starts with "glm-" gets Z.ai's request fields and error codes, wherever it is served.
//
// # Caches
//
// For Claude, four marks are set: after the system text that roles share, after the role's own, and after the last
// two user messages. Where requests share a longer start, as forks do, the third mark moves to its end.
//
// A provider serves a start from its cache only once it has begun to answer a request with that start. So where
// requests share one that is new, the first goes alone. The others go at the first event of its reply, when it
// fails, or after 5 s. They do not wait if the saving would be small, or if their ask has a short timeout.
//
// # What goes back
//
// All that a provider attaches to a reply, such as reasoning and signatures, is journaled with the turn and sent
// back to the model that made it. Thinking is left out where its signature would not hold: for another model, and
// in a turn from which a key was redacted. Claude 5.1 and later sign all that came before, so each turn keeps a
// digest of that, and thinking that follows a change to it is left out too.
//
// # Refusals and overflows
//
// A refusal that points to one part of a request is followed by a retry without that part. A change that works is
// kept for the model until the process ends.
//
// An overflow is known by the status 413, or by the shape of the server's sentence. Servers word it in many ways,
// so an unexplained refusal of a large request leads to one summary too. Ollama cuts a request that does not fit,
// and reports no error. When a reply's counts leave that possible, the request is sent to Ollama's own API with
// truncation off, to find out.
//
// Token counts that a server leaves out are estimated from the bytes, which misses hidden thinking. Failed attempts
// count too. A cost that the server reports replaces the price.
//
// # Retries and waits
//
// The wait between attempts doubles from 0.5 s to 30 s, unless the server gives Retry-After. Time under a rate
// limit, a quota or a lost network does not count towards retry_timeout. Two signs of a wrong address stop a run
// sooner: a server that has never answered this process, and replies that are not in the protocol at all.
// Keep-alives are no progress, and a slow reply is never cut off.
//
// After a quota's reset, one request goes first. The wait is lengthened by as much as the server's clock is behind.
// The run stops instead if the time is unknown or does not move on, or after 5 waits with no reply.
//
// # Rate limits
//
// The governor starts at 4 requests at once, and grows while the request that fills the limit is accepted. A
// request counts as accepted once it has gone unrefused for a moment, so a model that thinks in silence holds
// nothing back. After refusals the limit falls to the number that the server kept. One more is tried after a while,
// and after ever longer while that is refused.
//
// Processes share the limit, the requests in flight and the pauses through a small file for each address, model and
// key. An entry that is not renewed lapses, so a killed process frees its places. A process that cannot use the
// file goes on by itself. Each process finds a spent quota by itself.
package llm
