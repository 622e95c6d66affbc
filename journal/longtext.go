package journal

import (
	"iter"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/plainjson"
)

// partBytes is the most of a long text that one blob holds. SQLite copies a blob twice as it stores it.
const partBytes = 256 << 10

// A StoredText says where the journal has one of an outcome's LongTexts.
type StoredText struct {
	// Field is the member of the outcome's value that the text is.
	Field string `json:"field"`
	// Blobs holds the hashes of its parts, in order.
	Blobs []string `json:"blobs"`
}

// partsOf yields the parts of a text. Each is valid only until the next.
func partsOf(text string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		buffer := make([]byte, partBytes)
		for rest := text; rest != ""; {
			size := copy(buffer, rest)
			rest = rest[size:]
			if !yield(buffer[:size]) {
				return
			}
		}
	}
}

// nameTexts sets the event's LongTexts from its outcome's, if that has any.
func (e *Event) nameTexts() {
	if e.Outcome == nil || e.Outcome.LongTexts == nil {
		return
	}
	e.LongTexts = nil
	for _, long := range e.Outcome.LongTexts {
		stored := StoredText{Field: long.Field}
		for part := range partsOf(long.Text) {
			stored.Blobs = append(stored.Blobs, digest(part))
		}
		e.LongTexts = append(e.LongTexts, stored)
	}
}

// writeTexts stores the parts of an event's long texts, under the hashes that nameTexts has given them.
func writeTexts(c *connection, event *Event) error {
	if event.Outcome == nil {
		return nil
	}
	for i, long := range event.Outcome.LongTexts {
		hashes := event.LongTexts[i].Blobs
		for part := range partsOf(long.Text) {
			if _, err := c.exec(insertBlob, hashes[0], part); err != nil {
				return err
			}
			hashes = hashes[1:]
		}
	}
	return nil
}

// LoadTexts gives the outcome of an event that Outline or Outlines has read its LongTexts, if it has any.
func (j *Journal) LoadTexts(event *Event) error {
	for _, stored := range event.LongTexts {
		var text strings.Builder
		text.Grow(len(stored.Blobs) * partBytes)
		for _, hash := range stored.Blobs {
			part, err := j.Blob(hash)
			if err != nil {
				return err
			}
			text.Write(part)
		}
		long := facade.LongText{Field: stored.Field, Text: text.String()}
		event.Outcome.LongTexts = append(event.Outcome.LongTexts, long)
	}
	return nil
}

// Whole returns the event with its outcome's LongTexts put into the value. As JSON they may take six
// times their size.
func (e Event) Whole() Event {
	if e.Outcome == nil || e.Outcome.LongTexts == nil {
		return e
	}
	outcome := *e.Outcome
	fields, _ := plainjson.ParseObject(outcome.Value) // Only an object has long texts.
	for _, long := range outcome.LongTexts {
		fields.Set(long.Field, long.Text)
	}
	outcome.Value, _ = fields.MarshalJSON() // Its members are JSON already.
	outcome.LongTexts = nil
	e.Outcome = &outcome
	e.LongTexts = nil
	return e
}

// whole completes an event that was read as an outline.
func (j *Journal) whole(event Event, err error) (Event, error) {
	if err == nil {
		err = j.LoadTexts(&event)
	}
	if err != nil {
		return Event{}, err
	}
	return event.Whole(), nil
}
