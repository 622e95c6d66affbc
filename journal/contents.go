package journal

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"

	"github.com/glmflow/glmflow/facade"
)

// Blob returns the content that is stored under hash.
func (j *Journal) Blob(hash string) ([]byte, error) {
	var data []byte
	err := j.db.QueryRow("SELECT data FROM blobs WHERE hash = ?", hash).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) || err == nil && digest(data) != hash {
		err = damaged("blob %s is missing or altered", hash)
	}
	return data, j.fault("read", err)
}

// Header returns what the run with the whole id was created with, and its current program. That differs
// from the one in the header if a hole in the script has been filled since.
func (j *Journal) Header(id string) (*Header, *facade.Program, error) {
	first, err := j.Event(id, 0)
	if err != nil {
		return nil, nil, err
	}
	header := first.Header
	if header == nil {
		return nil, nil, j.fault("read", damaged("%s has no header", id))
	}
	requests, err := j.Requests(id, 0)
	if err != nil {
		return nil, nil, err
	}
	blob := header.Program
	for _, request := range requests {
		blob = cmp.Or(request.Program, blob)
	}
	program, err := j.Program(blob)
	return header, program, err
}

// Program returns the compiled script that is stored in the blob with this hash.
func (j *Journal) Program(blob string) (*facade.Program, error) {
	data, err := j.Blob(blob)
	if err != nil {
		return nil, err
	}
	program := &facade.Program{}
	return program, j.fault("read", json.Unmarshal(data, program))
}

// Turns returns the turns of a conversation that come after the one with the id since, up to and
// including the one with the id head. An empty since means from the start.
func (j *Journal) Turns(since, head string) ([]facade.Turn, error) {
	if head == since {
		return nil, nil
	}
	var turns []facade.Turn
	// The rows come newest first. Each must hash to the id that the one before it named as its parent.
	next := head
	err := j.query(`WITH RECURSIVE chain AS (
			SELECT parent, data FROM turns WHERE id = ?1
			UNION ALL
			SELECT turns.parent, turns.data FROM turns, chain WHERE turns.id = chain.parent AND chain.parent != ?2
		) SELECT parent, data FROM chain`, []any{head, since}, func(rows *sql.Rows) error {
		var parent, data string
		var turn facade.Turn
		err := rows.Scan(&parent, &data)
		if err == nil {
			err = json.Unmarshal([]byte(data), &turn)
		}
		if err != nil || digest([]byte(parent+data)) != next {
			return damaged("turn %s is altered", next)
		}
		turns = append(turns, turn)
		next = parent
		return nil
	})
	if err == nil && next != since {
		err = damaged("turn %s is missing", next)
	}
	slices.Reverse(turns)
	return turns, j.fault("read", err)
}
