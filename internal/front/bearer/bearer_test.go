//go:build unix

package bearer_test

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/glmflow/glmflow/internal/front/bearer"
)

func TestOnlyTheWholeTokenUnderItsSchemeIsAccepted(t *testing.T) {
	for header, want := range map[string]bool{
		"Bearer secret": true, "bearer secret": true,
		"Bearer SECRET": false, "Bearer secre": false, "Bearer secrets": false,
		"Basic secret": false, "secret": false, "": false,
	} {
		request := &http.Request{Header: http.Header{"Authorization": {header}}}
		if bearer.Matches(bearer.Given(request), "secret") != want {
			t.Errorf("%q is accepted: %v", header, !want)
		}
	}
}

func TestServersThatStartAtOnceAgreeOnOneToken(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "token")
	tokens := make([]string, 8)
	var servers sync.WaitGroup
	for i := range tokens {
		servers.Go(func() {
			var err error
			tokens[i], err = bearer.Load(path)
			if err != nil {
				t.Error(err)
			}
		})
	}
	servers.Wait()
	if distinct := slices.Compact(tokens); len(distinct) != 1 || len(distinct[0]) < 32 {
		t.Errorf("got %q", distinct)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
	if other, _ := bearer.Load(path + "2"); other == tokens[0] {
		t.Error("two files have the same token")
	}
}

func TestATokenThatCouldBeReadOrGuessedIsRefused(t *testing.T) {
	for _, c := range []struct {
		text string
		mode fs.FileMode
		want string
	}{
		{strings.Repeat("x", 40), 0o640, "other users can read"},
		{"short" + strings.Repeat("\n", 40), 0o600, "fewer than 16 characters"},
	} {
		path := filepath.Join(t.TempDir(), "token")
		if err := errors.Join(os.WriteFile(path, []byte(c.text), c.mode), os.Chmod(path, c.mode)); err != nil {
			t.Fatal(err)
		}
		if _, err := bearer.Load(path); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
