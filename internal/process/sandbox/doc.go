// Package sandbox confines a process, and all that it starts, to the files that it is allowed.
//
// Landlock can only allow. So a folder that holds a secret is never allowed whole: its other entries are.
//
// # Temporary files, caches and the PATH
//
// Where the kernel allows mounts, a command sees the run's own folder as /tmp, and has its own pseudo-terminals.
// For anyone but root that takes a user namespace, in which other users' files seem to belong to nobody. /tmp stays
// closed if the workspace, the state folder or a cache lies in it.
//
// Package caches are the user's own, and writable. What corepack and the wrappers of Gradle and Maven download is
// private to confined roles, because the user runs those programs unconfined. Gradle runs without its daemon, which
// would serve one role with another's access.
//
// Each folder of the PATH is readable, and for one named bin the folder around it. A link there opens only the
// program that it leads to. No link is followed that lies where agents can write, since an agent could point it at
// a secret.
//
// A package manager's settings stay closed if they hold a token, and the tool gets a copy without it. Without
// mounts, only npm, pnpm and Maven can be pointed at such a copy.
package sandbox
