package web

import (
	"context"
	"encoding/json"
	"math"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/workspace/undo"
)

// exportBytes bounds the artifacts, conversations and outcomes in an exported page.
const exportBytes = 64 << 20

// stored holds the replies that the page would get from a server.
type stored struct {
	// Updates are the replies to the page's polls, in order.
	Updates []app.Update `json:"updates"`
	// Script is the run's.
	Script script `json:"script"`
	// Changes is what the run did to the workspace.
	Changes *undo.Report `json:"changes"`

	// Artifacts holds the preview of each artifact, by its id.
	Artifacts map[string]json.RawMessage `json:"artifacts"`
	// Downloads holds the whole content of each, in base64.
	Downloads map[string]json.RawMessage `json:"downloads"`
	// Nodes holds the conversation and the outcome of each node, by its id.
	Nodes map[string]json.RawMessage `json:"nodes"`
}

// Export returns a run as a page that needs nothing else, and how many of its artifacts and nodes
// had no room in it.
func Export(ctx context.Context, a *app.App, run string) (document string, leftOut int, err error) {
	s := newAPI(a)
	all := stored{
		Artifacts: map[string]json.RawMessage{},
		Downloads: map[string]json.RawMessage{},
		Nodes:     map[string]json.RawMessage{},
	}
	var u app.Update
	var asks, others []string
	seen := map[string]bool{}
	for u.Events == 0 || u.Next < u.Events {
		u, err = s.monitor.Update(run, u.Next)
		if err != nil {
			return "", 0, err
		}
		all.Updates = append(all.Updates, u)
		run = u.Summary.RunID // The whole id, where the caller may have given its start.
		for _, row := range u.Rows {
			if !seen[row.ID] && row.Op == facade.OpAsk {
				asks = append(asks, row.ID)
			} else if !seen[row.ID] {
				others = append(others, row.ID)
			}
			seen[row.ID] = true
		}
	}
	all.Script, err = s.script(run)
	if err != nil {
		return "", 0, err
	}
	all.Changes, err = s.changes(ctx, run)
	if err != nil {
		all.Changes = &undo.Report{Notes: []string{err.Error()}}
	}

	room := exportBytes
	keep := func(place map[string]json.RawMessage, id string, get func() (any, error)) {
		var value any
		var data []byte
		if err == nil && room > 0 {
			value, err = get()
			if err == nil {
				data, err = json.Marshal(value)
			}
		}
		if data == nil || len(data) > room {
			leftOut++
			return
		}
		place[id] = data
		room -= len(data)
	}
	for _, artifact := range u.Summary.Artifacts {
		keep(all.Artifacts, artifact.ID, func() (any, error) { return s.artifact(run, artifact.ID) })
		keep(all.Downloads, artifact.ID, func() (any, error) { return s.download(run, artifact.ID) })
	}
	for _, id := range append(asks, others...) {
		keep(all.Nodes, id, func() (any, error) { return s.node(run, id, 0, math.MaxInt) })
	}
	if err != nil {
		return "", 0, err
	}
	data, err := json.Marshal(all) // It escapes every "<".
	if err != nil {
		return "", 0, err
	}
	page, err := buildPage()
	if err != nil {
		return "", 0, err
	}
	return page.document(u.Summary.Name+" · glmflow", data), leftOut, nil
}
