package doctor

import "golang.org/x/sys/windows"

// freeBytes returns the space that the user may still fill on the disk of a folder.
func freeBytes(path string) (float64, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	var free uint64
	err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	return float64(free), err
}
