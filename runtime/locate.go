package runtime

import (
	"errors"
	"strings"
	"time"

	"github.com/dop251/goja"
)

// interruptPatience is far more than the script's own code takes to notice an interrupt.
const interruptPatience = 100 * time.Millisecond

// Locate interrupts the running Start or Settle, and says where in its file the script was. Zero
// means unknown.
//
// It is only for a process that exits next. A script that is stuck in one built-in call never
// notices an interrupt, so its stack is then read without any lock.
func (s *Script) Locate() (line, column int) {
	s.Interrupt()
	select {
	case err := <-s.interrupted:
		return place(stackOf(err))
	case <-time.After(interruptPatience):
		return place(s.vm.CaptureCallStack(0, nil))
	}
}

func stackOf(err error) []goja.StackFrame {
	var traced interface{ Stack() []goja.StackFrame }
	if errors.As(err, &traced) {
		return traced.Stack()
	}
	return nil
}

// place finds the innermost frame that lies in the user's file.
func place(stack []goja.StackFrame) (line, column int) {
	for _, frame := range stack {
		if at := frame.Position(); at.Line > 0 && at.Filename != codeName && at.Filename != "<eval>" &&
			!strings.HasSuffix(at.Filename, childMark) {
			return at.Line, at.Column + 1
		}
	}
	return 0, 0
}
