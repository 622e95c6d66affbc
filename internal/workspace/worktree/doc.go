// Package worktree gives an isolated role a checkout of its own, and brings its work back: into the
// workspace by a merge, or onto a branch.
//
// A state of a checkout is a few trees in a private repository, the store. The folder is only a copy
// of the latest state, and can be made again from it. States and merges deal in the bytes of working
// files. Only a branch goes through git's filters and line-ending rules, on a stage.
//
// Agents may write to their checkout's git folder, so once one has been there, git runs with that
// folder only under the agent's access. Of the user's repository the engine changes only its own branches.
//
// # Merges
//
// A merge compares each working file with the version that the role started from. Merges take turns, also across
// runs, and each journals its intent first, so that one which a kill cut short can be taken back. A file that the
// user saves meanwhile is merged again, or becomes a conflict.
//
// A sync marks conflicts in text. For anything else it keeps the role's version, and puts the workspace's beside it
// as NAME.glmflow-conflict. While a marker or such a file remains, merge and branch are refused.
//
// # Branches
//
// A branch holds all of the role's work, merged or not. The user's uncommitted edits stay off it, even if the agent
// ran git commit -a. Where the role changed the same file, they come first, in a commit of their own. Where both
// changed the same lines they cannot be parted, and a warning says so. What a role copies from those edits into
// another file counts as its work.
//
// A branch that is checked out, has been moved, or was made by anyone but this role or a predecessor is refused. A
// successor with other work replaces its predecessor's commits, and warns of that.
//
// The branch that keeps unmerged work exists so that nothing is lost, so no hook runs for it. A checkout stays if a
// stopped run needs it, or if it holds what no branch does: a stash, other branches, or changes in an inner
// repository.
//
// # Filters
//
// Every filter counts as required, or a missing git-crypt would commit plain text. A path that was filtered when
// the role began stays filtered, whatever the role does to .gitattributes. So do moves that git can tell, and
// exact copies, except under git-lfs. A filter runs apart from the agent and is the user's copy of the program,
// since it may read keys that the agent may not.
//
// # The store
//
// The store has its own copy of the files, and of up to 1,000 commits that no remote is known to have. So a stopped
// run can go on after the user has rebased and collected garbage.
package worktree
