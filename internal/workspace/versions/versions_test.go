//go:build unix

package versions_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/workspace/versions"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, store *versions.Store, text string) (digest string) {
	t.Helper()
	v := versions.Version{Mode: 0o644, Data: []byte(text)}
	check(t, store.Put(v.Digest(), v))
	return v.Digest()
}

func TestFilesAndLinksComeBackAsTheyWereRead(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("plain", []byte("a\nb"), 0o600), os.WriteFile("program", []byte("a\nb"), 0o700),
		os.Symlink("plain", "link"), os.WriteFile("large", nil, 0o600), os.Truncate("large", versions.MaxBytes+1))
	store := versions.In(t.TempDir())
	for name, want := range map[string]versions.Version{
		"plain":   {Mode: 0o600, Data: []byte("a\nb")},
		"program": {Mode: 0o700, Data: []byte("a\nb")},
		"link":    {Mode: fs.ModeSymlink, Data: []byte("plain")},
	} {
		info, err := os.Lstat(name)
		check(t, err)
		read, keepable := versions.Read(name, info)
		check(t, store.Put(read.Digest(), read))
		if got, err := store.Get(read.Digest()); !keepable || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	info, err := os.Lstat("large")
	check(t, err)
	if _, keepable := versions.Read("large", info); keepable {
		t.Error("a file above the limit can be kept")
	}
}

func TestAVersionWithASecretIsNotKept(t *testing.T) {
	store := versions.In(t.TempDir(), "hunter2")
	if v, err := store.Get(put(t, store, "KEY=hunter2\n")); err == nil {
		t.Errorf("got %q", v.Data)
	}
}

func TestADamagedVersionIsRefusedAndCanBeMended(t *testing.T) {
	dir := t.TempDir()
	store := versions.In(dir)
	digest := put(t, store, "text")
	files, _ := filepath.Glob(filepath.Join(dir, "contents", "*", "*.z"))
	if len(files) != 1 {
		t.Fatalf("the store holds %v", files)
	}
	check(t, os.WriteFile(files[0], []byte("rubbish"), 0o600))
	if _, err := store.Get(digest); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
	if v, err := store.Get(put(t, store, "text")); string(v.Data) != "text" {
		t.Errorf("got %q, %v", v.Data, err)
	}
}

func TestASweepSparesWhatIsNeeded(t *testing.T) {
	store := versions.In(t.TempDir())
	needed, other := put(t, store, "needed"), put(t, store, "other")
	sweep := func(digests map[string]bool) int64 {
		freed, err := store.Sweep(func() (map[string]bool, error) { return digests, nil })
		check(t, err)
		return freed
	}
	if freed := sweep(nil); freed != 0 {
		t.Errorf("%d bytes went, though what is needed was not known", freed)
	}
	if sweep(map[string]bool{needed: true}) == 0 {
		t.Error("nothing was freed")
	}
	_, err := store.Get(needed)
	check(t, err)
	if _, err := store.Get(other); err == nil {
		t.Error("a version that is not needed stayed")
	}
}
