package facade

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// MaxQuestionBytes is the most that a question may show. An approval is never cut, so a longer one is not asked.
const MaxQuestionBytes = 4 << 20

// A Question is something that a task cannot go on without.
type Question struct {
	// Key tells a task's questions apart. Asking with the same key again, as after a resume, gives
	// the answer that it has or will get.
	Key string `json:"key,omitempty"`
	// BareKey is the key that a run has for the same question if it asked that without Details. An answer
	// to that counts too. Empty means none.
	BareKey string `json:"bareKey,omitempty"`
	// Text is the question. With Details, it is only a headline.
	Text string `json:"text,omitempty"`
	// Details show all that a yes would allow.
	Details []Detail `json:"details,omitempty"`
	// Context is what helps to answer it.
	Context string `json:"context,omitempty"`
	// Choices make it a request for approval, which a person answers with one of them.
	Choices []string `json:"choices,omitempty"`
	// PersonOnly says that no model may answer it, although it has no Choices.
	PersonOnly bool `json:"personOnly,omitempty"`
}

// A Detail is one part of what is to be approved, such as a path or a command.
type Detail struct {
	// Name says which part.
	Name string `json:"name"`
	// Text is all of it, without any quoting or escapes.
	Text string `json:"text"`
	// Patch says that Text is a unified diff.
	Patch bool `json:"patch,omitempty"`
}

// Showing returns the question with details. They become part of its key, so that a yes holds only for what was shown.
func (q Question) Showing(details ...Detail) Question {
	digest := sha256.New()
	for _, detail := range details {
		_, _ = fmt.Fprintf(digest, "%q %q\n", detail.Name, detail.Text) // A hash takes any write.
	}
	q.Details = details
	q.BareKey = q.Key
	q.Key = fmt.Sprintf("%s %.12x", q.Key, digest.Sum(nil))
	return q
}

// CheckSize refuses a question that shows more than MaxQuestionBytes.
func (q Question) CheckSize() error {
	size := len(q.Text) + len(q.Context)
	for _, detail := range q.Details {
		size += len(detail.Name) + len(detail.Text)
	}
	if size > MaxQuestionBytes {
		return fmt.Errorf("a person has to be shown all of it first, and that would take more than %d MiB",
			MaxQuestionBytes>>20)
	}
	return nil
}

// IsCut reports whether a journal holds only the start of the question. Those of earlier versions have 16 KiB of
// its text, and 200 bytes of a command that is to run once.
func (q Question) IsCut() bool {
	const kept, longestCharacter = 16 << 10, 4
	start, hasEllipsis := strings.CutSuffix(q.Text, "…")
	textIsCut := hasEllipsis && len(start) > kept-longestCharacter && len(start) <= kept
	commandIsCut := q.Choices != nil && strings.Contains(q.Text, "…` again? It is to run only once")
	return q.Details == nil && (textIsCut || commandIsCut)
}
