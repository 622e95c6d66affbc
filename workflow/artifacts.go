package workflow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"mime"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

const (
	maxArtifacts     = 32
	maxVersions      = 16
	maxMarkdownBytes = 256 << 10
	maxSpecBytes     = 8 << 10
	maxTitle         = 120
	maxDescription   = 500

	maxReportBytes    = 1 << 20
	maxReports        = 65_536
	maxAllReportBytes = 1 << 30
)

// artifacts holds a run's outputs to their rules. The zero value has none.
type artifacts struct {
	// latest holds the last version of each artifact, by id.
	latest map[string]journal.Artifact
	// specs holds the spec of each preset, by id.
	specs map[string]string
	// primary is the id of the run's main output, or empty.
	primary string

	// reports counts the reported items.
	reports int
	// reportBytes is their size in all.
	reportBytes int
}

// artifactOptions are what a script may say of an artifact.
type artifactOptions struct {
	// Title is shown in place of the id.
	Title string `json:"title"`
	// Description says what the artifact is.
	Description string `json:"description"`
	// Primary makes it the run's main output.
	Primary bool `json:"primary"`
	// ContentType is the MIME type of a file. Empty means that its extension decides.
	ContentType string `json:"contentType"`
}

// add counts a version that the journal has, or is about to get.
func (a *artifacts) add(artifact journal.Artifact) {
	if a.latest == nil {
		a.latest = map[string]journal.Artifact{}
		a.specs = map[string]string{}
	}
	a.latest[artifact.ID] = artifact
	if artifact.Primary {
		a.primary = artifact.ID
	}
}

// next returns the version that call would add, given the index of its options. A fault in them
// has the code invalid.
func (a *artifacts) next(call facade.Call, index int, invalid facade.Code) (*journal.Artifact, *facade.Failure) {
	id := textArg(call, 0)
	kind := strings.TrimPrefix(string(call.Op), "artifact-")
	last, known := a.latest[id]
	var opts artifactOptions
	switch err := call.Arg(index, &opts); {
	case err != nil:
		return nil, facade.Failf(invalid, "artifact %q: %v", id, err)
	case utf8.RuneCountInString(opts.Title) > maxTitle || utf8.RuneCountInString(opts.Description) > maxDescription:
		return nil, facade.Failf(invalid,
			"artifact %q: a title may have %d characters, and a description %d", id, maxTitle, maxDescription)
	case known && last.Kind != kind:
		return nil, facade.Failf(facade.ArtifactKindMismatch,
			"artifact %q is a %s; use another id for a %s", id, last.Kind, kind)
	case !known && len(a.latest) == maxArtifacts:
		return nil, facade.Failf(facade.ArtifactCapExceeded,
			"artifact %q: a run may have %d artifacts", id, maxArtifacts)
	case last.Version == maxVersions:
		return nil, facade.Failf(facade.ArtifactVersionCapExceeded,
			"artifact %q: an artifact may have %d versions; publish less often", id, maxVersions)
	case opts.Primary && a.primary != "" && a.primary != id:
		return nil, facade.Failf(facade.ArtifactPrimaryConflict,
			"artifact %q cannot be primary, because %q is", id, a.primary)
	}
	return &journal.Artifact{
		ID:          id,
		Kind:        kind,
		Version:     last.Version + 1,
		Title:       cmp.Or(opts.Title, id),
		Description: opts.Description,
		Primary:     opts.Primary || last.Primary,
		ContentType: opts.ContentType,
	}, nil
}

// publish decides on a file or Markdown artifact, given the outcome of reading the file. The
// artifact counts only once it is committed and added.
func (a *artifacts) publish(
	call facade.Call, read facade.Outcome, batch *journal.Batch,
) (facade.Outcome, *journal.Artifact) {
	artifact, failure := a.next(call, 2, facade.DriverError)
	if failure != nil || read.Failure != nil {
		return facade.Outcome{Failure: cmp.Or(failure, read.Failure)}, nil
	}
	content, failure := contentOf(call, read, artifact)
	if failure != nil {
		return facade.Outcome{Failure: failure}, nil
	}
	artifact.Blob = batch.AddBlob(content)
	// The check allows only ids that need no escapes.
	value := fmt.Appendf(nil, `{"id":%q,"version":%d}`, artifact.ID, artifact.Version)
	return facade.Outcome{Value: value}, artifact
}

// contentOf returns an artifact's bytes, and fills in their type.
func contentOf(call facade.Call, read facade.Outcome, artifact *journal.Artifact) ([]byte, *facade.Failure) {
	if call.Op == facade.OpMarkdown {
		var text *string
		if call.Arg(1, &text) != nil || text == nil {
			return nil, facade.Failf(facade.DriverError, "artifact %q: the content must be a string", artifact.ID)
		}
		if len(*text) > maxMarkdownBytes {
			return nil, facade.Failf(facade.ArtifactTooLarge,
				"artifact %q has %d bytes, and Markdown may have %d; shorten it, or publish a file",
				artifact.ID, len(*text), maxMarkdownBytes)
		}
		artifact.ContentType = "text/markdown"
		return []byte(*text), nil
	}
	var content []byte
	if err := json.Unmarshal(read.Value, &content); err != nil {
		return nil, facade.Failf(facade.DriverError, "artifact %q: the executor gave no file: %v", artifact.ID, err)
	}
	artifact.Source = textArg(call, 1)
	bare, parameters, err := mime.ParseMediaType(cmp.Or(artifact.ContentType, typeByExtension(artifact.Source)))
	if err != nil || len(parameters) > 0 || !strings.Contains(bare, "/") {
		return nil, facade.Failf(facade.DriverError,
			"artifact %q: contentType must be a bare MIME type, such as text/csv", artifact.ID)
	}
	artifact.ContentType = bare
	return content, nil
}

// typeByExtension has its own table, because the machine's differs from one machine to the next.
func typeByExtension(name string) string {
	const office = "application/vnd.openxmlformats-officedocument."
	types := map[string]string{
		".pdf":      "application/pdf",
		".json":     "application/json",
		".html":     "text/html",
		".htm":      "text/html",
		".md":       "text/markdown",
		".markdown": "text/markdown",
		".txt":      "text/plain",
		".csv":      "text/csv",
		".png":      "image/png",
		".jpg":      "image/jpeg",
		".jpeg":     "image/jpeg",
		".gif":      "image/gif",
		".webp":     "image/webp",
		".svg":      "image/svg+xml",
		".xlsx":     office + "spreadsheetml.sheet",
		".pptx":     office + "presentationml.presentation",
		".docx":     office + "wordprocessingml.document",
	}
	return cmp.Or(types[strings.ToLower(path.Ext(name))], "application/octet-stream")
}

// declare adds a preset. It returns no artifact for one that is declared already in the same way.
func (a *artifacts) declare(call facade.Call, batch *journal.Batch) (*journal.Artifact, *facade.Failure) {
	artifact, failure := a.next(call, 1, facade.ArtifactSpecInvalid)
	if failure != nil {
		return nil, failure
	}
	spec, err := checkSpec(call)
	switch {
	case err != nil:
		return nil, facade.Failf(facade.ArtifactSpecInvalid, "artifact %q: %v", artifact.ID, err)
	case artifact.Version > 1 && a.specs[artifact.ID] != string(spec):
		return nil, facade.Failf(facade.ArtifactRedeclared,
			"artifact %q is already declared with another spec; declare it once", artifact.ID)
	case artifact.Version > 1:
		return nil, nil
	}
	artifact.ContentType = "application/json"
	artifact.Blob = batch.AddBlob(spec)
	a.add(*artifact)
	a.specs[artifact.ID] = string(spec)
	return artifact, nil
}

// report counts a reported item, which feeds the preset tag unless that is empty.
func (a *artifacts) report(item json.RawMessage, tag string) *facade.Failure {
	a.reports++
	a.reportBytes += len(item)
	switch {
	case len(item) > maxReportBytes:
		return facade.Failf(facade.ReportCapExceeded,
			"a report has %d bytes, and may have %d; publish large things as files", len(item), maxReportBytes)
	case a.reports > maxReports:
		return facade.Failf(facade.ReportCapExceeded,
			"a run may make %d reports; put several findings in one", maxReports)
	case a.reportBytes > maxAllReportBytes:
		return facade.Failf(facade.ReportCapExceeded,
			"a run's reports may hold 1 GiB in all; publish large things as files")
	case tag != "" && a.specs[tag] == "":
		return facade.Failf(facade.ArtifactUndeclared,
			"the report is for %q, which is not declared yet; declare it earlier in the script", tag)
	}
	return nil
}
