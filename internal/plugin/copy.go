package plugin

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/workspace"
)

const (
	maxFiles     = 50_000
	maxTreeBytes = 512 << 20
	// freshTime is how long a copy is kept although nothing names it yet.
	freshTime = time.Hour
)

// A tree is the files of a plugin that go into its copy.
type tree struct {
	root folder
	// files are sorted by name.
	files []file
	// folders are made even if they stay empty.
	folders []string
	// notes tell of what was left out.
	notes []string
}

// A file is a regular one, or a link.
type file struct {
	// name is its path from the root, with slashes.
	name string
	// target is where a link leads, from the link's own folder.
	target string
	mode   fs.FileMode
}

// listFiles finds all of a plugin but for git's own folder, the files that git ignores, which may be private,
// and the links that lead out of it.
func (s Store) listFiles(ctx context.Context, root folder) (*tree, error) {
	t := &tree{root: root}
	ignored := s.ignoredIn(ctx, root)
	var size int64
	err := filepath.WalkDir(string(root), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == string(root) {
			return err
		}
		name := filepath.ToSlash(path[len(root)+1:])
		isOurs := name == filepath.ToSlash(filepath.Dir(entryFile)) || entry.IsDir() && s.isOwnFolder(path)
		if strings.EqualFold(entry.Name(), ".git") || ignored[name] || isOurs {
			if entry.IsDir() {
				return filepath.SkipDir
			}
			return nil
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			t.folders = append(t.folders, name)
		case info.Mode().IsRegular():
			size += info.Size()
			t.files = append(t.files, file{name: name, mode: modeOf(info)})
		case info.Mode()&fs.ModeSymlink != 0:
			t.addLink(name)
		}
		if len(t.files)+len(t.folders) > maxFiles || size > maxTreeBytes {
			return fmt.Errorf("it is too large: a plugin may have %d files and folders, of %d MiB in all; "+
				"give it a folder of its own", maxFiles, maxTreeBytes>>20)
		}
		return ctx.Err()
	})
	return t, err
}

// isOwnFolder reports whether dir holds glmflow's state or settings. Agents may read a copy, and not those.
func (s Store) isOwnFolder(dir string) bool {
	return slices.ContainsFunc([]string{s.Settings.StateDir, s.Settings.ConfigDir}, func(own string) bool {
		resolved, err := filepath.EvalSymlinks(own)
		return err == nil && resolved == dir
	})
}

// modeOf keeps only whether a file is a program, as git does.
func modeOf(info fs.FileInfo) fs.FileMode {
	if info.Mode()&0o100 != 0 {
		return 0o755
	}
	return 0o644
}

// ignoredIn returns the files and folders that git ignores, unless it ignores the plugin as a whole.
func (s Store) ignoredIn(ctx context.Context, root folder) map[string]bool {
	w, err := workspace.Open(string(root), s.Settings.ChildEnviron())
	if err != nil {
		return nil
	}
	if _, err := w.Git(ctx, workspace.Command{Args: []string{"check-ignore", "--quiet", "."}}); workspace.GitExitCode(err) != 1 {
		return nil // It is ignored, or in no repository.
	}
	list := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"}
	names, _ := w.Git(ctx, workspace.Command{Args: list}) // The same git has just answered.
	ignored := map[string]bool{}
	for name := range strings.SplitSeq(names, "\x00") {
		ignored[strings.TrimSuffix(name, "/")] = true
	}
	return ignored
}

// addLink has a link lead straight to its final target, so that it takes no way round outside the copy.
func (t *tree) addLink(name string) {
	target, err := t.root.resolve(name)
	if err == nil {
		target, err = filepath.Rel(filepath.Dir(t.pathOf(name)), target)
	}
	if err != nil {
		t.notes = append(t.notes, fmt.Sprintf("the link %s leads to nothing in the plugin, and is left out", name))
		return
	}
	t.files = append(t.files, file{name: name, target: target})
}

func (t *tree) pathOf(name string) string {
	return filepath.Join(string(t.root), filepath.FromSlash(name))
}

// leaveOut drops the files whose absolute paths isUnwanted reports, but for those that are needed.
func (t *tree) leaveOut(isUnwanted func(path string) bool, needed []string) {
	t.files = slices.DeleteFunc(t.files, func(f file) bool {
		return isUnwanted(t.pathOf(f.name)) && !slices.Contains(needed, t.pathOf(f.name))
	})
}

// addCopy puts a tree into the store with an entry, unless it is there already, and returns its digest.
func (s Store) addCopy(t *tree, entry map[string]any) (string, error) {
	entryText, err := json.Marshal(entry)
	if err != nil {
		return "", err
	}
	digest, err := t.copyTo("", entryText)
	if err != nil {
		return "", err
	}
	// The time keeps prune away until a list or a run names the copy.
	if now := time.Now(); os.Chtimes(s.path("copies", digest), now, now) == nil {
		return digest, nil
	}
	if err := os.MkdirAll(s.path("copies"), 0o700); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(s.path("copies"), "draft-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	// A file may have changed meanwhile, so the digest that counts is that of what is written.
	if digest, err = t.copyTo(draft, entryText); err != nil {
		return "", err
	}
	if err := os.Rename(draft, s.path("copies", digest)); err != nil && !isFolder(s.path("copies", digest)) {
		return "", err
	}
	return digest, nil
}

// copyTo writes the tree and its entry into dir, and returns their digest. With no dir it only takes that.
func (t *tree) copyTo(dir string, entry []byte) (string, error) {
	whole := sha256.New()
	add := func(f file, content io.Reader) error {
		own := sha256.New()
		err := writeFile(dir, f, io.TeeReader(content, own))
		_, _ = fmt.Fprintf(whole, "%q %q %o %x\n", f.name, filepath.ToSlash(f.target), f.mode, own.Sum(nil))
		return err
	}
	for _, name := range append(t.folders, filepath.Dir(entryFile)) {
		if dir != "" {
			if err := os.Mkdir(filepath.Join(dir, name), 0o755); err != nil {
				return "", err
			}
		}
	}
	if err := add(file{name: entryFile, mode: 0o644}, bytes.NewReader(entry)); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(string(t.root))
	if err != nil {
		return "", err
	}
	defer func() { _ = root.Close() }()
	for _, f := range t.files {
		content := io.NopCloser(bytes.NewReader(nil))
		if f.target == "" {
			if content, err = root.Open(f.name); err != nil {
				return "", err
			}
		}
		if err := errors.Join(add(f, content), content.Close()); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", whole.Sum(nil)), nil
}

// writeFile makes a file or a link in dir. With no dir it only reads the content.
func writeFile(dir string, f file, content io.Reader) error {
	path := filepath.Join(dir, filepath.FromSlash(f.name))
	if dir == "" {
		_, err := io.Copy(io.Discard, content)
		return err
	}
	if f.target != "" {
		return os.Symlink(f.target, path)
	}
	written, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(written, content)
	return errors.Join(err, written.Close())
}

func isFresh(entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) < freshTime
}

// Strays tells of the links that an install would leave out of a plugin, and refuses one that is too large.
func (s Store) Strays(ctx context.Context, p *Plugin) ([]string, error) {
	files, err := s.listFiles(ctx, folder(p.Root))
	return files.notes, err
}
