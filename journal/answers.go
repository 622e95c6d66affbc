package journal

import (
	"database/sql"
	"encoding/json"
	"math"

	"github.com/glmflow/glmflow/facade"
)

// An Answer marks the NodeSettled of an ask that later runs of the same workflow may reuse.
type Answer struct {
	// Key is the hash of the workflow, its workspace, and all that the ask was told before it called any tool.
	Key string `json:"key"`
	// Usage is what the ask cost, in whichever run it was paid for.
	Usage facade.Usage `json:"usage,omitzero"`
	// Replaces is the Place of the FoundAnswer that it was reused from, which is then found no more. Zero means none.
	Replaces int64 `json:"-"`
}

// A FoundAnswer is the event of one, from an earlier run.
type FoundAnswer struct {
	Event
	// Place is higher for a run that began later, and within a run for a later event.
	Place int64
}

// The table of answers only helps to find events. It is made when it is first needed, and earlier releases pass it
// over, so the format stays the same. The row of an event that has been deleted is ignored.
var answersTable = []string{
	"CREATE TABLE IF NOT EXISTS answers (event INTEGER PRIMARY KEY, key TEXT NOT NULL)",
	"CREATE INDEX IF NOT EXISTS answers_by_key ON answers (key, event)",
}

// writeAnswers lists the answers among events, whose keys start at first. A reused one moves to the run that has
// reused it, so the list does not grow with the number of runs, and no run needs an older one.
func writeAnswers(c *connection, first int64, events []Event) error {
	toMake := answersTable
	for i := range events {
		answer := events[i].Answer
		if answer == nil {
			continue
		}
		for ; len(toMake) > 0; toMake = toMake[1:] {
			if _, err := c.exec(toMake[0]); err != nil {
				return err
			}
		}
		if _, err := c.exec("INSERT INTO answers (event, key) VALUES (?, ?)", first+int64(i), answer.Key); err != nil {
			return err
		}
		if _, err := c.exec("DELETE FROM answers WHERE event = ?", answer.Replaces); err != nil {
			return err
		}
	}
	return nil
}

// HasAnswers reports whether any run has recorded one. Ask that before NextAnswer.
func (j *Journal) HasAnswers() (has bool, err error) {
	err = j.db.QueryRow("SELECT count(*) FROM sqlite_schema WHERE name = 'answers'").Scan(&has)
	return has, j.fault("read", err)
}

// NextAnswer returns the latest answer with a key whose Place is below before, or nil. Zero stands for the end.
func (j *Journal) NextAnswer(key string, before int64) (found *FoundAnswer, err error) {
	const query = `SELECT event, runs.id, checksum, data FROM answers
		JOIN events ON events.key = event JOIN runs ON runs.number = event >> 32
		WHERE answers.key = ? AND event < ? ORDER BY event DESC LIMIT 1`
	if before == 0 {
		before = math.MaxInt64
	}
	err = j.query(query, []any{key, before}, func(rows *sql.Rows) error {
		var checksum int64
		var data []byte
		found = &FoundAnswer{}
		if err := rows.Scan(&found.Place, &found.Run, &checksum, &data); err != nil {
			return err
		}
		if json.Unmarshal(data, &found.Event) != nil || checksumOf(data) != checksum || found.Answer == nil {
			return damaged("an event of %s is altered", found.Run)
		}
		return nil
	})
	if err != nil {
		return nil, j.fault("read", err)
	}
	return found, nil
}

// dropLostAnswers deletes the rows of the events that are gone.
func (j *Journal) dropLostAnswers() error {
	if has, err := j.HasAnswers(); !has {
		return err
	}
	return j.transact(false, func(c *connection) error {
		_, err := c.exec("DELETE FROM answers WHERE event >> 32 NOT IN (SELECT number FROM runs)")
		return err
	})
}
