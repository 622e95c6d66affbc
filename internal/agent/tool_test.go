//go:build unix

package agent_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// use has the model make one call, and returns what it is told.
func (r *rig) use(name string, arguments object) string {
	r.Helper()
	got := r.ask(plain(), modeltest.Call(name, arguments), finished())
	r.must(got.err)
	text := got.requests[1].Last().Content
	if len(text) > 50<<10 {
		r.Errorf("%s %v gives %d bytes", name, arguments, len(text))
	}
	return text
}

func (r *rig) expect(name string, arguments object, parts ...string) {
	r.Helper()
	got := r.use(name, arguments)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			r.Errorf("%s %.200v: %.300q lacks %q", name, arguments, got, part)
		}
	}
}

func TestRead(t *testing.T) {
	r := newRig(t)
	for name, text := range map[string]string{
		"three": "\uFEFFa\r\nb\r\nc", "empty": "", "binary": "a\x00b", "utf16": "\xff\xfeh\x00i\x00",
		"many": strings.Repeat("x\n", 2500), "wide": strings.Repeat(strings.Repeat("x", 999)+"\n", 100), "minified": strings.Repeat("é", 200_000) + "\nend",
	} {
		r.write(name, text)
	}
	r.must(syscall.Mkfifo(r.path("pipe"), 0o600))
	r.expect("read_file", object{"path": "/home/me/project/three"}, "If you mean the file three,")
	r.expect("read_file", object{"path": "src/four"}, "use glob with the pattern **/four")
	if got := r.use("read_file", object{"path": "three"}); got != "1\ta\n2\tb\n3\tc\n" {
		t.Errorf("got %q", got)
	}
	if got := r.use("read_file", object{"path": "three", "offset": "2", "limit": 1}); !strings.HasPrefix(got, "2\tb\n(") || !strings.Contains(got, "offset 3") {
		t.Errorf("got %q", got)
	}
	r.expect("read_file", object{"path": "three", "offset": 4}, "ends at line 3")
	for path, want := range map[string]string{
		"empty": "is empty", "binary": "binary file", "utf16": "1\thi", "many": "offset 2001", "wide": "offset 50",
		"minified": "use shell)\n2\tend", "pipe": "not a regular file", ".": "is a folder", "missing": "no such file",
	} {
		r.expect("read_file", object{"path": path}, want)
	}
}

func TestSearch(t *testing.T) {
	r := newRig(t)
	for i := range 501 {
		r.write(fmt.Sprintf("%03d.txt", i), "hay\nneedle "+strings.Repeat("x", 500))
	}
	r.expect("glob", object{"pattern": "00{1,2}.*"}, "001.txt\n002.txt")
	r.expect("glob", object{"pattern": "*"}, "more than these 500", "narrow")
	r.expect("glob", object{"pattern": "*.go"}, "No file matches")
	r.expect("grep", object{"pattern": "(?i)^NEED", "glob": "007.*"}, "007.txt:2:needle", "x…")
	r.expect("grep", object{"pattern": "hay"}, "more than these 200")
	r.expect("grep", object{"pattern": "needle"}, "narrow")
	r.expect("grep", object{"pattern": "("}, "Error", "RE2")
}

func TestGlobSkipsIgnoredFiles(t *testing.T) {
	r := newRig(t)
	r.use("shell", object{"command": "git init -q"})
	for name, text := range map[string]string{".gitignore": "a.log", "a.log": "", "a.txt": ""} {
		r.write(name, text)
	}
	if got := r.use("glob", object{"pattern": "a.*"}); got != "a.txt" {
		t.Errorf("got %q", got)
	}
}

func TestFileToolsStayInTheWorkspace(t *testing.T) {
	r, outside := newRig(t), t.TempDir()
	file := filepath.Join(outside, "a")
	r.must(os.WriteFile(file, []byte("old"), 0o600))
	r.must(os.Symlink(outside, r.path("link")))
	for _, path := range []string{file, "link/a", filepath.Join("..", filepath.Base(outside), "a")} {
		r.expect("read_file", object{"path": path}, "outside the workspace")
		r.expect("write_file", object{"path": path, "content": "new"}, "outside the workspace")
		r.expect("edit_file", object{"path": path, "old_string": "old", "new_string": "new"}, "outside the workspace")
	}
	if got := r.read("link/a"); got != "old" {
		t.Errorf("the file outside holds %q", got)
	}
}

func TestWrite(t *testing.T) {
	r := newRig(t)
	r.use("write_file", object{"path": "new/dir/a", "content": "one\n"})
	r.write("new/dir/dos", "a\r\n")
	r.must(os.Symlink("new/dir/dos", r.path("link")))
	before, err := os.Open(r.path("new/dir/dos"))
	r.must(err)
	defer func() { _ = before.Close() }()
	r.use("write_file", object{"path": "link", "content": "b\nc\n"})
	r.expect("write_file", object{"path": "new/dir", "content": ""}, "folder")
	entries, _ := os.ReadDir(r.path("new/dir"))
	if r.read("new/dir/a") != "one\n" || r.read("new/dir/dos") != "b\r\nc\r\n" || len(entries) != 2 {
		t.Errorf("%q and %q among %v", r.read("new/dir/a"), r.read("new/dir/dos"), entries)
	}
	seen := make([]byte, 9)
	if n, _ := before.Read(seen); string(seen[:n]) != "a\r\n" {
		t.Errorf("a reader of the old file sees %q, so it was written in place", seen[:n])
	}
}

func TestEdit(t *testing.T) {
	for _, c := range []struct {
		text, from, to string
		all            bool
		// want is the new text. Empty means that the edit is refused.
		want, says string
	}{
		{text: "a\nb\nc\n", from: "b\n", to: "", want: "a\nc\n", says: "line 2"},
		{text: "\uFEFFa\r\nb\r\nc", from: "a\nb", to: "x\ny\nz", want: "\uFEFFx\r\ny\r\nz\r\nc"},
		{text: "a\r\nb\nc\n\xe9\r\nd\n", from: "b", to: "x\r\ny", want: "a\r\nx\ny\nc\n\xe9\r\nd\n"},
		{text: "a\r\nb\r\na\r\n", from: "a", to: "aa", all: true, want: "aa\r\nb\r\naa\r\n", says: "lines 1, 3"},
		{text: "a\nb\na\n", from: "a", to: "x", says: "matches 2 places in f (lines 1, 3)"},
		{text: "a\na\na\n", from: "a\na", to: "x", says: "matches 2 places"},
		{text: "x\nif a {\n\treturn b\n}\n", from: "if a {\n    return b", to: "y", says: "starts at line 2, so copy from this, spaces and tabs included:\nif a {\n\treturn b"},
		{text: "a", from: "zzz", to: "x", says: "read the file again"},
		{text: "a", from: "", to: "x", says: "old_string is empty"},
		{text: "a", from: "a", to: "a", says: "the same"},
		{text: "a\x00", from: "a", to: "b", says: "binary"},
	} {
		r := newRig(t)
		r.write("f", c.text)
		r.must(os.Chmod(r.path("f"), 0o777))
		r.expect("edit_file", object{"path": "f", "old_string": c.from, "new_string": c.to, "replace_all": c.all}, c.says)
		if c.want == "" {
			c.want = c.text
		}
		info, err := os.Stat(r.path("f"))
		r.must(err)
		if r.read("f") != c.want || info.Mode() != 0o777 {
			t.Errorf("%+v: the file is %q, %s", c, r.read("f"), info.Mode())
		}
	}
}

func TestEditsOfOneFileAtOnceAreAllKept(t *testing.T) {
	r := newRig(t)
	const letters = "abcdefghijklmnop"
	r.write("f", letters)
	var asks sync.WaitGroup
	for letter := range strings.SplitSeq(letters, "") {
		asks.Go(func() {
			r.ask(plain(), modeltest.Call("edit_file", object{"path": "f", "old_string": letter, "new_string": strings.ToUpper(letter)}), finished())
		})
	}
	if asks.Wait(); r.read("f") != strings.ToUpper(letters) {
		t.Errorf("the file is %s", r.read("f"))
	}
}

func TestShell(t *testing.T) {
	r := newRig(t)
	r.write("a", "in the workspace")
	r.expect("shell", object{"command": "cat a; cat; echo ' oops' >&2; exit 3"}, "in the workspace oops\n(exit code 3)")
	r.expect("shell", object{"command": "seq 200000"}, "1\n2\n", "is left out", "200000\n(exit code 0)")
	r.expect("shell", object{"command": "echo begun; tail -f a", "timeout_seconds": 1}, "timed out after 1 s", "begun")
	for _, lines := range []int{1900, 9000} {
		r.write("keys", "x"+strings.Repeat(secret+"\n", lines))
		if got := r.use("shell", object{"command": "cat keys"}); strings.Contains(got, "sk-") || strings.Contains(got, "f\n") {
			t.Errorf("a cut in %d lines leaves part of a key", lines)
		}
	}
}

func TestCancelDuringACommandKeepsItsOutput(t *testing.T) {
	r := newRig(t)
	r.must(syscall.Mkfifo(r.path("started"), 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		r.read("started")
		cancel()
	}()
	got := r.askAt(ctx, modeltest.Script(t, modeltest.Call("shell", object{"command": "echo begun; echo > started; tail -f /dev/null"})), plain())
	if text := got.turns[2].Text; !errors.Is(got.err, context.Canceled) || !strings.Contains(text, "unknown") || !strings.Contains(text, "begun") {
		t.Errorf("%v, %q", got.err, text)
	}
}
