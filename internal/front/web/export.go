package web

import (
	"context"
	"encoding/json"
	"math"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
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
	Changes changes `json:"changes"`

	// Artifacts holds the preview of each artifact, by its id.
	Artifacts map[string]preview `json:"artifacts"`
	// Downloads holds the whole content of each.
	Downloads map[string][]byte `json:"downloads"`
	// Roles holds the persona of each role, by the node that opened it.
	Roles map[string]view.Role `json:"roles"`
	// Nodes holds the conversation and the outcome of each node, by its id.
	Nodes map[string]node `json:"nodes"`
	// Branches holds the files of each branch of unmerged work, by its name.
	Branches map[string][]changedFile `json:"branches"`
}

// A packer fills the room that an exported page has.
type packer struct {
	// room is how many bytes are left.
	room int
	// leftOut counts the values that had none.
	leftOut int
	// err is the first fault in reading one.
	err error
}

// pack reads a value for each id, and returns those that have room.
func pack[Value any](p *packer, ids []string, read func(id string) (Value, error)) map[string]Value {
	packed := map[string]Value{}
	for _, id := range ids {
		if p.err != nil || p.room == 0 {
			p.leftOut++
			continue
		}
		value, err := read(id)
		data, _ := json.Marshal(value) // Export marshals it again, and reports a fault.
		p.err = err
		if len(data) > p.room {
			p.leftOut++
			continue
		}
		packed[id] = value
		p.room -= len(data)
	}
	return packed
}

// updates returns the replies to all the polls of a page that has just been opened.
func (s *api) updates(run string) (all []app.Update, err error) {
	for u := (app.Update{Events: 1}); u.Next < u.Events; all = append(all, u) {
		u, err = s.monitor.Update(run, u.Next)
		if err != nil {
			return nil, err
		}
		run = u.Summary.RunID // The whole id, where the caller may have given its start.
	}
	return all, nil
}

// idsIn returns those of a run's nodes, with its asks first, and those of its roles.
func idsIn(updates []app.Update) (nodes, roles []string) {
	var others []string
	seen := map[string]bool{"": true}
	for _, u := range updates {
		for _, row := range u.Rows {
			if !seen[row.RoleNode] {
				roles = append(roles, row.RoleNode)
			}
			if !seen[row.ID] && row.Op == facade.OpAsk {
				nodes = append(nodes, row.ID)
			} else if !seen[row.ID] {
				others = append(others, row.ID)
			}
			seen[row.ID], seen[row.RoleNode] = true, true
		}
	}
	return append(nodes, others...), roles
}

// store reads all that the page shows of a run, and counts what has no room.
func (s *api) store(ctx context.Context, run string) (all stored, leftOut int, err error) {
	all.Updates, err = s.updates(run)
	if err != nil {
		return all, 0, err
	}
	summary := all.Updates[len(all.Updates)-1].Summary
	run = summary.RunID
	all.Script, err = s.script(run)
	if err != nil {
		return all, 0, err
	}
	all.Changes, err = s.changes(ctx, run)
	if err != nil {
		all.Changes.Notes = []string{err.Error()}
	}
	all.Changes.Patch = "" // The page reads that of each file.

	var artifacts, branches []string
	for _, artifact := range summary.Artifacts {
		artifacts = append(artifacts, artifact.ID)
	}
	for _, branch := range summary.Branches {
		branches = append(branches, branch.Name)
	}
	nodes, roles := idsIn(all.Updates)
	p := &packer{room: exportBytes}
	all.Artifacts = pack(p, artifacts, func(id string) (preview, error) { return s.artifact(run, id) })
	all.Downloads = pack(p, artifacts, func(id string) ([]byte, error) { return s.download(run, id) })
	all.Nodes = pack(p, nodes, func(id string) (node, error) { return s.node(run, id, 0, math.MaxInt) })
	all.Roles = pack(p, roles, func(id string) (view.Role, error) { return s.monitor.Role(run, id) })
	all.Branches = pack(p, branches, func(name string) ([]changedFile, error) {
		files, err := s.branch(ctx, run, name)
		if err != nil { // The user may have deleted it.
			return []changedFile{{File: undo.File{Path: name, Reason: err.Error()}}}, nil
		}
		return files, nil
	})
	return all, p.leftOut, p.err
}

// Export returns a run as a page that needs nothing else, and how many of its artifacts and nodes
// had no room in it.
func Export(ctx context.Context, a *app.App, run string) (document string, leftOut int, err error) {
	all, leftOut, err := newAPI(a).store(ctx, run)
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
	return page.document(all.Updates[0].Summary.Name+" · glmflow", data), leftOut, nil
}
