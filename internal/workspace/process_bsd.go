//go:build unix && !linux

package workspace

import "syscall"

// A session of its own keeps a command from the terminal and from the terminal's Ctrl-C.
func processAttributes(_, _ bool) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// A tree is a command's process group. Without /proc, what left the group cannot be found.
type tree struct{ leader int }

func newTree(leader int, _ string) tree { return tree{leader} }

func (t tree) alive() []int {
	if t.leader == 0 || syscall.Kill(-t.leader, 0) != nil {
		return nil
	}
	return []int{-t.leader}
}
