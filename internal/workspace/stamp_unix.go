//go:build unix

package workspace

import "golang.org/x/sys/unix"

// stampOf returns the stamp of what is at path, which may be a link.
func stampOf(path string) stamp { return stampAt(unix.AT_FDCWD, path) }

// stampsIn calls found with the stamp of each file in a folder. Opening the folder spares the kernel its path.
func stampsIn(dir string, files []listedFile, found func(*listedFile, stamp)) {
	folder, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err == nil {
		defer func() { _ = unix.Close(folder) }()
	}
	for i := range files {
		if err == nil {
			found(&files[i], stampAt(folder, files[i].base()))
		} else {
			found(&files[i], stampOf(dir+"/"+files[i].base()))
		}
	}
}

func stampAt(folder int, name string) stamp {
	var stat unix.Stat_t
	err := unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	for err == unix.EINTR {
		err = unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return stamp{}
	}
	return stamp{size: stat.Size, modified: stat.Mtim.Nano(), changed: stat.Ctim.Nano(), identity: stat.Ino}
}
