package workspace

import (
	"fmt"
	"strings"
)

// Capped keeps the first Limit bytes that are written to it, and then fails with ErrTooLarge.
type Capped struct {
	Limit int
	text  strings.Builder
}

func (c *Capped) Write(p []byte) (int, error) {
	if room := c.Limit - c.text.Len(); len(p) > room {
		c.text.Write(p[:room])
		return room, fmt.Errorf("the output %w: the limit is %d bytes", ErrTooLarge, c.Limit)
	}
	return c.text.Write(p)
}

func (c *Capped) String() string { return c.text.String() }

// Tail keeps the last Limit bytes that are written to it.
type Tail struct {
	Limit int
	data  []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	// Dropping only at twice the limit keeps the copying linear.
	if t.data = append(t.data, p...); len(t.data) > 2*t.Limit {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-t.Limit:])]
	}
	return len(p), nil
}

// String returns what is kept, which may start inside a character.
func (t *Tail) String() string { return string(t.data[max(0, len(t.data)-t.Limit):]) }
