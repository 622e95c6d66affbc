package app

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

// exportArtifacts makes sure that a file holds the latest version of each of a run's artifacts,
// and returns the paths by id. The files are copies: the journal has the content, and a copy is
// current if it bears the time of the run's last event.
func (a *App) exportArtifacts(j *journal.Journal, run journal.Run) map[string]string {
	paths, taken := map[string]string{}, map[string]bool{}
	var stale []journal.Artifact
	for _, artifact := range run.Artifacts {
		name := FileName(artifact)
		// Some file systems ignore case.
		for taken[strings.ToLower(name)] {
			name = "_" + name
		}
		taken[strings.ToLower(name)] = true
		paths[artifact.ID] = filepath.Join(a.StateDir(), "artifacts", run.ID, name)
		if info, err := os.Stat(paths[artifact.ID]); err != nil || !info.ModTime().Equal(run.Updated) {
			stale = append(stale, artifact)
		}
	}
	contents, err := artifactContents(j, run.ID, stale)
	for _, artifact := range stale {
		if err == nil {
			err = atomicfile.WriteWithFolders(paths[artifact.ID], contents[artifact.ID], 0o600, run.Updated)
		}
		if err != nil {
			delete(paths, artifact.ID)
		}
	}
	if err != nil {
		a.env.Warn(fmt.Sprintf("cannot write the artifacts of %s to files: %v", run.ID, err))
	}
	return paths
}

// CopyArtifacts writes the files of a report's artifacts to a folder too, and gives them those paths.
func CopyArtifacts(report *Report, folder string) error {
	for i, artifact := range report.Artifacts {
		path := filepath.Join(folder, filepath.Base(artifact.Path))
		content, err := os.ReadFile(artifact.Path)
		if err == nil {
			err = atomicfile.WriteWithFolders(path, content, 0o644, time.Time{})
		}
		if err != nil {
			return fmt.Errorf("cannot write the artifact %s: %w; to try again: glmflow show %s --artifacts DIR",
				artifact.ID, err, view.ShortID(report.RunID))
		}
		report.Artifacts[i].Path = path
	}
	return nil
}

// FileName returns the name of a file that holds an artifact.
func FileName(artifact journal.Artifact) string {
	extension := ".md"
	if artifact.IsPreset() {
		extension = ".json"
	} else if artifact.Kind == "file" {
		extension = regexp.MustCompile(`^\.\w{1,16}$`).FindString(path.Ext(artifact.Source))
	}
	name := strings.TrimSuffix(artifact.ID, extension) + extension
	if strings.HasPrefix(name, ".") {
		return "_" + name // An id may be "..".
	}
	return name
}

// artifactContents returns the bytes of each artifact. Those of a preset are JSON.
func artifactContents(j *journal.Journal, run string, artifacts []journal.Artifact) (map[string][]byte, error) {
	contents, presets := map[string][]byte{}, map[string]*view.Preset{}
	for _, artifact := range artifacts {
		data, err := j.Blob(artifact.Blob)
		if err != nil {
			return nil, err
		}
		contents[artifact.ID] = data
		if artifact.IsPreset() {
			presets[artifact.ID] = view.NewPreset(artifact.Kind, data)
		}
	}
	if len(presets) == 0 {
		return contents, nil
	}
	err := eachEvent(j, run, 0, func(event journal.Event) {
		if preset := presets[event.Label]; preset != nil && event.Kind == journal.Reported {
			preset.Add(event.Item)
		}
	})
	for id, preset := range presets {
		if err == nil {
			contents[id], err = json.MarshalIndent(preset, "", "  ")
		}
	}
	return contents, err
}
