// Package textfile reads the files that people write: scripts and settings. A file is UTF-8, unless
// its byte order mark says UTF-16; no encoding is guessed. It comes out as UTF-8 with LF line ends
// and no mark.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns the cleaned text of a file of at most limit bytes. Errors name the path, and a
// missing file matches fs.ErrNotExist.
func Read(path string, limit int) (string, error) {
	text, err := read(path, limit)
	if err != nil {
		var pathErr *fs.PathError
		if errors.As(err, &pathErr) {
			err = pathErr.Err
		}
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

func read(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	return ReadFrom(file, limit)
}

// ReadFrom returns the cleaned text of a stream, and stops reading once it is past limit bytes.
func ReadFrom(r io.Reader, limit int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("it is larger than the limit of %d KiB; move bulk data to a file of its own", limit>>10)
	}
	return Clean(data)
}

// Clean decodes data and normalizes its line ends. It refuses what is not text.
func Clean(data []byte) (string, error) {
	data = Decode(data)
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("it is a binary file, UTF-32, or UTF-16 without a byte order mark " +
			"(it holds a NUL byte); check the path, or save it as UTF-8")
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
	if utf8.ValidString(text) {
		return text, nil
	}
	line := 1
	for part := range strings.Lines(text) {
		if !utf8.ValidString(part) {
			break
		}
		line++
	}
	return "", fmt.Errorf("line %d is not valid UTF-8; save the file as UTF-8", line)
}

// Decode honours a byte order mark: it drops the mark, and turns what that declares to be UTF-16
// into UTF-8. Data without a mark comes back as it is, and need not be text.
func Decode(data []byte) []byte {
	// It cannot fail: what is not valid UTF-16 becomes U+FFFD.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return decoded
}
