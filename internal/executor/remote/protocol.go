package remote

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace/worktree"
)

// version changes whenever a field of a ticket, a job or a step changes its meaning. A new field
// is left out when it is empty, and decode refuses it where it is unknown.
const version = 1

// A ticket is all that passes through Temporal.
type ticket struct {
	Version        int
	Store, Run, ID string
	// History is the commit that has the repository's, and Job the dispatch's first.
	History, Job string
}

func readTicket(data []byte) (t ticket, err error) {
	var stated struct{ Version int }
	if _ = json.Unmarshal(data, &stated); stated.Version != version {
		return t, fmt.Errorf("it speaks version %d of the workers' protocol, and the run version %d; install the same glmflow on both, or give each version its own queue", version, stated.Version)
	}
	if err := decode(data, &t); err != nil {
		return t, err
	}
	if !isName(t.Run) || !isName(t.ID) || !worktree.IsObject(t.History) || !worktree.IsObject(t.Job) {
		return t, errors.New("the ticket is malformed")
	}
	return t, checkStore(t.Store)
}

// isName reports whether text can be part of a ref and of a path.
func isName(text string) bool {
	return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,79}$`).MatchString(text)
}

func refOf(run, name string) string    { return "refs/glmflow/" + run + "/" + name }
func historyName(commit string) string { return "history-" + commit }
func isHistory(name string) bool       { return strings.HasPrefix(name, historyName("")) }
func workflowID(run, id string) string { return "glmflow/" + run + "/" + id }

const jobPath = "job.json"

// A job is a task as a worker gets it.
type job struct {
	Call               facade.Call
	Ask                *facade.Ask
	Access             facade.Access
	Confirm, NoProject bool
	// Isolated says that changes to the files go back to the owner.
	Isolated   bool
	Repository worktree.Repository
	State      string
	Allowance  facade.Allowance
	// Answers holds those to its questions so far, by key.
	Answers map[string]json.RawMessage
}

func (j job) check() error {
	if op := j.Call.Op; op != facade.OpAsk && op != facade.OpRun || (op == facade.OpAsk) != (j.Ask != nil) || !j.Access.IsValid() {
		return errors.New("the job is malformed")
	}
	return nil
}

// A step is one record of a worker's. Each attempt begins with one that names its Worker, and the last has only an Ending.
type step struct {
	Worker   string          `json:",omitempty"`
	Progress facade.Progress `json:",omitzero"`
	// Provider is that of the progress's Wait.
	Provider *facade.ProviderFault `json:",omitempty"`
	// State is set if the files have changed, and Strays lists the inner repositories that it lacks.
	State  string   `json:",omitempty"`
	Strays []string `json:",omitempty"`
	Ending *ending  `json:",omitempty"`
}

func hasEnding(steps []step) bool { return len(steps) > 0 && steps[len(steps)-1].Ending != nil }

// An ending says why a dispatch is over. One that is empty asks for a new allowance.
type ending struct {
	Outcome  *facade.Outcome  `json:",omitempty"`
	Stop     *facade.Stop     `json:",omitempty"`
	Question *facade.Question `json:",omitempty"`
	// Subagent says that the allowance had none left.
	Subagent bool `json:",omitempty"`
}

// Error lets an ending be the error that ends a task on a worker.
func (*ending) Error() string { return "the dispatch is over" }

func (s step) check() error {
	p, paths := s.Progress, s.Strays
	if p.Footprint != nil {
		paths = slices.Concat(paths, p.Footprint.Paths())
		// Any other fact would have a successor look at a place on this machine that the worker has chosen.
		for _, fact := range p.Footprint.Facts {
			if fact.Kind == facade.FactFolderInstructions {
				paths = append(paths, fact.Name)
			} else if fact.Kind != facade.FactUnknown && fact.Kind != facade.FactNote {
				return errors.New("a worker's step is malformed")
			}
		}
	}
	for _, note := range p.Notes {
		paths = slices.AppendSeq(slices.Clip(paths), maps.Keys(note.Sources))
	}
	sound := min(p.Usage.InputTokens, p.Usage.OutputTokens) >= 0 && p.Usage.CostUSD >= 0 && p.Intent+p.State == "" &&
		!slices.ContainsFunc(paths, func(path string) bool { return !filepath.IsLocal(filepath.FromSlash(path)) }) &&
		(p.Wait == nil || p.Wait.Reason == facade.WaitQuota || p.Wait.Reason == facade.WaitNetwork) &&
		(s.Ending == nil || s.Ending.Stop == nil || s.Ending.Stop.Reason == facade.StopProvider || s.Ending.Stop.Reason == facade.StopMachine)
	if !sound {
		return errors.New("a worker's step is malformed")
	}
	return nil
}

// encode leaves <, > and & as they are, so that raw JSON arrives with the same bytes.
func encode(value any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return data.Bytes(), err
}

// decode refuses fields that it does not know, since dropping one could drop a limit.
func decode(data []byte, target any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(target); err != nil {
		return fmt.Errorf("%w; install the same glmflow on the workers as where the run is", err)
	}
	return nil
}
