package llm_test

import (
	"errors"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/glmflow/glmflow/facade"
)

func dialError(cause error) error {
	return &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", cause)}
}

func TestLostNetworkIsAWait(t *testing.T) {
	lookup := &net.OpError{Op: "dial", Err: &net.DNSError{Err: "no such host", IsNotFound: true}}
	for name, c := range map[string]struct {
		err             error
		answered, waits bool
	}{
		"lookup":                  {lookup, true, true},
		"no route":                {dialError(syscall.EHOSTUNREACH), true, true},
		"timeout":                 {dialError(os.ErrDeadlineExceeded), true, true},
		"timeout of a proxy":      {&net.OpError{Op: "proxyconnect", Err: dialError(os.ErrDeadlineExceeded)}, true, true},
		"offline from the start":  {dialError(syscall.ENETUNREACH), false, true},
		"misnamed":                {lookup, false, false},
		"wrong address":           {dialError(syscall.EHOSTUNREACH), false, false},
		"server that has stopped": {dialError(syscall.ECONNREFUSED), true, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			back := time.Now().Add(time.Hour)
			var line *timeline
			line = simulate(t, "", func(n int, r *http.Request) (*http.Response, error) {
				if n == 1 && c.answered {
					return respond(200, says("ok")), nil
				}
				if time.Now().Before(back) {
					return nil, c.err
				}
				time.AfterFunc(time.Second, func() {
					line.mu.Lock()
					defer line.mu.Unlock()
					if line.waitsOver != 1 {
						t.Errorf("%s: the wait lasts while the reply streams", name)
					}
				})
				return drip(r, 2*time.Second, says("ok")), nil
			})
			if c.answered {
				line.mustComplete(t)
			}
			_, err := line.complete(t.Context())
			last := slices.Max(line.sent)
			switch {
			case c.waits:
				if err != nil || len(line.notices) != 3 || len(line.waits) != 1 || line.waits[0].Reason != facade.WaitNetwork || last > time.Hour+5*time.Second {
					t.Errorf("%s: %v after %s, %d notices, waits %v", name, err, last, len(line.notices), line.waits)
				}
			case len(line.waits) > 0 || !strings.Contains(stopOf(t, err).Message, "could not be reached") || !c.answered && last > 16*time.Second:
				t.Errorf("%s: %v after %s, waits %v", name, err, last, line.waits)
			}
		})
	}
}

func TestNetworkWaitIsBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates thousands of requests")
	}
	synctest.Test(t, func(t *testing.T) {
		line := simulate(t, "", func(int, *http.Request) (*http.Response, error) { return nil, dialError(syscall.ENETDOWN) })
		_, err := line.complete(t.Context())
		if last := slices.Max(line.sent); !strings.Contains(stopOf(t, err).Message, "for 24 hours") || last.Round(time.Minute) != 24*time.Hour {
			t.Errorf("after %s: %v", last, err)
		}
		line.refuseWait = errors.New("no waiting")
		if _, err := line.complete(t.Context()); !errors.Is(err, line.refuseWait) {
			t.Errorf("a refused wait: %v", err)
		}
	})
}

// sleepAfter moves the wall clock on by some hours, as a suspended machine finds it, while the
// timers stand still.
func sleepAfter(line *timeline, awake time.Duration) {
	var slept atomic.Int64
	line.client.SetWall(func() time.Time { return time.Now().Round(0).Add(time.Duration(slept.Load())) })
	time.AfterFunc(awake, func() { slept.Store(int64(8 * time.Hour)) })
}

func TestConnectionThatDiedInASleepIsNoticed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := simulate(t, "retry_timeout = '10s'", func(n int, r *http.Request) (*http.Response, error) {
			switch n {
			case 1, 3:
				return respond(503, ""), nil
			case 2:
				return drip(r, 0, events(delta(`"content":"a"`))), nil
			}
			return respond(200, says("ok")), nil
		})
		sleepAfter(line, time.Minute)
		line.mustComplete(t)
		if line.sent[2] < 90*time.Second || line.sent[2] > 93*time.Second || !strings.Contains(line.notices[1], "slept") {
			t.Errorf("requests at %v, notices %q", line.sent, line.notices)
		}
	})
}

func TestConnectionThatSurvivedASleepIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := simulate(t, "", func(_ int, r *http.Request) (*http.Response, error) {
			return drip(r, 50*time.Second, ": keep-alive\n\n", ": keep-alive\n\n", says("ok")), nil
		})
		sleepAfter(line, 80*time.Second)
		if _, err := line.complete(t.Context()); err != nil || len(line.sent) != 1 {
			t.Errorf("%v after %d requests", err, len(line.sent))
		}
	})
}
