package llm_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/glmflow/glmflow/facade"
)

func refusal(retryAfter string) *http.Response {
	response := respond(429, "slow down")
	response.Header.Set("Retry-After", retryAfter)
	return response
}

// A crowd is a server that takes only so many requests at once, and sends nothing before a reply
// is whole.
type crowd struct {
	room       atomic.Int64
	retryAfter string
	replyTime  func() time.Duration

	inside, refused, busy atomic.Int64
}

func newCrowd(room int, retryAfter string, replyTime time.Duration) *crowd {
	c := &crowd{retryAfter: retryAfter, replyTime: func() time.Duration { return replyTime }}
	c.room.Store(int64(room))
	return c
}

func (c *crowd) enter() bool {
	for {
		inside := c.inside.Load()
		if inside >= c.room.Load() {
			c.refused.Add(1)
			return false
		}
		if c.inside.CompareAndSwap(inside, inside+1) {
			return true
		}
	}
}

func (c *crowd) serve(int, *http.Request) (*http.Response, error) {
	if !c.enter() {
		time.Sleep(5 * time.Millisecond)
		return refusal(c.retryAfter), nil
	}
	defer c.inside.Add(-1)
	took := c.replyTime()
	c.busy.Add(int64(took))
	time.Sleep(took)
	return respond(200, says("ok")), nil
}

func mustFanOut(t *testing.T, line *timeline, callers, requests int) time.Duration {
	t.Helper()
	start := time.Now()
	if err := line.fanOut(t.Context(), callers, requests); err != nil {
		t.Fatal(err)
	}
	return time.Since(start)
}

func TestConcurrencyFindsTheServersLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates thousands of requests")
	}
	for _, room := range []int{1, 2, 8, 20, 32} {
		for _, c := range []struct {
			retryAfter    string
			reply, spread time.Duration
		}{{"", 200 * time.Millisecond, 0}, {"1", 200 * time.Millisecond, 0}, {"1", time.Second, 0}, {"1", 3 * time.Second, 2 * time.Second}, {"", time.Minute, 0}} {
			synctest.Test(t, func(t *testing.T) {
				server := newCrowd(room, c.retryAfter, 0)
				server.replyTime = func() time.Duration { return c.reply + rand.N(c.spread+1) }
				took := mustFanOut(t, simulate(t, "", server.serve), 64, 500)
				ratio, refused := float64(took)*float64(room)/float64(server.busy.Load()), server.refused.Load()
				t.Logf("room for %d, %+v: %.3f times the ideal, %d refused", room, c, ratio, refused)
				if ratio > 1.15 || refused >= 25 {
					t.Fail()
				}
			})
		}
	}
}

func TestConcurrencyFollowsAChangingLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates thousands of requests")
	}
	synctest.Test(t, func(t *testing.T) {
		server := newCrowd(32, "", time.Second)
		line := simulate(t, "", server.serve)
		mustFanOut(t, line, 64, 200)
		for _, room := range []int64{4, 40} {
			server.room.Store(room)
			mustFanOut(t, line, 64, 400)
			server.refused.Store(0)
			if took := mustFanOut(t, line, 64, 10*int(room)); took > 11*time.Second || server.refused.Load() > 3 {
				t.Errorf("room for %d: ten rounds took %s, with %d refused", room, took, server.refused.Load())
			}
		}
	})
}

func TestSilentRepliesDoNotHoldBackAFanOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := make(chan struct{})
		line := simulate(t, "", func(n int, _ *http.Request) (*http.Response, error) {
			if n == 1000 {
				close(all)
			}
			<-all
			return respond(200, says("ok")), nil
		})
		if took := mustFanOut(t, line, 1000, 1000); took > 250*time.Millisecond || line.sent[4] == 0 {
			t.Errorf("the fifth request left after %s, and the last after %s", line.sent[4], took)
		}
	})
}

func TestOneRefusalDoesNotHoldBackSilentReplies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := make(chan struct{})
		line := simulate(t, "", func(n int, r *http.Request) (*http.Response, error) {
			switch n {
			case 3:
				return refusal(""), nil
			case 17:
				close(all)
			}
			select {
			case <-all:
			case <-r.Context().Done():
			}
			return respond(200, says("ok")), nil
		})
		if took := mustFanOut(t, line, 16, 16); took > 2*time.Second {
			t.Errorf("took %s", took)
		}
	})
}

// refusing refuses the requests with these numbers, and answers the others in a second.
func refusing(retryAfter string, numbers ...int) func(int, *http.Request) (*http.Response, error) {
	return func(n int, _ *http.Request) (*http.Response, error) {
		if slices.Contains(numbers, n) {
			time.Sleep(time.Millisecond)
			return refusal(retryAfter), nil
		}
		time.Sleep(time.Second)
		return respond(200, says("ok")), nil
	}
}

func TestRetryAfterHoldsBackTheRefusedRequestsAndGrowth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := simulate(t, "", refusing("50", 1, 2)) //nolint:bodyclose // The client closes it.
		mustFanOut(t, line, 10, 82)
		// The two places that the server kept are filled again each second.
		for i, at := range line.sent[4:] {
			want := time.Duration(1+i/2) * time.Second
			if i >= 78 {
				want = 50*time.Second + time.Millisecond
			}
			if at != want {
				t.Fatalf("requests at %v", line.sent)
			}
		}
	})
}

func TestARefusalDuringRetryAfterPausesItsModelOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := simulate(t, "", refusing("20", 1, 5)) //nolint:bodyclose // The client closes it.
		other := &session{client: line.client}
		other.model, _ = line.client.Resolve("glm-5")
		time.AfterFunc(5*time.Second, func() { _, _ = other.complete(t.Context()) })
		mustFanOut(t, line, 10, 10)
		if line.sent[6] != time.Second || line.sent[7] != 5*time.Second || line.sent[8] != 21*time.Second+time.Millisecond {
			t.Errorf("requests at %v", line.sent)
		}
	})
}

func TestRequestsPerMinute(t *testing.T) {
	for name, c := range map[string]struct {
		period time.Duration
		count  int
		tells  bool
	}{
		"by the minute":                   {time.Minute, 60, false},
		"by the minute, with Retry-After": {time.Minute, 60, true},
		"by the second":                   {time.Second, 1, false},
		"by the second, with Retry-After": {time.Second, 1, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			start, used := time.Now(), map[time.Duration]int{}
			line := simulate(t, "", func(int, *http.Request) (*http.Response, error) {
				mu.Lock()
				period := time.Since(start) / c.period
				used[period]++
				over := used[period] > c.count
				mu.Unlock()
				if over {
					response := refusal("")
					if c.tells {
						response.Header.Set("Retry-After", fmt.Sprint(math.Ceil((c.period - time.Since(start)%c.period).Seconds())))
					}
					return response, nil
				}
				time.Sleep(3 * time.Second)
				return respond(200, says("ok")), nil
			})
			took := mustFanOut(t, line, 64, 600)
			t.Logf("%s: %s, %d requests", name, took, len(line.sent))
			if took > 15*time.Minute || len(line.sent) > 1500 {
				t.Fail()
			}
		})
	}
}

func TestRefusalsUseNoRetryTimeWhileOthersSucceed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var succeeded atomic.Int64
		line := simulate(t, "retry_timeout = '10s'", func(_ int, r *http.Request) (*http.Response, error) {
			if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "unlucky") && succeeded.Load() < 400 {
				return refusal(""), nil
			}
			time.Sleep(time.Second)
			succeeded.Add(1)
			return respond(200, says("ok")), nil
		})
		others := make(chan error)
		go func() { others <- line.fanOut(t.Context(), 8, 400) }()
		_, err := line.complete(t.Context(), facade.Turn{Speaker: facade.SpeakerUser, Text: "unlucky"})
		if othersErr := <-others; err != nil || othersErr != nil || slices.Max(line.sent) > 150*time.Second {
			t.Errorf("after %s: %v, %v", slices.Max(line.sent), err, othersErr)
		}
	})
}

func TestEndlessRefusalsEndInAStop(t *testing.T) {
	for _, retryAfter := range []string{"", "7"} {
		for _, callers := range []int{1, 64} {
			synctest.Test(t, func(t *testing.T) {
				line, start := simulate(t, "", newCrowd(0, retryAfter, 0).serve), time.Now()
				first := make(chan error, callers)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				for range callers {
					go func() {
						_, err := line.complete(ctx)
						first <- err
					}()
				}
				stop := stopOf(t, <-first)
				cancel()
				for range callers - 1 {
					<-first
				}
				if took := time.Since(start); took < 5*time.Minute || took > 6*time.Minute || len(line.sent) > 60 || !strings.Contains(stop.Message, "retry_timeout") {
					t.Errorf("%d callers, Retry-After %q: %d requests in %s: %v", callers, retryAfter, len(line.sent), took, stop)
				}
			})
		}
	}
}
