//go:build !linux

package child

import (
	"io"
	"os"
)

func pipe() (r, w *os.File, err error) { return os.Pipe() }

func eager(file *os.File) io.Reader { return file }
