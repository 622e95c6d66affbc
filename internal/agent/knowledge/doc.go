// Package knowledge reads what the user and the project have written for agents: instructions, skills,
// and roles. A project's files may be a stranger's, so no link or import may lead one outside the repository.
//
// # Rules that are easy to miss
//
// Other letter case counts only in a folder with no file of the usual names. Below the workspace, agents.md and
// claude.md are taken for pages of documentation. A search or a shell command brings no folder's instructions, and
// a compaction that drops them has them sent again.
//
// An import or a link that leads out of the repository, into .git or to an ignored file is left out, since it could
// put a secret in a prompt. A goal's judge gets no instructions or skills, since the work could have changed them.
//
// Each file is read once for each launch, from the workspace, also for an isolated role. A run keeps its roles as
// they were at its start. A project's role can never name an installed agent, and can reach one through an alias
// only if the project is trusted.
package knowledge
