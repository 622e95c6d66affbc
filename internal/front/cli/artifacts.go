package cli

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
)

// An artifactFolder is the absolute path that --artifacts names, or empty.
type artifactFolder string

// addTo adds the flag. It makes the folder, so that a bad one is refused before anything is paid for.
func (f *artifactFolder) addTo(command *cobra.Command) {
	command.Flags().Func("artifacts", "also write the artifacts' files to `DIR`", func(dir string) error {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
		path, err := filepath.Abs(dir)
		*f = artifactFolder(path)
		return err
	})
}

func (c *cli) copyArtifacts(report *app.Report, folder artifactFolder) {
	if folder == "" || report == nil {
		return
	}
	if err := app.CopyArtifacts(report, string(folder)); err != nil {
		c.note("glmflow: " + view.Clean(err.Error()))
		c.status = max(c.status, exitErrored)
	}
}
