package mcp

import (
	"context"
	"encoding/base64"
	"unicode/utf8"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/journal"
)

type readInput struct {
	runParam
	// Artifact is empty unless an artifact is to be read.
	Artifact string `json:"artifact,omitempty" jsonschema:"An artifact's id"`
	// Node is empty unless the outcome of a node is to be read.
	Node string `json:"node,omitempty" jsonschema:"A node's id, such as ask#1@2"`
	// Part is empty for the result, or if Artifact or Node is given instead.
	Part partName `json:"part,omitempty" jsonschema:"Default: result"`
	// Offset counts from 0. For binary content it counts in the base64 text.
	Offset int `json:"offset,omitempty" range:"0,2147483648" jsonschema:"The character to start at. Default 0"`
	maxCharsParam
}

// A partName names a text about a whole run, such as its logs.
type partName string

func (partName) choices() []string { return app.Parts() }

func (readInput) about() about {
	return about{
		name: "ReadWorkflowOutput", title: "Read a run's output", readOnly: true, idempotent: true,
		description: "Read an artifact, the outcome of one node, or a part of a run, by range. With none named it " +
			"reads the result. If the reply has nextOffset, there is more.",
	}
}

func (in readInput) handle(ctx context.Context, c *call) (any, error) {
	if in.Artifact == "" && in.Node == "" && in.Part == "" {
		in.Part = "result"
	}
	if err := exactlyOne("artifact, node and part", in.Artifact != "", in.Node != "", in.Part != ""); err != nil {
		return nil, err
	}
	a, run, err := c.openRun(ctx, in.RunID)
	if err != nil {
		return nil, err
	}
	report, err := a.Show(run.ID)
	if err != nil {
		return nil, err
	}
	text, encoding, err := in.wholeText(a, report)
	if err != nil {
		return refusalAbout(run, err), nil
	}
	reply := readReply{RunID: run.ID, Status: report.Status, Encoding: encoding, Rejections: report.Rejections}
	if node := report.State.Node(in.Node); node != nil {
		reply.Rejections = node.Rejections
	}
	reply.Text, reply.TotalChars = sliceChars(text, in.Offset, in.maxChars())
	if end := in.Offset + in.maxChars(); end < reply.TotalChars {
		reply.NextOffset = end
	}
	return reply, nil
}

// wholeText returns all of what the call names. encoding is empty unless that is not text.
func (in readInput) wholeText(a *app.App, report *app.Report) (text, encoding string, err error) {
	switch {
	case in.Artifact != "":
		data, err := a.Artifact(report, in.Artifact)
		if !utf8.Valid(data) {
			return base64.StdEncoding.EncodeToString(data), "base64", err
		}
		return string(data), "", err
	case in.Node != "":
		text, err = a.NodeOutcome(report, in.Node)
	default:
		text, err = a.Part(report, string(in.Part))
	}
	return text, "", err
}

// A readReply is one range of a run's output.
type readReply struct {
	// RunID is the whole id.
	RunID string `json:"runId"`
	// Status is the run's. While it is running, the output may still grow.
	Status journal.Status `json:"status"`
	// Rejections counts the results that missed their schema: those of the node that is read, or else of the run.
	Rejections int `json:"rejections,omitempty"`
	// Encoding is "base64" for binary content, and empty for text.
	Encoding string `json:"encoding,omitempty"`
	// TotalChars is the length of the whole output.
	TotalChars int `json:"totalChars"`
	// NextOffset is where to read on. Zero means that this range reaches the end.
	NextOffset int `json:"nextOffset,omitempty"`
	// Text is the range that was asked for.
	Text string `json:"text"`
}
