package workspace

import (
	"os"
	"path/filepath"
)

// stampOf returns the stamp of what is at path, which may be a link.
func stampOf(path string) stamp {
	info, err := os.Lstat(path)
	if err != nil {
		return stamp{}
	}
	modified := info.ModTime().UnixNano()
	return stamp{size: info.Size(), modified: modified, changed: modified, identity: uint64(info.Mode())}
}

// stampsIn calls found with the stamp of each file in a folder.
func stampsIn(dir string, files []listedFile, found func(*listedFile, stamp)) {
	for i := range files {
		found(&files[i], stampOf(filepath.Join(dir, files[i].base())))
	}
}
