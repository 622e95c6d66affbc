package llm_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/llm"
)

// A machine is a state folder and a server, for clients that stand for processes.
type machine struct {
	t        *testing.T
	settings config.Settings
	serve    func(int, *http.Request) (*http.Response, error)
}

func newMachine(t *testing.T, serve func(int, *http.Request) (*http.Response, error)) machine {
	t.Helper()
	m := machine{t, settings(t, "", customURL, "GLMFLOW_API_KEY=custom-secret"), serve}
	// A renewal that has fired as its client closes still writes the ledger, and must do so before the folder is removed.
	t.Cleanup(func() {
		time.Sleep(time.Second)
		synctest.Wait()
	})
	return m
}

func (m machine) process() *session {
	serve := transport(func(r *http.Request) (*http.Response, error) { return m.serve(0, r) })
	return open(m.t, llm.Options{Settings: m.settings, Transport: serve, SharesLimits: true}, "glm-5.3")
}

// run has so many processes make so many requests each, all at once, and returns how long that took.
func (m machine) run(processes, requests int) time.Duration {
	began := time.Now()
	var group sync.WaitGroup
	for range processes {
		s := m.process()
		group.Go(func() {
			if err := s.fanOut(m.t.Context(), requests, requests); err != nil {
				m.t.Error(err)
			}
		})
	}
	group.Wait()
	return time.Since(began)
}

func (m machine) file(suffix string) string {
	paths, _ := filepath.Glob(filepath.Join(m.settings.StateDir, "limits", "*"+suffix))
	if len(paths) != 1 {
		m.t.Fatalf("the ledgers are %v", paths)
	}
	return paths[0]
}

func TestProcessesShareALimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newCrowd(4, "", 200*time.Millisecond)
		m := newMachine(t, server.serve)
		if took, refused := m.run(10, 8), server.refused.Load(); refused >= 8 || took > 5*time.Second {
			t.Errorf("80 replies took %s, and %d refusals", took, refused)
		}
		path := m.file(".json")
		if data, _ := os.ReadFile(path); strings.Contains(path+string(data), "secret") || !strings.Contains(string(data), `"entries":{}`) {
			t.Errorf("%s holds %s", path, data)
		}

		// The next run starts from that limit, and soon finds that it is gone.
		server.room.Store(1000)
		if took := m.run(1, 200); took > 2*time.Second {
			t.Errorf("200 replies took %s", took)
		}
	})
}

func TestProcessesAreNotHeldAtAServerWithNoLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if took := newMachine(t, repliesAfter(2*time.Second)).run(20, 10); took > 2600*time.Millisecond {
			t.Errorf("it took %s", took)
		}
	})
}

func TestABusyProcessLeavesOthersTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMachine(t, newCrowd(2, "", 200*time.Millisecond).serve)
		var busy sync.WaitGroup
		busy.Go(func() { m.run(1, 50) })
		time.Sleep(time.Second)
		if took := m.run(1, 1); took > time.Second {
			t.Errorf("one request took %s", took)
		}
		busy.Wait()
	})
}

func TestAPauseIsShared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		m := newMachine(t, func(int, *http.Request) (*http.Response, error) {
			if time.Since(began) < time.Second {
				return refusal("20"), nil
			}
			return respond(200, says("ok")), nil
		})
		ctx, stop := context.WithTimeout(t.Context(), 10*time.Second)
		defer stop()
		first, second := m.process(), m.process()
		var refused sync.WaitGroup
		defer refused.Wait()
		refused.Go(func() {
			_, _ = first.complete(ctx)
			first.client.Close()
		})
		time.Sleep(2 * time.Second)
		second.mustComplete(t)
		if took := time.Since(began); took < 10*time.Second || took > 11*time.Second || !strings.Contains(fmt.Sprint(second.notices), "another run") {
			t.Errorf("the reply came after %s, with the notices %q", took, second.notices)
		}
	})
}

func TestARequestThatIsQueuedWhenAPauseBeginsIsToldOfIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crowd, began := newCrowd(1, "", time.Second), time.Now()
		m := newMachine(t, func(n int, r *http.Request) (*http.Response, error) {
			if since := time.Since(began); since < 5*time.Second || since > 10*time.Second {
				return crowd.serve(n, r)
			}
			time.Sleep(time.Second)
			return refusal("20"), nil
		})
		m.run(1, 4) // They learn that the server takes one at a time.
		time.Sleep(time.Until(began.Add(6 * time.Second)))
		sessions := []*session{m.process(), m.process(), m.process(), m.process()}
		var group sync.WaitGroup
		for _, s := range sessions {
			group.Go(func() { s.mustComplete(t) })
		}
		group.Wait()
		if notices := fmt.Sprint(sessions[0].notices, sessions[1].notices, sessions[2].notices, sessions[3].notices); !strings.Contains(notices, "another run") {
			t.Errorf("the notices are %s", notices)
		}
	})
}

func TestNothingInALedgerHoldsAProcessForLong(t *testing.T) {
	write := func(m machine, text string) {
		if err := os.WriteFile(m.file(".json"), []byte(text), 0o600); err != nil {
			m.t.Fatal(err)
		}
	}
	for name, harm := range map[string]func(machine){
		"a dead process": func(m machine) {
			write(m, fmt.Sprintf(`{"entries":{"x":{"renewedAt":%q,"inFlight":99,"pausedUntil":"2999-01-01T00:00:00Z"}}}`, time.Now().Format(time.RFC3339Nano)))
		},
		"a clock set back": func(m machine) { write(m, `{"entries":{"x":{"renewedAt":"2999-01-01T00:00:00Z","inFlight":99}}}`) },
		"damage":           func(m machine) { write(m, `{"lessons":{"lim`) },
		"a stopped holder": func(m machine) {
			lock := flock.New(m.file(".lock"))
			if err := lock.Lock(); err != nil {
				m.t.Fatal(err)
			}
			m.t.Cleanup(func() { _ = lock.Unlock() })
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newMachine(t, repliesAfter(0))
				m.run(1, 1)
				harm(m)
				if took := m.run(1, 1); took > 2500*time.Millisecond {
					t.Errorf("one request took %s", took)
				}
			})
		})
	}
}
