package live

import "os"

// InForeground is always true, as a console has no job control.
func InForeground(*os.File) bool { return true }

// AwaitInput returns at once, as a read is always safe.
func AwaitInput(*os.File) {}

// hasLine is always false, as a console echoes only what is read.
func hasLine(*os.File) bool { return false }

func notifyOfSuspend() chan os.Signal { return make(chan os.Signal) }

func suspend() {}
