package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/journal"
)

func (c *cli) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, the commit, and the journal format that it writes",
		Args:  arguments(0, 0),
		Run: func(*cobra.Command, []string) {
			if c.json {
				c.printJSON(struct {
					Version       string `json:"version"`
					Commit        string `json:"commit,omitempty"`
					JournalFormat int    `json:"journalFormat"`
				}{app.Version(), app.Commit(), journal.Format})
			} else if app.Commit() != "" {
				c.print(fmt.Sprintf("glmflow %s, commit %s, journal format %d\n", app.Version(), app.Commit(), journal.Format))
			} else {
				c.print(fmt.Sprintf("glmflow %s, journal format %d\n", app.Version(), journal.Format))
				c.note("This build recorded no commit, as happens with -buildvcs=false or in a linked git worktree.\n" +
					"To record it, run this in a clone: go install -buildvcs=true ./cmd/...")
			}
		},
	}
}
