package runtime

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/glmflow/glmflow/facade"
)

const (
	workflowErrorName = "WorkflowError"
	maxUnhandled      = 20
	maxMessageBytes   = 64 << 10
)

// newError makes an error of a built-in class, whose stack is the script's current one.
func (s *Script) newError(class, format string, args ...any) *goja.Object {
	object, err := s.vm.New(s.errorClasses[class], s.vm.ToValue(fmt.Sprintf(format, args...)))
	must(err)
	return object
}

// workflowError makes the error that a script sees for a failure. With a site it points there,
// because an outcome arrives when none of the script's frames is on the stack.
func (s *Script) workflowError(failure *facade.Failure, site *facade.Site) *goja.Object {
	object := s.newError("Error", "%s", failure.Message)
	must(object.Set("name", workflowErrorName))
	must(object.Set("code", string(failure.Code)))
	if len(failure.Violations) > 0 {
		must(object.Set("violations", s.codec.value(failure.Violations)))
	}
	if failure.FinalText != "" {
		must(object.Set("finalText", failure.FinalText))
	}
	if failure.Unresolved {
		must(object.DefineDataPropertySymbol(s.unresolved, s.vm.ToValue(true), goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE))
	}
	if site != nil {
		// In the form of goja's frames, whose mapped columns count from 0.
		must(object.Set("stack", fmt.Sprintf("%s: %s\n\tat %s:%d:%d(0)\n",
			workflowErrorName, failure.Message, s.program.Name, site.Line, site.Column-1)))
	}
	return object
}

// unresolvedf makes a failure that is Unresolved, but for a program of the first edition: its parallel has
// swallowed that one, and must do so again in a replay.
func (s *Script) unresolvedf(code facade.Code, format string, args ...any) *facade.Failure {
	failure := facade.Failf(code, format, args...)
	failure.Unresolved = s.program.BuiltIns > 0
	return failure
}

// uncaught describes a thrown value. It runs in the VM, as the value may have getters.
func (s *Script) uncaught(thrown goja.Value) *facade.Failure {
	failure := facade.Failf(facade.DriverError, "the script threw a value that cannot be shown")
	_ = s.vm.Try(func() {
		object, ok := thrown.(*goja.Object)
		if !ok || object.ClassName() != "Error" {
			if failure.Message = thrown.String(); ok && object.ClassName() != "Function" {
				failure.Message = string(s.codec.encode(thrown))
			}
			return
		}
		text := func(name string) string {
			if value := object.Get(name); value != nil && goja.IsString(value) {
				return value.String()
			}
			return ""
		}
		name := text("name")
		if name == workflowErrorName {
			name, failure.FinalText = text("code"), text("finalText")
			if violations := object.Get("violations"); violations != nil {
				_ = json.Unmarshal(s.codec.encode(violations), &failure.Violations)
			}
		}
		if failure.Message = text("message"); failure.Message == "" {
			failure.Message = name
		} else if name != "Error" && name != string(facade.DriverError) {
			failure.Message = name + ": " + failure.Message
		}
		var file string
		file, failure.Line, failure.Column = innermostFrame(strings.Replace(text("stack"), text("message"), "", 1))
		if child, isChild := strings.CutSuffix(file, childMark); isChild {
			child = child[strings.LastIndex(child, " (")+1:]
			failure.Message = fmt.Sprintf("%s (at %s:%d:%d)", failure.Message, strings.TrimPrefix(child, "("),
				failure.Line, failure.Column)
			failure.Line, failure.Column = 0, 0
		}
	})
	if len(failure.Message) > maxMessageBytes {
		failure.Message = strings.ToValidUTF8(failure.Message[:maxMessageBytes], "") + "…"
	}
	return failure
}

// innermostFrame finds the first frame of a stack that lies in a file of the user's.
func innermostFrame(stack string) (file string, line, column int) {
	for _, frame := range regexp.MustCompile(`(?m)^\tat (.*):(\d+):(\d+)\(\d+\)\)?$`).FindAllStringSubmatch(stack, -1) {
		if !strings.HasSuffix(frame[1], codeName) && !strings.HasSuffix(frame[1], "<eval>") {
			line, _ = strconv.Atoi(frame[2])
			column, _ = strconv.Atoi(frame[3])
			return frame[1], line, column + 1
		}
	}
	return "", 0, 0
}

// abortFailure describes an error that ended the VM, and that the script could not catch.
func (s *Script) abortFailure(err error) *facade.Failure {
	failure := facade.Failf(facade.DriverError, "%v", err)
	var overflow *goja.StackOverflowError
	if errors.As(err, &overflow) {
		failure.Message = fmt.Sprintf("calls are nested more than %d deep; look for a recursion that never ends",
			maxCallDepth)
	} else {
		errors.As(err, &failure)
	}
	if line, column := place(stackOf(err)); line > 0 && failure.Line == 0 {
		failure.Line, failure.Column = line, column
	}
	return failure
}

// trackRejection notes rejections without a handler. They are no fault while the script runs,
// since it may start work in one place and await it much later.
func (s *Script) trackRejection(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionHandle {
		delete(s.unhandled, promise)
		return
	}
	s.rejections++
	s.unhandled[promise] = s.rejections
}

func (s *Script) unhandledFailures() []facade.Failure {
	promises := slices.SortedFunc(maps.Keys(s.unhandled), func(a, b *goja.Promise) int {
		return s.unhandled[a] - s.unhandled[b]
	})
	var failures []facade.Failure
	for _, promise := range promises[:min(len(promises), maxUnhandled)] {
		failures = append(failures, *s.uncaught(promise.Result()))
	}
	return failures
}
