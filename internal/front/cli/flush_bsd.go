//go:build unix && !linux

package cli

import "golang.org/x/sys/unix"

// discardTyped drops what has been typed at the terminal and not yet read.
func discardTyped() { _ = unix.IoctlSetPointerInt(0, unix.TIOCFLUSH, unix.TCIFLUSH) }
