package journal

// An Artifact is one version of one of a run's outputs.
type Artifact struct {
	// ID is the name that the script gave it, and is the same for all its versions.
	ID string `json:"id"`
	// Kind is file, markdown, chart, table, metrics or board.
	Kind string `json:"kind"`
	// Version counts from 1, and grows each time that the script publishes this ID.
	Version int `json:"version"`
	// Title is its heading for people.
	Title string `json:"title"`
	// Description says more about it, and may be empty.
	Description string `json:"description,omitempty"`
	// Primary marks the run's main output.
	Primary bool `json:"primary,omitempty"`
	// ContentType is the MIME type of its content.
	ContentType string `json:"contentType"`
	// Source is the path that a file was read from. It is empty for the other kinds.
	Source string `json:"source,omitempty"`
	// Blob is the hash of the blob that holds the content of a file or of Markdown. For the other kinds, that
	// blob says how to draw the reports.
	Blob string `json:"blob"`
}

// IsPreset reports whether the artifact is a chart, table, metrics or board. Such a one has no content
// of its own, and is drawn from the reports that are tagged with its id.
func (a Artifact) IsPreset() bool { return a.Kind != "file" && a.Kind != "markdown" }
