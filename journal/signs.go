package journal

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// signInterval is how often an owner usually leaves a sign of life, and so about the most time that a kill loses.
const signInterval = 5 * time.Second

// A Sign is a moment at which the owner of a run or a goal was alive. It only measures time: whether the owner
// is alive now is for the lock to say.
type Sign struct {
	// At is the time of day.
	At time.Time `json:"at"`
	// Active is the active time by then, over all launches. It stands still while the machine is suspended, and
	// does not follow a clock that is set.
	Active time.Duration `json:"active"`
}

// ActiveNow returns the active time of an owner that is still alive, and whose latest sign this is. It is never zero.
func (s Sign) ActiveNow() time.Duration {
	// A longer silence means that the machine has slept, or that its clock was set.
	since := min(time.Since(s.At), 2*signInterval)
	return s.Active + max(since, time.Millisecond).Truncate(time.Millisecond)
}

// A storedSign is the content of the file in which an owner keeps its latest sign.
type storedSign struct {
	Sign
	// Launch counts the owner's launch from 1, so that a sign which an earlier one has left is not taken for its own.
	Launch int `json:"launch"`
}

// LeaveSigns stores a sign of life for a launch every few seconds, until stop is called. It is for the owner of the
// run or the goal with that whole id. began is when that would have begun, had it been active without a break.
func (j *Journal) LeaveSigns(id string, launch int, began time.Time) (stop func()) {
	done := make(chan struct{})
	var signer sync.WaitGroup
	signer.Go(func() {
		ticker := time.NewTicker(cmp.Or(j.SignInterval, signInterval))
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			now := time.Now()
			sign := Sign{now.UTC().Truncate(time.Millisecond), now.Sub(began).Truncate(time.Millisecond)}
			j.storeSign(id, storedSign{sign, launch})
		}
	})
	return func() {
		close(done)
		signer.Wait()
	}
}

// storeSign ignores faults, since no work depends on a sign.
func (j *Journal) storeSign(id string, sign storedSign) {
	path, draft := j.signPaths(id)
	data, _ := json.Marshal(sign) // It is plain data.
	if os.WriteFile(draft, data, 0o600) == nil {
		_ = os.Rename(draft, path) // So a reader, or a kill, finds a whole one.
	}
}

// LastSign returns the latest sign of life from a launch of a run or a goal, or nil if none can be read.
func (j *Journal) LastSign(id string, launch int) *Sign {
	path, _ := j.signPaths(id)
	data, err := os.ReadFile(path)
	var stored storedSign
	if err != nil || json.Unmarshal(data, &stored) != nil || stored.Launch != launch {
		return nil
	}
	return &stored.Sign
}

func (j *Journal) removeSign(id string) {
	path, draft := j.signPaths(id)
	_, _ = os.Remove(path), os.Remove(draft) // There may be neither.
}

// signPaths returns the file that holds a sign, and the one in which the next is written.
func (j *Journal) signPaths(id string) (path, draft string) {
	path = filepath.Join(j.dir, "locks", id+".alive")
	return path, path + ".new"
}

// loadSign adds to the summary of a run that has not ended the time since its events last told it.
func (j *Journal) loadSign(s *summary) {
	if sign := j.LastSign(s.ID, s.Launches); sign != nil && sign.Active > s.Active {
		s.LastSign, s.Active, s.ActiveAt = sign, sign.Active, sign.At
	}
}
