//go:build cgo

package journal

import (
	"database/sql"
	"errors"
	"slices"
	"syscall"

	"github.com/mattn/go-sqlite3"
)

func openDatabase(source string) (*sql.DB, error) { return sql.Open("sqlite3", source) }

func isCorrupt(err error) bool {
	var fault sqlite3.Error
	return errors.As(err, &fault) && (fault.Code == sqlite3.ErrCorrupt || fault.Code == sqlite3.ErrNotADB)
}

func isFull(err error) bool {
	var fault sqlite3.Error
	if errors.As(err, &fault) {
		err = fault.SystemErrno
	}
	return fault.Code == sqlite3.ErrFull || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

func isUnwritable(err error) bool {
	var fault sqlite3.Error
	codes := []sqlite3.ErrNo{sqlite3.ErrIoErr, sqlite3.ErrReadonly, sqlite3.ErrCantOpen, sqlite3.ErrPerm}
	return errors.As(err, &fault) && slices.Contains(codes, fault.Code)
}
