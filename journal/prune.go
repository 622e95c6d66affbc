package journal

import (
	"context"
	"database/sql"
	"fmt"
	"os"
)

// Remove deletes a run, with all the runs that it has taken over from, and returns their ids. It does
// nothing if the run has a successor, or has changed since it was read. Their turns and blobs stay
// until Compact is called.
func (j *Journal) Remove(run Run) (ids []string, err error) {
	writer, err := j.Own(run.ID)
	if err != nil {
		return nil, err
	}
	defer func() { _ = writer.Close() }()
	if now := writer.Run(); now.Successor != "" || now.Events != run.Events {
		return nil, nil
	}
	var numbers []int64
	for id := run.ID; id != ""; {
		number, s, err := j.summary(id)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
		numbers = append(numbers, number)
		id = s.Follows
	}
	err = j.transact(true, func(c *connection) error {
		for i, id := range ids {
			if err := deleteRun(c, numbers[i], id); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		_ = os.Remove(j.lockPath(id)) // Removing the lock is safe, as there is no run left to write to.
		j.removeSign(id)
	}
	return ids, nil
}

func deleteRun(c *connection, number int64, id string) error {
	_, err := c.exec("DELETE FROM events WHERE key >= ? AND key < ?", eventKey(number, 0), eventKey(number+1, 0))
	if err != nil {
		return err
	}
	if _, err := c.exec("DELETE FROM requests WHERE run = ?", id); err != nil {
		return err
	}
	_, err = c.exec("DELETE FROM runs WHERE number = ?", number)
	return err
}

// markReachable adds to the table reached the turns and blobs that events and requests name, the turns
// before those, and the parts of trees. The table fresh holds, for each run, the range of events that it has not
// read before, and it reads only those. Every field of an Event that names a turn or a blob must be listed here.
const markReachable = `
	INSERT OR IGNORE INTO fresh SELECT number, 0, 0 FROM runs;
	UPDATE fresh SET since = until,
		until = coalesce((SELECT summary ->> 'events' FROM runs WHERE runs.number = fresh.number), 0);
	INSERT OR IGNORE INTO reached
	WITH RECURSIVE part (hash) AS (
		SELECT named.value FROM fresh
			CROSS JOIN events ON events.key >= (number << 32) + since AND events.key < (number << 32) + until
			CROSS JOIN json_each(json_extract(data, '$.change.tree', '$.change.unseen')) AS named
			WHERE named.value IS NOT NULL
		UNION SELECT named.value FROM part
			CROSS JOIN blobs ON blobs.hash = part.hash
			CROSS JOIN json_each(iif(substr(CAST(data AS TEXT), 1, 1) = '[', CAST(data AS TEXT), '[]')) AS named
	) SELECT hash FROM part;
	INSERT OR IGNORE INTO reached
	WITH RECURSIVE chain (hash) AS (
		SELECT named.value FROM fresh
			CROSS JOIN events ON events.key >= (number << 32) + since AND events.key < (number << 32) + until
			CROSS JOIN json_each(
				json_extract(data, '$.head', '$.header.program', '$.header.memory', '$.artifact.blob', '$.persona')
			) AS named
			WHERE named.value IS NOT NULL
		UNION SELECT part.value FROM fresh
			CROSS JOIN events ON events.key >= (number << 32) + since AND events.key < (number << 32) + until
			CROSS JOIN json_each(data, '$.longTexts') AS long
			CROSS JOIN json_each(long.value, '$.blobs') AS part
		UNION SELECT named.value FROM fresh
			CROSS JOIN events ON events.key = number << 32 AND since = 0
			CROSS JOIN json_each(data, '$.header.conversations') AS named
		UNION SELECT data ->> 'program' FROM requests WHERE data ->> 'program' IS NOT NULL
		UNION SELECT parent FROM turns, chain WHERE id = chain.hash AND parent NOT IN reached
	) SELECT hash FROM chain;`

// Compact deletes the turns and blobs that no run needs. With shrink it also gives the free space back
// to the file system, which makes every run wait while the journal is copied.
func (j *Journal) Compact(ctx context.Context, shrink bool) error {
	if err := j.dropLostAnswers(); err != nil {
		return err
	}
	conn, err := j.db.Conn(ctx)
	if err != nil {
		return j.fault("compact", err)
	}
	defer func() { _ = conn.Close() }()
	// The first pass holds no lock. The second, which does, has only what was written meanwhile to read.
	_, err = conn.ExecContext(ctx, `PRAGMA temp_store = MEMORY;
		CREATE TEMP TABLE reached (hash TEXT PRIMARY KEY) WITHOUT ROWID;
		CREATE TEMP TABLE fresh (number INTEGER PRIMARY KEY, since INTEGER, until INTEGER);`+markReachable+`
		BEGIN IMMEDIATE;`+markReachable+`
		DELETE FROM turns WHERE rowid IN (SELECT rowid FROM turns WHERE id NOT IN reached);
		DELETE FROM blobs WHERE rowid IN (SELECT rowid FROM blobs WHERE hash NOT IN reached);
		COMMIT`)
	if err != nil {
		_, _ = conn.ExecContext(context.WithoutCancel(ctx), "ROLLBACK") // There may be no transaction.
	}
	_, _ = conn.ExecContext(context.WithoutCancel(ctx),
		"DROP TABLE IF EXISTS temp.reached; DROP TABLE IF EXISTS temp.fresh; PRAGMA temp_store = DEFAULT")
	if err == nil && shrink {
		err = vacuum(ctx, conn)
	}
	return j.fault("compact", err)
}

func vacuum(ctx context.Context, conn *sql.Conn) error {
	var free int
	if err := conn.QueryRowContext(ctx, "PRAGMA freelist_count").Scan(&free); err != nil || free == 0 {
		return err
	}
	if _, err := conn.ExecContext(ctx, "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"); err != nil {
		return fmt.Errorf("the space is free for new runs, but the file could not be made smaller: %w", err)
	}
	return nil
}

// Size returns how many bytes the journal's files take.
func (j *Journal) Size() (size int64) {
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(j.path + suffix); err == nil {
			size += info.Size()
		}
	}
	return size
}
