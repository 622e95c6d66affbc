//go:build unix

package child

import (
	"runtime/debug"
	"slices"
	"syscall"
	"time"
)

// apart keeps a helper from the terminal's signals, and from those sent to its parent's group.
func apart() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// refuseMemory has the kernel refuse memory beyond a size, where it can. The race detector maps
// several times what the program uses, so it is left to the watchdog.
func refuseMemory(bytes uint64) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return
	}
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_DATA, &limit) == nil {
		lower(&limit.Cur, bytes)
		_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &limit)
	}
}

// lower is generic because the systems disagree on the type of a limit.
func lower[T int64 | uint64](limit *T, to uint64) { *limit = min(*limit, T(to)) }
