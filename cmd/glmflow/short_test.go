//go:build unix

package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// shortTests names the end-to-end tests that run with -short too: a quick one for each main path.
// Every other test that makes a user is left out then.
var shortTests = []string{
	"TestScripts/show",
	"TestAPipelineThatFinishedOutOfOrderResumesWithOneCall",
	"TestWorkThatMovesPastAnEditRunsAgain",
	"TestUndoRefusesFileByFile",
	"TestAFaultyScriptBecomesADraft",
	"TestTheWebViewLetsInOnlyItsOwnPage",
	"TestTheReleasedStateGoesOn",
}

// skipIfShort skips a test under -short, unless shortTests names it or a test that it is part of.
func skipIfShort(t testing.TB) {
	t.Helper()
	isNamed := func(short string) bool { return strings.HasPrefix(t.Name()+"/", short+"/") }
	if testing.Short() && !slices.ContainsFunc(shortTests, isNamed) {
		t.Skip("it is an end-to-end test, and not among shortTests")
	}
}

func TestEachShortTestExists(t *testing.T) {
	var known strings.Builder
	sources, _ := filepath.Glob("*_test.go")
	for _, source := range sources {
		known.WriteString(readFile(t, source))
	}
	scripts, _ := filepath.Glob("testdata/*.txtar")
	for _, script := range scripts {
		known.WriteString("func TestScripts/" + strings.TrimSuffix(filepath.Base(script), ".txtar") + "(")
	}
	for _, name := range shortTests {
		if !strings.Contains(known.String(), "func "+name+"(") {
			t.Errorf("shortTests names %s, and there is no such test", name)
		}
	}
}
