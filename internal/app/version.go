package app

import (
	"runtime/debug"
	"strings"

	"golang.org/x/mod/module"
)

// releasedCommit is set by the linker in scripts/release. Go stamps no commit in a linked git worktree, or that of
// another repository if the worktree lies inside one.
var releasedCommit string

// archivedCommit is filled in by git archive, as .gitattributes asks, for a build from sources that have no repository.
const archivedCommit = "$Format:%H$"

// Version is that of the module that the binary was built from, or "devel".
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// Commit is the one that the binary was built from, with "-dirty" if files differed. Empty means unknown.
func Commit() string {
	if releasedCommit != "" {
		return releasedCommit
	}
	if !strings.HasPrefix(archivedCommit, "$") {
		return archivedCommit
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return commitOf(info)
	}
	return ""
}

// commitOf returns the commit that Go has stamped, or else the start of it that a pseudo-version holds.
func commitOf(info *debug.BuildInfo) string {
	facts := map[string]string{}
	for _, setting := range info.Settings {
		facts[setting.Key] = setting.Value
	}
	version, isDirty := strings.CutSuffix(info.Main.Version, "+dirty")
	commit := facts["vcs.revision"]
	if commit == "" && module.IsPseudoVersion(version) {
		commit, _ = module.PseudoVersionRev(version) // It is one.
	}
	if commit != "" && (isDirty || facts["vcs.modified"] == "true") {
		return commit + "-dirty"
	}
	return commit
}
