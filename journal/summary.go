package journal

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/glmflow/glmflow/facade"
)

// A summary is what the runs table stores of a run. The Ending may be large, so it is left out, and is
// read from the run's last event.
type summary struct {
	// Run holds the counts.
	Run
	// Ended says that the last event is a RunSettled. If not, the run is running or was killed.
	Ended bool `json:"ended,omitempty"`
	// ActiveAt is the time of day at which Active was measured. Older summaries lack it.
	ActiveAt time.Time `json:"activeAt,omitzero"`
	// start is Header.Start, which has a column of its own. It is known only to the writer that creates the
	// run.
	start string
}

// maxLagBytes bounds the events that a stored summary has yet to count.
const maxLagBytes = 32 << 10

// mayLag reports whether an event can be stored without updating the run's summary, which saves its
// commit from writing one more page of the database. Such an event must name no turn and no blob,
// because Compact looks for those only in the events that the stored summary counts.
func mayLag(event *Event) bool {
	return event.Kind == NodeSettled && event.Head == "" && event.Artifact == nil
}

// apply adds the run's next event to the summary.
func (s *summary) apply(event *Event) {
	s.Events = event.Seq + 1
	s.Updated = event.At
	s.Ended = event.Kind == RunSettled
	s.Usage = s.Usage.Add(event.Usage)
	s.Rejections += event.Rejections
	s.LastSign = nil
	if event.LastSign != nil {
		s.Active = max(s.Active, event.LastSign.Active)
	}
	if event.Active > 0 || event.Kind == RunLaunched {
		s.Active, s.ActiveAt = max(s.Active, event.Active), event.At
	}
	if event.Wait != nil {
		s.Waits++
	}
	if event.StartsAsk() {
		s.Asks++
	}
	switch event.Kind {
	case RunCreated:
		s.Created = event.At
		s.Name = event.Header.Name
		s.Workflow = event.Header.Workflow
		s.Workspace = event.Header.Workspace
		s.Checkout = event.Header.Checkout
		s.Goal = event.Header.Goal
		s.ResumedFrom = event.Header.ResumedFrom
		s.Follows = event.Header.Follows
		s.start = event.Header.Start
	case RunRetuned:
		s.Launch = *event.Launch
	case RunLaunched:
		s.Launch = *event.Launch
		s.Launches++
		s.Ending = Ending{Status: Running}
		s.Nodes.Replayed += s.Nodes.Executed
		s.Nodes.Executed = 0
	case RunSettled:
		s.Ending = *event.Ending
	case QuestionRaised:
		s.Questions++
	case Reported:
		s.Reports++
	case ChildFailed:
		s.FailedChildren++
	case NodeSettled:
		if event.Match != nil && event.Match.Verdict == Reused {
			s.Nodes.Replayed++
			s.Reused++
		} else {
			s.Nodes.Executed++
		}
		if event.Outcome.Failure != nil {
			s.Nodes.Failed++
		}
	}
	if event.Artifact != nil {
		s.setArtifact(*event.Artifact)
	}
}

// setArtifact adds an artifact, or replaces its earlier version.
func (s *summary) setArtifact(artifact Artifact) {
	// Copies of the summary share the slice, and must not see the change.
	s.Artifacts = slices.Clone(s.Artifacts)
	if i := slices.IndexFunc(s.Artifacts, func(a Artifact) bool { return a.ID == artifact.ID }); i >= 0 {
		s.Artifacts[i] = artifact
	} else {
		s.Artifacts = append(s.Artifacts, artifact)
	}
}

// summary reads a run's summary, and the number of its row. It does not have the Ending yet.
func (j *Journal) summary(id string) (number int64, s summary, err error) {
	var data []byte
	err = j.db.QueryRow("SELECT number, summary FROM runs WHERE id = ?", id).Scan(&number, &data)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, s, fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	if err != nil {
		return number, s, j.fault("read", err)
	}
	if err := json.Unmarshal(data, &s); err != nil || s.ID != id {
		return number, s, j.fault("read", damaged("the summary of %s cannot be read", id))
	}
	if !s.Ended {
		err = j.catchUp(number, &s)
		j.loadSign(&s)
	}
	return number, s, j.fault("read", err)
}

// catchUp adds the events that were stored without updating the summary. It stops at an event of any
// other sort, since that was committed after the summary was read.
func (j *Journal) catchUp(number int64, s *summary) error {
	page, err := j.readEvents(number, s.ID, s.Events, s.Events+pageEvents, maxLagBytes)
	for i := 0; i < len(page) && mayLag(&page[i]); i++ {
		s.apply(&page[i])
	}
	return err
}

// loadEnding completes the summary of a run that nobody is running.
func (j *Journal) loadEnding(number int64, s *summary) (err error) {
	s.Ending = Ending{Status: Stopped, StopReason: facade.StopInterrupted}
	if s.Ended {
		for event, err := range j.events(number, s.Run, s.Events-1) {
			if err != nil {
				return err
			}
			if event.Ending != nil {
				s.Ending = *event.Ending
			}
		}
	}
	s.Successor, s.Undone, err = j.fate(s.ID)
	if s.Successor != "" && s.Status == Stopped {
		s.StopReason = facade.StopSuperseded
	}
	return err
}

// writeSummary stores a summary in the row number, or if that is zero in a new row, and returns the
// row's number. A new successor is linked to the run that it follows in the same transaction.
func writeSummary(c *connection, number int64, s *summary) (int64, error) {
	data, err := marshal(s)
	if err != nil {
		return 0, err
	}
	if number != 0 {
		_, err := c.exec("UPDATE runs SET summary = ? WHERE number = ?", data, number)
		return number, err
	}
	result, err := c.exec("INSERT INTO runs (id, workspace, start, summary) VALUES (?, ?, ?, ?)",
		s.ID, s.Workspace, s.start, data)
	if err == nil && s.Follows != "" {
		_, err = c.exec("INSERT INTO requests (run, subject, data) VALUES (?, ?, json_object('successor', ?))",
			s.Follows, successorSubject, s.ID)
	}
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}
