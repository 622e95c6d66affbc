package clock_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/glmflow/glmflow/internal/clock"
)

func TestUntilEndsAtTheTimeOrWithItsContext(t *testing.T) {
	const limit = time.Minute + time.Millisecond
	for _, c := range []struct {
		wait, took time.Duration
		err        error
	}{
		{-time.Hour, 0, nil},
		{2500 * time.Millisecond, 2500 * time.Millisecond, nil},
		{time.Hour, limit, context.DeadlineExceeded},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			defer cancel()
			start := time.Now()
			err := clock.Until(ctx, start.Add(c.wait))
			if took := time.Since(start); took != c.took || !errors.Is(err, c.err) {
				t.Errorf("a wait of %v took %v: %v", c.wait, took, err)
			}
		})
	}
}
