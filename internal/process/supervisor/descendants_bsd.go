//go:build unix && !linux

package supervisor

import "syscall"

// adoptOrphans cannot, so what leaves a command's process group is lost.
func adoptOrphans() error { return nil }

func commandAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// strays reports whether the group of the command leader (zero means none) still has members.
func strays(leader int) bool { return leader != 0 && syscall.Kill(-leader, 0) == nil }

func groups(leader int) []int { return []int{leader} }
