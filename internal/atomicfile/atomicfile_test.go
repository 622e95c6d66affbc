//go:build unix

package atomicfile_test

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/glmflow/glmflow/internal/atomicfile"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func holds(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(name); string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
	}
}

func TestTheOldFileIsReplacedAndNotWrittenTo(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("old", []byte("old"), 0o600), os.Link("old", "hard"), os.Symlink("old", "soft"))
	for _, name := range []string{"hard", "soft"} {
		check(t, atomicfile.Write(name, []byte("new"), atomicfile.Options{Mode: 0o600, Flush: true}))
		holds(t, name, "new")
		holds(t, "old", "old")
	}
}

func TestTheModeAndTheTime(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o077))
	modified := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	for want, exact := range map[fs.FileMode]bool{0o600: false, 0o664: true} {
		check(t, atomicfile.Write("file", nil, atomicfile.Options{Mode: 0o664, Exact: exact, Modified: modified}))
		info, err := os.Stat("file")
		check(t, err)
		if info.Mode() != want || !info.ModTime().Equal(modified) {
			t.Errorf("with Exact %v, got %v, %v", exact, info.Mode(), info.ModTime())
		}
	}
}

func TestAFailureLeavesAllAsItWas(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.MkdirAll("folder/inner", 0o700), os.WriteFile("draft", []byte("another's"), 0o600))
	if atomicfile.Write("folder", []byte("new"), atomicfile.Options{Mode: 0o600}) == nil {
		t.Error("a folder was replaced")
	}
	err := atomicfile.Write("file", []byte("new"), atomicfile.Options{Mode: 0o600, Draft: "draft"})
	if !errors.Is(err, fs.ErrExist) {
		t.Errorf("with a draft that exists, got %v", err)
	}
	holds(t, "draft", "another's")
	if entries, _ := os.ReadDir("."); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}
