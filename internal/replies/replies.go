// Package replies lets other processes read the replies that models are still writing.
//
// None of it is in the journal, and nothing depends on it. A reader leaves a file that says which ask it wants, and
// renews that with each read. The run's owner looks for such files a few times a second, and writes the text beside
// each. So a run that nobody reads costs one failed look at a folder each time, however many asks it has.
package replies

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	// wishSuffix ends the name of a reader's file. Without it, that is the name of the text.
	wishSuffix = ".wanted"
	// lifetime is how long either file counts unless it is renewed.
	lifetime = 5 * time.Second
)

// Dir returns the private folder of a run's replies.
func Dir(stateDir, run string) string { return filepath.Join(stateDir, "replies", run) }

// nameOf returns that of a node's file. The node's id may have any character.
func nameOf(node string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(node))) }

// Read returns the reply that a node's model is writing, or "". The owner writes it only after a first Read.
func Read(stateDir, run, node string) (string, error) {
	dir := Dir(stateDir, run)
	path := filepath.Join(dir, nameOf(node))
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = os.WriteFile(path+wishSuffix, []byte(node), 0o600)
	}
	var text []byte
	if err == nil && isFresh(path) {
		text, err = os.ReadFile(path)
	}
	if errors.Is(err, fs.ErrNotExist) { // The reply or the run has just ended.
		return "", nil
	}
	return string(text), err
}

func isFresh(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) < lifetime
}
