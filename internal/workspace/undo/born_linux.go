package undo

import (
	"time"

	"golang.org/x/sys/unix"
)

// isBornBefore reports whether the file at path is known to have been made before a moment, and has no other name.
func isBornBefore(path string, moment time.Time) bool {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_NLINK, &stat)
	isKnown := err == nil && stat.Mask&unix.STATX_BTIME != 0 && stat.Btime.Sec != 0
	return isKnown && stat.Nlink == 1 && time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec)).Before(moment)
}
