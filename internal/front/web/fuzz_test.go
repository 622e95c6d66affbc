package web

import (
	"strings"
	"testing"
)

func FuzzEveryPartOfAPatchIsKept(f *testing.F) {
	f.Add("diff --git \"a/\\347\" \"b/\\347\"\nold mode 1\n--- a\n+++ b\n@@ -1 +1 @@\n-a\n+b\ndiff --git a/x b/x\nBinary files differ\n")
	f.Fuzz(func(t *testing.T, patch string) {
		files := splitPatch(strings.TrimSuffix(patch, "\n") + "\ndiff --git a/the end b/the end\n--- a\n+++ b\n@@ -0,0 +1 @@\n+last\n")
		if last := files[len(files)-1]; last.Path != "the end" || !strings.HasSuffix(last.Patch, "+last\n") {
			t.Errorf("after %q comes %+v", patch, last)
		}
	})
}
