// Package bearer keeps the token that a local server demands of its callers.
package bearer

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/glmflow/glmflow/internal/textfile"
)

// Given returns the token in a request's Authorization header, or "".
func Given(r *http.Request) string {
	if scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return given
	}
	return ""
}

// Matches compares in a time that says nothing of the token.
func Matches(given, token string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
}

// Load reads the token, which it makes the first time.
func Load(path string) (string, error) {
	const shortest = 16
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return "", fmt.Errorf("make the token: %w", err)
		}
		info, err = os.Stat(path)
	}
	if err != nil {
		return "", fmt.Errorf("read the token: %w", err)
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return "", fmt.Errorf("other users can read the token in %s; remove the file to get a new one, or chmod 600 it", path)
	}
	token, err := textfile.Read(path, 4096)
	if token = strings.TrimSpace(token); err == nil && len(token) < shortest {
		err = fmt.Errorf("the token in %s has fewer than %d characters; remove the file to get a new one", path, shortest)
	}
	return token, err
}

// create links a whole file into place, so that two servers that start at once agree.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".token-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(rand.Text() + rand.Text() + "\n")
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
