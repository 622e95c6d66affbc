package child

import (
	"fmt"
	"os"
	"strconv"
	"time"
)

// The environment variables that change a helper's limits.
const (
	TimeVariable   = "GLMFLOW_SCRIPT_SECONDS"
	MemoryVariable = "GLMFLOW_SCRIPT_MIB"
)

// Limits are what a helper may use.
type Limits struct {
	// Time is the processor time of one stretch of work. Time spent waiting for a processor,
	// suspended or asleep does not count.
	Time time.Duration
	MiB  uint64
}

func readLimits() (Limits, error) {
	seconds, err := readNumber(TimeVariable, 10, 0.1)
	if err != nil {
		return Limits{}, err
	}
	mib, err := readNumber(MemoryVariable, 1024, 64)
	return Limits{Time: time.Duration(seconds * float64(time.Second)), MiB: uint64(mib)}, err
}

func readNumber(name string, fallback, least float64) (float64, error) {
	const most = 1_000_000
	text := os.Getenv(name)
	if text == "" {
		return fallback, nil
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && number >= least && number <= most {
		return number, nil
	}
	return 0, fmt.Errorf("%s is %q; set it to a number from %v to %d, or unset it", name, text, least, most)
}

// A Resource is something that a helper can use too much of.
type Resource string

// The resources that are limited. The stack may take a quarter of the memory.
const (
	Time   Resource = "time"
	Memory Resource = "memory"
	Stack  Resource = "stack"
)

// An Overrun is the end of a helper that passed a limit.
type Overrun struct {
	Resource Resource
	Limits   Limits
	// Line and Column are where the helper said that it was. Zero means unknown.
	Line, Column int
}

func (o *Overrun) Error() string { return "the process passed its limit of " + string(o.Resource) }
