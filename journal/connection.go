package journal

import (
	"context"
	"database/sql"
)

// A connection is the one connection to the database by which a Journal writes.
type connection struct {
	// conn is held out of the pool for as long as the journal is open.
	conn *sql.Conn
	// statements holds the prepared statements by their SQL.
	statements map[string]*sql.Stmt
	// pragmas is the SQL that last set whether commits are flushed to the disk. Empty means none yet.
	pragmas string
}

func (c *connection) transact(durable bool, write func(*connection) error) error {
	// In WAL mode, NORMAL survives the death of the process and FULL a loss of power too. A
	// flush also covers every commit before it.
	pragmas := "PRAGMA synchronous = NORMAL"
	if durable {
		pragmas = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON"
	}
	if pragmas != c.pragmas {
		if _, err := c.conn.ExecContext(context.Background(), pragmas); err != nil {
			return err
		}
		c.pragmas = pragmas
	}
	if _, err := c.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	err := write(c)
	if err == nil {
		_, err = c.exec("COMMIT")
	}
	if err != nil {
		_, _ = c.exec("ROLLBACK") // It fails if SQLite has rolled back by itself.
	}
	return err
}

func (c *connection) exec(query string, args ...any) (sql.Result, error) {
	statement := c.statements[query]
	if statement == nil {
		var err error
		statement, err = c.conn.PrepareContext(context.Background(), query)
		if err != nil {
			return nil, err
		}
		c.statements[query] = statement
	}
	return statement.Exec(args...)
}

func (c *connection) close() {
	for _, statement := range c.statements {
		_ = statement.Close()
	}
	_ = c.conn.Close()
}
