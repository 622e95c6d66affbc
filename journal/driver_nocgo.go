//go:build !cgo

package journal

import (
	"database/sql"
	"errors"
)

func openDatabase(string) (*sql.DB, error) {
	return nil, errors.New("this binary was built without cgo, which SQLite needs; " +
		"install a C compiler, and build with CGO_ENABLED=1")
}

func isCorrupt(error) bool { return false }

func isFull(error) bool { return false }

func isUnwritable(error) bool { return false }
