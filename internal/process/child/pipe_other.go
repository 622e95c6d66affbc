//go:build !linux

package child

import "os"

func pipe() (r, w *os.File, err error) { return os.Pipe() }
