// Package versions keeps versions of files, compressed, under their digests.
//
// A version is written by a rename and checked against its digest when it is read, so any number of
// processes may add to a store, and a damaged version is never handed out.
package versions

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/glmflow/glmflow/internal/atomicfile"
)

// MaxBytes is the size of the largest file that a survey reads and copies.
const MaxBytes = 4 << 20

// ErrMissing says that a version was never kept, or is damaged.
var ErrMissing = errors.New("no copy of it is kept")

// A Version is a file's or a link's content at one moment.
type Version struct {
	// Mode holds the type and the permissions.
	Mode fs.FileMode
	// Data is a file's bytes, or a link's target.
	Data []byte
}

// Read returns the version at path, of which info is the Lstat. If it cannot be kept, since it is
// too large, unreadable or special, its size and time stand for its content.
func Read(path string, info fs.FileInfo) (v Version, keepable bool) {
	v.Mode = info.Mode() & (fs.ModeType | fs.ModePerm)
	err := ErrMissing
	if v.IsLink() {
		var target string
		target, err = os.Readlink(path)
		v = Version{fs.ModeSymlink, []byte(target)}
	} else if v.Mode.IsRegular() && info.Size() <= MaxBytes {
		v.Data, err = os.ReadFile(path)
	}
	if err != nil {
		return Version{v.Mode | fs.ModeIrregular, fmt.Appendf(nil, "%d %d", info.Size(), info.ModTime().UnixNano())}, false
	}
	return v, true
}

// IsLink reports whether it is a symbolic link's.
func (v Version) IsLink() bool { return v.Mode.Type() == fs.ModeSymlink }

func (v Version) writeTo(w io.Writer) {
	_, _ = fmt.Fprintf(w, "%o\n", uint32(v.Mode)) // A fault shows again when the writer is closed.
	_, _ = w.Write(v.Data)
}

// Digest differs whenever the mode or the data does.
func (v Version) Digest() string {
	hash := sha256.New()
	v.writeTo(hash)
	return digestOf(hash)
}

func digestOf(sum hash.Hash) string { return base64.RawURLEncoding.EncodeToString(sum.Sum(nil)[:15]) }

// A Store is a folder of versions. It is safe for concurrent use.
type Store struct {
	dir     string
	secrets []string
	writers sync.Pool
}

// In returns the store of a state folder. Its own folder is made when it is first held. It takes no
// version that holds one of the secrets.
func In(stateDir string, secrets ...string) *Store {
	return &Store{dir: filepath.Join(stateDir, "contents"), secrets: secrets}
}

// path is in hexadecimal, since a file system may not tell cases apart.
func (s *Store) path(digest string) string {
	sum, _ := base64.RawURLEncoding.DecodeString(digest) // What is no digest names no version.
	name := hex.EncodeToString(sum) + ".z"
	return filepath.Join(s.dir, name[:2], name[2:])
}

// Hold keeps Sweep out until release is called. Call it around Put and Keep.
func (s *Store) Hold() (release func(), err error) { return s.lock((*flock.Flock).RLock) }

func (s *Store) lock(take func(*flock.Flock) error) (release func(), err error) {
	lock := flock.New(filepath.Join(s.dir, "lock"))
	if err = os.MkdirAll(s.dir, 0o700); err == nil {
		err = take(lock)
	}
	return func() { _ = lock.Unlock() }, err
}

// Put adds a version under its digest, unless it is there or holds a secret.
func (s *Store) Put(digest string, v Version) error {
	path := s.path(digest)
	if info, err := os.Stat(path); err == nil && info.Size() > 0 { // A loss of power may leave an empty file.
		return nil
	}
	if slices.ContainsFunc(s.secrets, func(secret string) bool { return bytes.Contains(v.Data, []byte(secret)) }) {
		return nil
	}
	var packed bytes.Buffer
	writer, _ := s.writers.Get().(*flate.Writer)
	if writer == nil {
		writer, _ = flate.NewWriter(nil, flate.BestSpeed) // The level is valid.
	}
	writer.Reset(&packed)
	v.writeTo(writer)
	_ = writer.Close()
	s.writers.Put(writer)

	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, packed.Bytes(), atomicfile.Options{Mode: 0o600})
}

// Sweep deletes all but the versions that needed returns, and says how many bytes that freed. Nothing
// is added meanwhile. If needed returns nil, all stay.
func (s *Store) Sweep(needed func() (digests map[string]bool, err error)) (freed int64, err error) {
	if _, err := os.Stat(s.dir); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	release, err := s.lock((*flock.Flock).Lock)
	if err != nil {
		return 0, err
	}
	defer release()
	digests, err := needed()
	if digests == nil || err != nil {
		return 0, err
	}
	spared := map[string]bool{filepath.Join(s.dir, "lock"): true}
	for digest := range digests {
		spared[s.path(digest)] = true
	}
	err = filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || spared[path] {
			return err
		}
		if info, err := entry.Info(); err == nil {
			freed += info.Size()
		}
		return os.Remove(path)
	})
	return freed, err
}
