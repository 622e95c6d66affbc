package llm_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
)

// TestFallback has two models, and makes a request as the agent does, at the start and ten minutes after it has ended.
func TestFallback(t *testing.T) {
	type server func(now time.Duration) (*http.Response, error)
	always := func(status int, message string) server {
		return func(time.Duration) (*http.Response, error) { return refused(status, message), nil }
	}
	up := func(time.Duration) (*http.Response, error) { return respond(200, says("ok")), nil }
	spentUntil := func(reset time.Duration) server {
		return func(now time.Duration) (*http.Response, error) {
			if now >= reset {
				return up(now)
			}
			response := refused(429, "insufficient_quota")
			response.Header = http.Header{"Retry-After": {fmt.Sprint((reset - now).Seconds())}}
			return response, nil
		}
	}
	offlineUntil := func(end time.Duration) server {
		return func(now time.Duration) (*http.Response, error) {
			if now >= end {
				return up(now)
			}
			return nil, dialError(syscall.ENETUNREACH)
		}
	}
	for name, c := range map[string]struct {
		first, second server
		want          string
	}{
		"all is well":              {up, up, "first at 0m, first at 10m"},
		"no balance":               {always(402, "no credit"), up, "second at 0m, second at 10m"},
		"a quota that returns":     {spentUntil(5 * time.Minute), up, "second at 0m, first at 10m"},
		"an outage":                {always(503, "down"), up, "second at 5m, second at 15m"},
		"a short outage":           {offlineUntil(time.Minute), up, "first at 1m, first at 11m"},
		"no network but locally":   {offlineUntil(time.Hour), up, "second at 5m, second at 15m"},
		"no network at all":        {offlineUntil(time.Hour), offlineUntil(time.Hour), "first at 60m, first at 70m"},
		"a bad key":                {always(401, "who?"), up, "auth at 0m, auth at 10m"},
		"both spent":               {always(402, "no credit"), always(402, "no credit"), "quota at 0m, quota at 10m"},
		"the first returns sooner": {spentUntil(20 * time.Minute), spentUntil(time.Hour), "first at 20m, first at 30m"},
		"only the first returns":   {spentUntil(2 * time.Hour), always(402, "no credit"), "first at 120m, first at 130m"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				s := open(t, llm.Options{Settings: settings(t, "fallback = 'second'", customURL), Transport: transport(func(r *http.Request) (*http.Response, error) {
					if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "first") {
						return c.first(time.Since(start))
					}
					return c.second(time.Since(start))
				})}, "first")
				request := func() string {
					for {
						choice := s.client.Choose(append([]llm.Model{s.model}, s.client.Fallbacks(nil)...))
						request := llm.Request{Model: choice.Model, MayLapse: choice.MayLapse, Turns: []facade.Turn{user("hi")}}
						_, err := s.client.Complete(t.Context(), request, func(facade.Progress) error { return nil })
						if err == nil {
							return strings.TrimPrefix(choice.Model.String(), "custom/")
						} else if !errors.Is(err, llm.ErrLapsed) {
							return stopOf(t, err).Provider.Kind
						}
					}
				}
				var got []string
				for range 2 {
					got = append(got, fmt.Sprintf("%s at %dm", request(), time.Since(start).Round(time.Minute)/time.Minute))
					time.Sleep(10 * time.Minute)
				}
				if strings.Join(got, ", ") != c.want {
					t.Errorf("got %v", got)
				}
			})
		})
	}
}
