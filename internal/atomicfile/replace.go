package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// WriteWithFolders is Write with an exact mode, and makes the file's folders if they are missing. Those
// are open to whoever can read the file. A zero time means now.
func WriteWithFolders(path string, data []byte, mode fs.FileMode, modified time.Time) error {
	const readBits = 0o444
	searchBits := (mode & readBits) >> 2
	if err := os.MkdirAll(filepath.Dir(path), mode|searchBits); err != nil {
		return err
	}
	return Write(path, data, Options{Mode: mode, Exact: true, Modified: modified})
}
