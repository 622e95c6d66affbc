package undo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/workspace"
	"github.com/glmflow/glmflow/internal/workspace/versions"
)

// A disk moves files between a folder and the store. It follows no link.
type disk struct {
	// root is the folder.
	root *os.Root
	// store has the versions.
	store *versions.Store
	// drafts notes the files that are being written.
	drafts atomicfile.Drafts
}

// A look is what a name held at one moment. It is zero if that was no file or link.
type look struct {
	// digest is as a survey would give it.
	digest string
	// info is the file's Lstat.
	info fs.FileInfo
}

// openDisk returns the disk of a workspace. Close it.
func openDisk(at Place) (*disk, error) {
	root, err := os.OpenRoot(at.Workspace.Root())
	store := versions.In(at.StateDir, at.Secrets...)
	return &disk{root: root, store: store, drafts: atomicfile.DraftsIn(at.StateDir)}, err
}

func (d *disk) close() { _ = d.root.Close() }

func (d *disk) abs(name string) string { return filepath.Join(d.root.Name(), workspace.Unspell(name)) }

func (d *disk) lstat(name string) (fs.FileInfo, error) { return d.root.Lstat(workspace.Unspell(name)) }

// isMissing reports whether there is nothing of that name, not even a folder.
func (d *disk) isMissing(name string) bool {
	_, err := d.lstat(path.Clean(name))
	return err != nil
}

// look returns the file or link at name. What lies behind a link is no file of that name.
func (d *disk) look(name string) (look, error) {
	if d.blocker(name) != "" {
		return look{}, nil
	}
	info, err := d.lstat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return look{}, nil
	} else if err != nil {
		return look{}, err
	}
	v, _ := versions.Read(d.abs(name), info)
	return look{digest: v.Digest(), info: info}, nil
}

// blocker returns the link or file that stands where a folder above name should be.
func (d *disk) blocker(name string) (found string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := d.lstat(dir); err == nil && !info.IsDir() {
			found = dir
		}
	}
	return found
}

// missingFolder returns the outermost of the folders above name that do not exist, or "".
func (d *disk) missingFolder(name string) (found string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := d.lstat(dir); err != nil || !info.IsDir() {
			found = dir
		}
	}
	return found
}

// keep copies a file to the store, and returns the copy's digest.
func (d *disk) keep(name string, info fs.FileInfo) (digest string, err error) {
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		var target string
		if target, err = d.root.Readlink(workspace.Unspell(name)); err == nil {
			digest, err = d.store.Keep(fs.ModeSymlink, bytes.NewReader([]byte(target)))
		}
	case 0:
		var file *os.File
		if file, err = d.root.Open(workspace.Unspell(name)); err == nil {
			digest, err = d.store.Keep(info.Mode().Perm(), file)
			_ = file.Close()
		}
	default:
		err = errors.New("it is neither a file nor a link")
	}
	if err != nil && !errors.Is(err, versions.ErrSecret) {
		err = fmt.Errorf("no copy of it can be made: %w", err)
	}
	return digest, err
}

// A swap is the exchange of one file for a stored version.
type swap struct {
	// name is the file's.
	name string
	// from is the digest that it must have until then. Empty means that there is no such file.
	from string
	// to is the digest of the version. Empty means that the file is removed.
	to string
	// modified is the time that the new file gets. Zero means now.
	modified time.Time
}

// apply carries out a swap by a rename, so that nothing is written through a link, or left half done.
func (d *disk) apply(s swap) error {
	name := workspace.Unspell(s.name)
	if s.to == "" {
		if err := d.confirm(s); err != nil {
			return err
		}
		return d.root.Remove(name)
	}
	if dir := d.blocker(s.name); dir != "" {
		return fmt.Errorf("%s is now a link or a file, and no folder", dir)
	}
	version, err := d.store.Open(s.to)
	if err != nil {
		return err
	}
	defer version.Close()
	if err := d.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return d.drafts.With(filepath.Dir(d.abs(s.name)), func(abs string) error {
		draft := path.Join(path.Dir(name), filepath.Base(abs))
		err := d.writeDraft(draft, version, s.modified)
		if err == nil {
			err = d.confirm(s)
		}
		if err == nil {
			err = d.replace(draft, name)
		}
		if err != nil {
			_ = d.root.Remove(draft)
		}
		return err
	})
}

// confirm looks at a file once more just before its swap, since a person may have saved it meanwhile.
func (d *disk) confirm(s swap) error {
	now, err := d.look(s.name)
	if err == nil && now.digest != s.from {
		return errors.New("it has changed just now")
	}
	return err
}

// writeDraft and replace take names as they are on the disk.
func (d *disk) writeDraft(draft string, version *versions.Reader, modified time.Time) error {
	if version.Mode.Type() == fs.ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(version, versions.MaxBytes))
		if err != nil {
			return err
		}
		return d.root.Symlink(string(target), draft)
	}
	file, err := d.root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, version)
	err = errors.Join(err, file.Chmod(version.Mode.Perm()), file.Close())
	if err == nil && !modified.IsZero() {
		err = d.root.Chtimes(draft, modified, modified)
	}
	return err
}

func (d *disk) replace(draft, name string) error {
	info, err := d.root.Lstat(name)
	if err == nil && info.IsDir() {
		if err := d.root.Remove(name); err != nil { // It is not empty.
			return syscall.EISDIR
		}
	}
	return d.root.Rename(draft, name)
}

// removeFolders removes the folders above name that are empty, from the inside, until mayGo says no.
func (d *disk) removeFolders(name string, mayGo func(dir string) bool) {
	for dir := path.Dir(name); dir != "." && mayGo(dir); dir = path.Dir(dir) {
		if err := d.root.Remove(workspace.Unspell(dir)); err != nil { // It holds more.
			return
		}
	}
}
