package versions

import (
	"bufio"
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/glmflow/glmflow/internal/atomicfile"
)

// ErrSecret says that content was not copied, because it holds a secret.
var ErrSecret = errors.New("it holds a provider's key, which is never copied")

// Keep adds content of any size to the store, and returns its digest. mode is as in a Version. Unlike Put, it
// checks a copy that is there already, flushes the copy to the disk, and fails if it may make none.
func (s *Store) Keep(mode fs.FileMode, content io.ReadSeeker) (digest string, err error) {
	finder := &secretFinder{secrets: s.secrets}
	digest, err = writeVersion(finder, mode, content)
	if err != nil {
		return "", err
	}
	if s.Check(digest) != nil {
		err = s.pack(digest, mode, content)
	}
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(s.path(digest), os.O_WRONLY, 0)
	if err != nil {
		return "", err
	}
	return digest, errors.Join(file.Sync(), file.Close())
}

// pack reads content again from its start, and stores it if it still has the digest.
func (s *Store) pack(digest string, mode fs.FileMode, content io.ReadSeeker) error {
	path := s.path(digest)
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.WriteWith(path, atomicfile.Options{Mode: 0o600}, func(file io.Writer) error {
		buffer := bufio.NewWriter(file)
		packer, _ := flate.NewWriter(buffer, flate.BestSpeed) // The level is valid.
		again, err := writeVersion(packer, mode, content)
		if err == nil && again != digest {
			err = errors.New("it changed while it was copied")
		}
		if err != nil {
			return err
		}
		return errors.Join(packer.Close(), buffer.Flush())
	})
}

// writeVersion writes content to w as the store has it before it is compressed, and returns its digest.
func writeVersion(w io.Writer, mode fs.FileMode, content io.Reader) (string, error) {
	hash := sha256.New()
	both := io.MultiWriter(hash, w)
	Version{Mode: mode}.writeTo(both)
	_, err := io.Copy(both, content)
	return digestOf(hash), err
}

// A secretFinder fails with ErrSecret once a secret has been written to it, in however many pieces.
type secretFinder struct {
	// secrets are what it looks for.
	secrets []string
	// tail holds the last bytes, in which a secret may have begun.
	tail []byte
}

func (f *secretFinder) Write(p []byte) (int, error) {
	f.tail = append(f.tail, p...)
	longest := 0
	for _, secret := range f.secrets {
		if bytes.Contains(f.tail, []byte(secret)) {
			return 0, ErrSecret
		}
		longest = max(longest, len(secret))
	}
	f.tail = append(f.tail[:0], f.tail[max(0, len(f.tail)-longest):]...)
	return len(p), nil
}

// A Reader gives the data of a stored version. If that is damaged, it fails in place of ending.
type Reader struct {
	// Mode is as in a Version.
	Mode fs.FileMode

	// file is the stored one.
	file *os.File
	// data unpacks it, and feeds hash.
	data *bufio.Reader
	// hash is of all that has been unpacked.
	hash hash.Hash
	// digest is what that must come to.
	digest string
}

// Open returns the version with a digest, whatever its size. One that proves damaged is removed, so that it
// can be stored anew. Close the Reader.
func (s *Store) Open(digest string) (*Reader, error) {
	file, err := os.Open(s.path(digest))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrMissing
	} else if err != nil {
		return nil, err
	}
	r := &Reader{file: file, hash: sha256.New(), digest: digest}
	r.data = bufio.NewReader(io.TeeReader(flate.NewReader(file), r.hash))
	// The digest tells whether these went well.
	header, _ := r.data.ReadSlice('\n')
	_, _ = fmt.Sscanf(string(header), "%o", (*uint32)(&r.Mode))
	return r, nil
}

// Read implements io.Reader.
func (r *Reader) Read(p []byte) (int, error) {
	n, err := r.data.Read(p)
	_, isOfDisk := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil || isOfDisk:
		return n, err
	case digestOf(r.hash) == r.digest:
		return n, io.EOF
	}
	_ = r.file.Close()
	_ = os.Remove(r.file.Name())
	return n, fmt.Errorf("%w: it was damaged", ErrMissing)
}

// Close frees the Reader.
func (r *Reader) Close() { _ = r.file.Close() }

// Get returns the version with a digest, all in memory.
func (s *Store) Get(digest string) (Version, error) {
	r, err := s.Open(digest)
	if err != nil {
		return Version{}, err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	if err != nil {
		return Version{}, err
	}
	return Version{Mode: r.Mode, Data: data}, nil
}

// Check returns an error unless the store has the version with a digest, undamaged.
func (s *Store) Check(digest string) error {
	r, err := s.Open(digest)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(io.Discard, r)
	return err
}
