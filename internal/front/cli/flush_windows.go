package cli

import "golang.org/x/sys/windows"

// discardTyped drops what has been typed at the console and not yet read.
func discardTyped() { _ = windows.FlushConsoleInputBuffer(windows.Stdin) }
