package llm

import (
	"hash/maphash"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
)

// Within a text, a point lies at the first end of a line after minStride bytes, or else after maxStride.
const minStride, maxStride = 512, 2048

// A point is a place in a request. Two requests with a point of the same digest are alike up to there.
type point struct {
	digest uint64
	// offset counts the bytes before it.
	offset int
	// isMarked says that a cache mark stands there, for a model that needs marks.
	isMarked bool
	// mark is how to put one there, if that can be done.
	mark sharedMark
}

// A sharedMark is a cache mark where the part of a request ends that others have too.
type sharedMark struct {
	isSet bool
	// at is its place in the text of the last turn, which is the user's. Zero means just before that turn.
	at int
}

// needsCacheMarks reports whether the model caches a request only up to the marks in it.
func (m Model) needsCacheMarks() bool {
	protocol := m.protocol()
	isMarked := protocol == config.ProtocolAnthropic || protocol != config.ProtocolResponses && claudeVersion(m.id) > 0
	return isMarked && !m.habits.noCacheMarks
}

// A trace gathers the points of a request.
type trace struct {
	sum    maphash.Hash
	offset int
	points []point
}

// pointsOf returns the points of a request, in the order in which models read it.
func pointsOf(req Request, seed maphash.Seed) []point {
	var t trace
	t.sum.SetSeed(seed)
	t.write(req.Model.level()) // Some servers keep a cache for each effort.
	for _, tool := range req.Tools {
		t.write(tool.Name, tool.Description, string(tool.Parameters))
	}
	system := systemBlocks(req)
	t.add(point{isMarked: len(system) < 2})
	for _, block := range system {
		t.writeText(block.Text, false)
		t.add(point{isMarked: true})
	}

	last, lastReply := len(req.Turns)-1, -1
	for i, turn := range req.Turns {
		if turn.Speaker == facade.SpeakerModel {
			lastReply = i
		}
	}
	endsWithUser := last >= 0 && req.Turns[last].Speaker == facade.SpeakerUser
	for i, turn := range req.Turns {
		t.write(string(turn.Speaker), turn.ToolCallID, turn.Reasoning)
		t.writeText(turn.Text, endsWithUser && i == last)
		for _, call := range turn.ToolCalls {
			t.write(call.ID, call.Name, call.Arguments)
		}
		for _, image := range turn.Images {
			_, _ = t.sum.Write(image.Data) // A hash takes all.
			t.offset += imageBytes
		}
		t.add(point{isMarked: i == last || i == lastReply-1, mark: sharedMark{isSet: endsWithUser && i == last-1}})
	}
	return slices.Clip(t.points)
}

func (t *trace) write(parts ...string) {
	for _, part := range parts {
		_, _ = t.sum.WriteString(part) // A hash takes all.
		t.offset += len(part)
	}
}

func (t *trace) add(p point) {
	p.digest, p.offset = t.sum.Sum64(), t.offset
	t.points = append(t.points, p)
}

// writeText adds the points within a text. Each depends only on what comes before it.
func (t *trace) writeText(text string, mayMark bool) {
	at := 0
	for next := stride(text); next > 0; next = stride(text[at:]) {
		t.write(text[at : at+next])
		at += next
		t.add(point{mark: sharedMark{isSet: mayMark && canSplit(text, at), at: at}})
	}
	t.write(text[at:])
}

// stride returns how far into a text its first point lies, or 0 if it has none.
func stride(text string) int {
	if len(text) <= minStride {
		return 0
	}
	stretch := text[minStride:min(len(text), maxStride)]
	if end := strings.IndexByte(stretch, '\n'); end >= 0 {
		return minStride + end + 1
	}
	if len(text) <= maxStride {
		return 0
	}
	if end := strings.LastIndexByte(stretch, ' '); end >= 0 {
		return minStride + end + 1
	}
	at := maxStride
	for at > minStride && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// canSplit reports whether servers take the two parts of a text as blocks.
func canSplit(text string, at int) bool {
	return at > 0 && at < len(text) && utf8.RuneStart(text[at]) && !isBlank(text[:at]) && !isBlank(text[at:])
}
