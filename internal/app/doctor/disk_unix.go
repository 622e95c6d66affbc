//go:build unix

package doctor

import "golang.org/x/sys/unix"

// freeBytes returns the space that the user may still fill on the disk of a path.
func freeBytes(path string) (float64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(path, &disk)
	return float64(disk.Bavail) * float64(disk.Bsize), err
}
