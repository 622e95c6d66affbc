//go:build unix

package child_test

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/process/child"
)

const role = "test-helper"

// TestMain lets the test binary be a helper, which answers each order with text.
func TestMain(m *testing.M) {
	if child.Enter() != role {
		os.Exit(m.Run())
	}
	parent := child.Limit()
	for {
		var order, answer string
		parent.Receive(&order)
		parent.Work(func() { answer = obey(order) }, func() (line, column int) { return 3, 4 })
		parent.Send(answer)
	}
}

func obey(order string) string {
	switch order {
	case "id":
		return strconv.Itoa(os.Getpid())
	case "environ":
		return strings.Join(os.Environ(), " ")
	case "spin":
		for {
			runtime.Gosched()
		}
	case "hoard":
		var hoard []string
		for len(hoard) < 1<<20 {
			hoard = append(hoard, strings.Repeat("x", 1<<20))
		}
	case "crash":
		panic("on purpose")
	}
	return order
}

func start(t *testing.T) *child.Process {
	t.Helper()
	p, err := child.Start(child.Self(), role)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func call(p *child.Process, order string) (answer string, err error) {
	err = p.Call(order, &answer)
	return answer, err
}

func TestMessagesArriveAsTheyAreAndInOrder(t *testing.T) {
	p := start(t)
	large := strings.Repeat("\xff\x00\n", 100_000)
	p.Send("first")
	p.Send("second")
	for _, want := range []string{"first", "second"} {
		var got string
		if err := p.Receive(&got); got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	if got, err := call(p, large); got != large {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestAHelperGetsItsLimitsAndNoSecrets(t *testing.T) {
	t.Setenv("SOME_API_KEY", "hunter2")
	t.Setenv(child.TimeVariable, "7")
	environ, err := call(start(t), "environ")
	if strings.Contains(environ, "hunter2") || !strings.Contains(environ, child.TimeVariable+"=7") {
		t.Errorf("got %q, %v", environ, err)
	}
}

func TestAnOverrunNamesTheResourceAndThePlace(t *testing.T) {
	for _, c := range []struct {
		order, variable, limit string
		want                   child.Resource
	}{
		{"spin", child.TimeVariable, "0.1", child.Time},
		{"hoard", child.MemoryVariable, "64", child.Memory},
	} {
		t.Run(c.order, func(t *testing.T) {
			t.Setenv(c.variable, c.limit)
			_, err := call(start(t), c.order)
			overrun, ok := errors.AsType[*child.Overrun](err)
			if !ok || overrun.Resource != c.want {
				t.Fatalf("got %v", err)
			}
			// The kernel may refuse memory before the watchdog looks, and then the place is not known.
			if c.want == child.Time && (overrun.Line != 3 || overrun.Column != 4) {
				t.Errorf("got %+v", *overrun)
			}
		})
	}
}

func TestAMalformedLimitIsRefused(t *testing.T) {
	t.Setenv(child.MemoryVariable, "1")
	if _, err := call(start(t), "id"); err == nil || !strings.Contains(err.Error(), "set it to a number from 64") {
		t.Errorf("got %v", err)
	}
}

func TestAKillEndsTheCallAndACrashIsQuoted(t *testing.T) {
	p := start(t)
	p.Send("spin")
	p.Kill()
	if err := p.Receive(new(string)); !errors.Is(err, child.ErrKilled) {
		t.Errorf("after a kill: %v", err)
	}
	if _, err := call(start(t), "crash"); err == nil || !strings.Contains(err.Error(), "panic: on purpose") {
		t.Errorf("after a crash: %v", err)
	}
}

func TestAPreparedHelperIsTakenOnceAndThenNotDropped(t *testing.T) {
	drop := child.Prepare(child.Self(), role)
	first, second := start(t), start(t)
	drop()
	firstID, firstErr := call(first, "id")
	secondID, secondErr := call(second, "id")
	if err := errors.Join(firstErr, secondErr); err != nil || firstID == secondID {
		t.Errorf("got %s and %s, %v", firstID, secondID, err)
	}
}
