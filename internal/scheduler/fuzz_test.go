package scheduler

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func FuzzExpression(f *testing.F) {
	f.Add("30 2 * * mon-fri")
	f.Add("*/15 0-23/2 1,15 jan-jun 7")
	f.Add("@daily")
	f.Fuzz(func(t *testing.T, text string) {
		e, err := Parse(text)
		if err != nil {
			return
		}
		now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		again, err := Parse(e.String())
		if err != nil || !e.Next(now).After(now) || !slices.Equal(e.Calendars(), again.Calendars()) {
			t.Errorf("%q next fires at %v, and is read again with %v", text, e.Next(now), err)
		}
		// Any other character could start a command in a crontab.
		if strings.Trim(e.String(), "abcdefghijklmnopqrstuvwxyz0123456789@*/,- ") != "" {
			t.Errorf("%q would be written to the crontab", e.String())
		}
	})
}

func FuzzCrontab(f *testing.F) {
	f.Add("MAILTO=a\n# BEGIN x\n* * * * * y\n# END x\r\n0 0 * * * z")
	f.Fuzz(func(t *testing.T, table string) {
		before, block, after, err := cutBlock(table, "x")
		if err == nil && before+block+after != table {
			t.Errorf("%q is cut into %q, %q and %q", table, before, block, after)
		}
	})
}
