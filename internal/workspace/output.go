package workspace

import (
	"fmt"
	"strings"
)

// growAtOnce is the size from which a Capped takes room for all that it may get. Room that is never
// written to takes no memory, while growing in steps leaves several times the output behind.
const growAtOnce = 256 << 10

// Capped keeps the first Limit bytes that are written to it, and then fails with ErrTooLarge.
type Capped struct {
	// Limit is a number of bytes.
	Limit int
	// text holds what is kept.
	text strings.Builder
}

// Write implements io.Writer.
func (c *Capped) Write(p []byte) (int, error) {
	const mostAtOnce = 16 << 20
	room := c.Limit - c.text.Len()
	if size := c.text.Len() + len(p); size > growAtOnce && size > c.text.Cap() {
		c.text.Grow(min(room, mostAtOnce))
	}
	if len(p) > room {
		c.text.Write(p[:room])
		return room, fmt.Errorf("the output %w: the limit is %d bytes", ErrTooLarge, c.Limit)
	}
	return c.text.Write(p)
}

// String returns what is kept, and makes no copy of it.
func (c *Capped) String() string { return c.text.String() }

// Tail keeps the last Limit bytes that are written to it.
type Tail struct {
	// Limit is a number of bytes.
	Limit int
	// data ends with what is kept.
	data []byte
}

// Write implements io.Writer.
func (t *Tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	// Dropping only at twice the limit keeps the copying linear.
	if len(t.data) > 2*t.Limit {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-t.Limit:])]
	}
	return len(p), nil
}

// String returns what is kept, which may start inside a character.
func (t *Tail) String() string { return string(t.data[max(0, len(t.data)-t.Limit):]) }
