package workspace

import (
	"path/filepath"
	"time"
)

// A file that was written this recently may be written again within the same tick of its clock.
const (
	// fineTick is for a file system that keeps fractions of a second.
	fineTick = 100 * time.Millisecond
	// coarseTick is for one that does not.
	coarseTick = 2 * time.Second
)

// A stamp is what the file system says of a file or a folder without reading it. Zero means that there is none.
type stamp struct {
	// size is in bytes.
	size int64
	// modified is the time of the last write, in nanoseconds. A program can set it.
	modified int64
	// changed is the time of the last change of any kind. No program can set it, except on Windows.
	changed int64
	// identity is the inode. On Windows it is the mode, since no time there tells of a change to that.
	identity uint64
}

// isCoarse reports whether the stamp seems to be from a file system that keeps only whole seconds.
func (s stamp) isCoarse() bool { return s.changed%int64(time.Second) == 0 }

// isSettledAt reports whether any write after a moment is sure to change the stamp.
func (s stamp) isSettledAt(moment time.Time) bool {
	tick := fineTick
	if s.isCoarse() {
		tick = coarseTick
	}
	return moment.Sub(time.Unix(0, s.changed)) > tick
}

// isSameWrite reports whether the file was not written between the two stamps. Its owner or links may differ.
func (s stamp) isSameWrite(other stamp) bool {
	other.changed = s.changed
	return s == other
}

// A watch tells whether an answer that was worked out from some files still holds.
type watch struct {
	// began is a moment before the files were read.
	began time.Time
	// stamps holds theirs, by absolute path.
	stamps map[string]stamp
	// unsure says that a file may have changed while the answer was worked out.
	unsure bool
}

func newWatch() *watch { return &watch{began: time.Now(), stamps: map[string]stamp{}} }

// add notes files that the answer depends on. It may be called after they were read.
func (w *watch) add(paths ...string) {
	for _, path := range paths {
		now := stampOfTarget(path)
		w.stamps[path] = now
		w.unsure = w.unsure || !now.isSettledAt(w.began)
	}
}

// holds reports whether none of the files has changed. A nil watch never holds.
func (w *watch) holds() bool {
	if w == nil || w.unsure {
		return false
	}
	for path, then := range w.stamps {
		if stampOfTarget(path) != then {
			return false
		}
	}
	return true
}

// stampOfTarget follows links, since settings are often kept behind one.
func stampOfTarget(path string) stamp {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return stamp{}
	}
	return stampOf(target)
}
