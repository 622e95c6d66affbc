package app

import (
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// Parts lists what Part can read of a run.
func Parts() []string {
	return []string{"result", "summary", "reports", "logs", "nodes", "questions", "script"}
}

// Part returns one of the Parts of a run as text.
func (a *App) Part(report *Report, part string) (string, error) {
	var text strings.Builder
	switch part {
	case "result":
		return view.ValueText(report.Result), nil
	case "summary":
		return report.Text(report.Program), nil
	case "script":
		return report.Program.Source, nil
	case "nodes":
		return report.State.Steps(report.Status), nil
	case "questions":
		for _, q := range report.Waiting.Questions() {
			fmt.Fprintf(&text,
				"%s from %s %s %s %s\n%s\n%s%s\n", q.ID, q.From, q.Name, q.Type, q.Schema,
				view.Clean(q.Message), q.DetailsText(), view.Clean(q.Context))
		}
		return text.String(), nil
	}
	err := eachEvent(a.journal, report.RunID, 0, func(event journal.Event) {
		if part == "logs" && event.Kind == journal.Logged || part == "reports" && event.Kind == journal.Reported {
			text.WriteString(event.Text + string(event.Item) + "\n")
		}
	})
	return text.String(), err
}

// NodeOutcome returns the value of one of a run's nodes as text, or its failure.
func (a *App) NodeOutcome(report *Report, node string) (text string, err error) {
	found := false
	err = eachEvent(a.journal, report.RunID, 0, func(event journal.Event) {
		if event.Kind != journal.NodeSettled || event.Node != node {
			return
		}
		found, text = true, view.ValueText(event.Outcome.Value)
		if failure := event.Outcome.Failure; failure != nil {
			text = strings.TrimSpace(failure.Error() + "\n" + failure.FinalText)
		}
	})
	if err == nil && !found {
		err = refusal.New(refusal.NodeNotFound,
			`%s has no finished node %q; the part "nodes" lists them, with ids such as ask#1@2`, report.RunID, node)
	}
	return text, err
}

// Artifact returns the latest content of one of a run's artifacts.
func (a *App) Artifact(report *Report, id string) ([]byte, error) {
	run, err := a.journal.Run(report.RunID)
	if err != nil {
		return nil, err
	}
	artifact, err := findArtifact(run, id)
	if err != nil {
		return nil, err
	}
	contents, err := artifactContents(a.journal, run.ID, []journal.Artifact{artifact})
	return contents[id], err
}

func findArtifact(run journal.Run, id string) (journal.Artifact, error) {
	ids := []string{}
	for _, artifact := range run.Artifacts {
		if artifact.ID == id {
			return artifact, nil
		}
		ids = append(ids, artifact.ID)
	}
	return journal.Artifact{}, refusal.New(refusal.ArtifactNotFound,
		"%s has no artifact %q; it has %q", run.ID, id, ids)
}
