// Package acp serves an ask through an installed coding agent that speaks the Agent Client Protocol.
//
// As with the built-in agent, the recorded turns are the only state. They name the agent's session, which
// a later ask or a resume of the same run goes on with. Where that cannot be done, a new session is given the record.
//
// A confined agent runs under its role's policy, and keeps its state in a home of its own. It can change nothing
// that the user's agent would later obey.
//
// # Confinement
//
// An installed agent may write without asking, so the kernel holds its whole process to the role's access. It may
// also read its own program, the files that its arguments name by an absolute path, and the scripts that its hooks
// name. OpenCode opens a server on loopback, so each process gets a random password, and no role can give work to
// another.
//
// The four known agents keep their sessions beside their settings, and Landlock can only allow a whole folder. So
// each confined role gets a home of its own. Settings, skills and plugins are read-only links in it, and files that
// the agent must rewrite are copies. The login is a copy too, whose tokens are kept in step with the user's file. A
// renewed token cannot be told from a false one, so the user's file is copied aside before each change.
//
// These are not kept apart: /tmp and the caches, which all roles share, with any agent that npx has fetched;
// settings that lie in the workspace; and two processes that renew one token at the same moment, of which one stops
// its run.
//
// # Sessions
//
// A follow-up goes on in the same session if the agent is still running, or can load it. Otherwise, after a change
// of access, and in a successor, a new session is given the end of the record. A typed ask has its schema in the
// prompt, and the last JSON value in the answer is judged.
//
// Each permission request is allowed once, unless the persona's tools, the role's access or a hook forbid it. Usage
// is a session's running total, so a lower one counts as a new start.
package acp
