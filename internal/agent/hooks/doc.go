// Package hooks runs the commands that the settings tie to moments of an agent's work. A hook gets
// JSON on standard input, and answers with its exit code and its output, as in ZCode.
//
// # Rewrites and plugins
//
// Input that a hook rewrites is checked again by the hooks before it, and the model is told of the change. A call
// that was put to a person needs their yes even after a resume in which no hook asks any more.
//
// A plugin's hook gets what Claude Code and ZCode would send, with their names for tools, and a transcript that
// holds only the task and the answer. Each agent counts as both a session and a subagent, so SubagentStart runs
// with SessionStart, and SubagentStop with Stop. An async hook is waited for, and can refuse nothing. In doubt, an
// "if" matches.
package hooks
