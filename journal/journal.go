package journal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// A Journal is an open journal. It is safe for concurrent use.
type Journal struct {
	// SignInterval is how often an owner leaves a sign of life. Zero means every 5 seconds, which is also the
	// longest that readers allow for. Set it before any launch.
	SignInterval time.Duration

	// dir is the absolute path of the folder that holds the database and the locks.
	dir string
	// path is that of the database's file.
	path string
	// db is the pool of connections, through which all reading goes.
	db *sql.DB

	// mu guards conn, so that this process has one transaction at a time.
	mu sync.Mutex
	// conn is the connection that writes. It is nil until the first write.
	conn *connection
}

// Open opens journal.db in dir, and creates both, private to the user, if they are missing. It
// leaves a journal that is damaged (ErrDamaged) or too new (ErrTooNew) as it is.
func Open(dir string) (*Journal, error) {
	const readers = 4
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("open the journal: %w", err)
	}
	j := &Journal{dir: dir, path: filepath.Join(dir, "journal.db")}
	err = j.createFiles()
	if isFull(err) {
		return nil, j.fault("open", err)
	}
	if err != nil {
		return nil, fmt.Errorf("open the journal: %w; set GLMFLOW_HOME to a folder that you can write to", err)
	}
	// SQLite would take a file of one byte for an empty database.
	if info, err := os.Stat(j.path); err == nil && info.Size() == 1 {
		return nil, j.fault("open", damaged("it is cut short"))
	}
	j.db, err = openDatabase(sourceOf(j.path))
	if err != nil {
		return nil, j.fault("open", err)
	}
	j.db.SetMaxOpenConns(readers + 1)
	j.db.SetMaxIdleConns(readers)
	if err := j.prepare(); err != nil {
		_ = j.db.Close()
		return nil, j.fault("open", err)
	}
	return j, nil
}

// sourceOf returns what the driver is given to open the database at an absolute path.
func sourceOf(path string) string {
	source := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_busy_timeout=60000",
	}
	return source.String()
}

func (j *Journal) createFiles() error {
	if err := os.MkdirAll(filepath.Join(j.dir, "locks"), 0o700); err != nil {
		return err
	}
	// SQLite would make the file readable by all. An existing file must not be opened here:
	// closing it would drop the locks that SQLite holds on it in this process.
	file, err := os.OpenFile(j.path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// Dir returns the absolute path of the folder that holds the journal.
func (j *Journal) Dir() string { return j.dir }

// Close closes the journal. Close its writers first.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.conn != nil {
		j.conn.close()
		j.conn = nil
	}
	return j.db.Close()
}

// transact runs write in one transaction. If durable, it is on the disk when transact returns.
func (j *Journal) transact(durable bool, write func(*connection) error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.conn == nil {
		conn, err := j.db.Conn(context.Background())
		if err != nil {
			return j.fault("write", err)
		}
		j.conn = &connection{conn: conn, statements: map[string]*sql.Stmt{}}
	}
	return j.fault("write", j.conn.transact(durable, write))
}
