package app

import "runtime/debug"

// Version is that of the module that the binary was built from, or "devel".
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// Commit is the one that the binary was built from, with "-dirty" if files differed. Empty means unknown.
func Commit() string {
	facts := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			facts[setting.Key] = setting.Value
		}
	}
	if facts["vcs.modified"] == "true" {
		return facts["vcs.revision"] + "-dirty"
	}
	return facts["vcs.revision"]
}
