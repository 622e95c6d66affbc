package journal

import (
	"database/sql"
	"encoding/json"
	"errors"
	"iter"
)

// Events are read in pages.
const (
	// pageEvents is the most events in a page.
	pageEvents = 1024
	// pageBytes ends a page early, with the event that takes it past this size.
	pageBytes = 4 << 20
)

// Event returns the event at position seq, from 0, of the run with the whole id.
func (j *Journal) Event(id string, seq int64) (Event, error) { return j.whole(j.Outline(id, seq)) }

// Outline is Event without the long texts of the outcome, which LoadTexts reads.
func (j *Journal) Outline(id string, seq int64) (Event, error) {
	number, s, err := j.summary(id)
	if err != nil {
		return Event{}, err
	}
	s.Events = min(s.Events, seq+1)
	page, err := j.eventPage(number, s.Run, seq)
	if err != nil {
		return Event{}, j.fault("read", err)
	}
	return page[0], nil
}

// Events yields a run's events in order, from the one numbered from to the latest at the time
// of the call. It ends after an error.
func (j *Journal) Events(id string, from int64) iter.Seq2[Event, error] {
	outlines := j.Outlines(id, from)
	return func(yield func(Event, error) bool) {
		for event, err := range outlines {
			if event.LongTexts != nil {
				event, err = j.whole(event, err)
			}
			if !yield(event, err) || err != nil {
				return
			}
		}
	}
}

// Outlines is Events without the long texts of the outcomes, which LoadTexts reads.
func (j *Journal) Outlines(id string, from int64) iter.Seq2[Event, error] {
	number, s, err := j.summary(id)
	if err != nil {
		return func(yield func(Event, error) bool) { yield(Event{}, err) }
	}
	return j.events(number, s.Run, from)
}

func (j *Journal) events(number int64, run Run, from int64) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for seq := from; seq < run.Events; {
			page, err := j.eventPage(number, run, seq)
			if err != nil {
				yield(Event{}, j.fault("read", err))
				return
			}
			for _, event := range page {
				if !yield(event, nil) {
					return
				}
			}
			seq += int64(len(page))
		}
	}
}

// eventPage reads at least one event. Reading in pages frees the connection while the caller
// works, and bounds the memory.
func (j *Journal) eventPage(number int64, run Run, from int64) ([]Event, error) {
	page, err := j.readEvents(number, run.ID, from, min(from+pageEvents, run.Events), pageBytes)
	if err == nil && len(page) == 0 {
		// The run may have been removed since its summary was read.
		_, _, err = j.summary(run.ID)
		if err == nil {
			err = damaged("event %d of %s is missing", from, run.ID)
		}
	}
	return page, err
}

// readEvents reads a run's events from position from up to, but not including, position to. It stops
// early at the run's end, or once it has more than limit bytes. number is the run's row.
func (j *Journal) readEvents(number int64, id string, from, to int64, limit int) (page []Event, err error) {
	const query = "SELECT key, checksum, data FROM events WHERE key >= ? AND key < ? ORDER BY key"
	full := errors.New("the page is full")
	size := 0
	err = j.query(query, []any{eventKey(number, from), eventKey(number, to)}, func(rows *sql.Rows) error {
		var key, checksum int64
		var data sql.RawBytes
		page = append(page, Event{Run: id, Seq: from + int64(len(page))})
		event := &page[len(page)-1]
		err := rows.Scan(&key, &checksum, &data)
		if err == nil {
			err = json.Unmarshal(data, event)
		}
		if err != nil || key != eventKey(number, event.Seq) || checksum != checksumOf(data) {
			return damaged("event %d of %s is missing or altered", event.Seq, id)
		}
		size += len(data)
		if size > limit {
			return full
		}
		return nil
	})
	if err != nil && !errors.Is(err, full) {
		return nil, err
	}
	return page, nil
}

// eventKey returns the key in the events table of the event at position seq of the run in row number.
// So a run's events lie together, in order. markReachable computes the same in SQL.
func eventKey(number, seq int64) int64 { return number<<32 + seq }
