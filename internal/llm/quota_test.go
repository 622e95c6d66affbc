package llm_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func noQuota(reset time.Time) *http.Response {
	return respond(429, modeltest.Error(429, "1308", "将在 "+reset.UTC().Add(8*time.Hour).Format(time.DateTime)+" 重置").Body)
}

func TestQuotaIsWaitedFor(t *testing.T) {
	for name, c := range map[string]struct {
		ahead  time.Duration
		refuse func(reset time.Time) *http.Response
	}{
		"Z.ai's message":   {time.Hour, noQuota},
		"a few seconds":    {3 * time.Second, noQuota},
		"long Retry-After": {time.Hour, func(reset time.Time) *http.Response { return refusal(reset.UTC().Format(http.TimeFormat)) }},
	} {
		synctest.Test(t, func(t *testing.T) {
			reset := time.Now().Add(c.ahead)
			line := simulate(t, "", func(int, *http.Request) (*http.Response, error) {
				if time.Sleep(time.Millisecond); time.Now().Before(reset) {
					return c.refuse(reset), nil
				}
				time.Sleep(time.Second)
				return respond(200, says("ok")), nil
			})
			took := mustFanOut(t, line, 20, 20)
			if took > c.ahead+2500*time.Millisecond || len(line.sent) != 24 || len(line.waits) != 20 || line.waitsOver != 20 {
				t.Fatalf("%s: %s, %d requests, %d waits, %d over", name, took, len(line.sent), len(line.waits), line.waitsOver)
			}
			for _, wait := range line.waits {
				if wait.Reason != facade.WaitQuota || wait.Message != line.waits[0].Message || !wait.Until.Equal(reset.Add(time.Second)) ||
					wait.Provider.Kind != "quota" || !wait.Provider.ResetAt.Equal(reset) {
					t.Errorf("%s: %+v, %+v", name, wait, wait.Provider)
				}
			}
		})
	}
}

func TestQuotaWaitAllowsForTheServersClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		serverNow := func() time.Time { return time.Now().Add(-40 * time.Second) }
		reset := serverNow().Add(time.Hour)
		simulate(t, "", func(int, *http.Request) (*http.Response, error) {
			if !serverNow().Before(reset) {
				return respond(200, says("ok")), nil
			}
			response := noQuota(reset)
			response.Header.Set("Date", serverNow().UTC().Format(http.TimeFormat))
			return response, nil
		}).mustComplete(t)
	})
}

func TestRefusedWaitEndsTheRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		line := simulate(t, "", func(int, *http.Request) (*http.Response, error) { return noQuota(start.Add(time.Hour)), nil })
		line.refuseWait = errors.New("no waiting")
		for range 2 {
			if _, err := line.complete(t.Context()); !errors.Is(err, line.refuseWait) || time.Since(start) > 0 || len(line.sent) != 1 {
				t.Errorf("%v after %d requests", err, len(line.sent))
			}
		}
		if got := line.waits[1].Provider; got.ProviderCode != "1308" || got.ProviderID != "custom" || got.ModelID != "glm-5.3" || !strings.HasPrefix(got.RawMessage, "将在") {
			t.Errorf("%+v", got)
		}
	})
}

func TestQuotaThatCannotBeWaitedForStops(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		refuse func(start time.Time) *http.Response
		waits  int
	}{
		"no time":          {func(time.Time) *http.Response { return respond(402, "") }, 0},
		"past":             {func(start time.Time) *http.Response { return noQuota(start.Add(-time.Hour)) }, 0},
		"too far":          {func(start time.Time) *http.Response { return noQuota(start.Add(40 * day)) }, 0},
		"far Retry-After":  {func(time.Time) *http.Response { return refusal("31536000") }, 0},
		"does not advance": {func(start time.Time) *http.Response { return noQuota(start.Add(time.Minute)) }, 1},
		"always ahead":     {func(time.Time) *http.Response { return noQuota(time.Now().Add(time.Minute)) }, 5},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			line := simulate(t, "", func(int, *http.Request) (*http.Response, error) { return c.refuse(start), nil })
			_, err := line.complete(t.Context())
			if stopOf(t, err).Provider.Kind != "quota" || len(line.waits) != c.waits || len(line.sent) != c.waits+1 {
				t.Errorf("%s: %d waits, %d requests: %v", name, len(line.waits), len(line.sent), err)
			}
		})
	}
}

func TestSpentQuotaStopsAFanOutWithinAFewRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const refill = time.Minute
		start := time.Now()
		line := simulate(t, "", func(n int, _ *http.Request) (*http.Response, error) {
			if time.Sleep(time.Duration(n) * time.Millisecond); n < 3 || time.Since(start) > refill {
				return respond(200, says("ok")), nil
			}
			return respond(429, modeltest.Error(429, "1113", "no balance").Body), nil
		})
		err := line.fanOut(t.Context(), 50, 50)
		if stopOf(t, err).Provider.Kind != "quota" || strings.Count(err.Error(), "has no quota left") != 48 || len(line.sent) > 10 {
			t.Errorf("after %d requests: %v", len(line.sent), err)
		}
		time.Sleep(refill)
		mustFanOut(t, line, 50, 50)
	})
}
