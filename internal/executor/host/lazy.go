package host

import (
	"context"
	"sync/atomic"
)

// A lazy holds a value that is slow to find, and is found when it is first needed. Unlike
// sync.OnceValues, it keeps no error, and a caller can give up waiting.
type lazy[T any] struct {
	// value is nil until it has been found.
	value atomic.Pointer[T]
	// finding holds a token while a caller is looking for the value.
	finding chan struct{}
}

func newLazy[T any]() *lazy[T] { return &lazy[T]{finding: make(chan struct{}, 1)} }

// get returns the value, and calls find if it is not known yet. One find runs at a time. If that
// fails, the next caller tries its own. A value that is known is returned even after ctx has ended.
func (l *lazy[T]) get(ctx context.Context, find func() (T, error)) (T, error) {
	if value := l.value.Load(); value != nil {
		return *value, nil
	}
	var none T
	select {
	case l.finding <- struct{}{}:
		defer func() { <-l.finding }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	if value := l.value.Load(); value != nil {
		return *value, nil
	}
	value, err := find()
	if err != nil {
		return none, err
	}
	l.value.Store(&value)
	return value, nil
}
