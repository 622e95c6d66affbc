//go:build !linux

package undo

import "time"

// isBornBefore is always false here, since these systems let a copy take over the time at which a file was made.
func isBornBefore(string, time.Time) bool { return false }
