package app

import (
	"runtime/debug"
	"testing"
)

func TestTheCommitOfABuild(t *testing.T) {
	stamped := []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}, {Key: "vcs.modified", Value: "true"}}
	for _, c := range []struct {
		version  string
		settings []debug.BuildSetting
		want     string
	}{
		{"v1.2.0", stamped, "abc-dirty"},
		{"v0.0.0-20260102030405-0123456789ab", nil, "0123456789ab"},
		{"v1.2.1-0.20260102030405-0123456789ab+dirty", nil, "0123456789ab-dirty"},
		{"v1.2.0", nil, ""},
		{"(devel)", stamped[1:], ""},
	} {
		if got := commitOf(&debug.BuildInfo{Main: debug.Module{Version: c.version}, Settings: c.settings}); got != c.want {
			t.Errorf("%s: got %q, want %q", c.version, got, c.want)
		}
	}
}
