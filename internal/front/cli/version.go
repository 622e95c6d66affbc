package cli

import (
	"cmp"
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
			} else {
				c.print(fmt.Sprintf("glmflow %s, commit %s, journal format %d\n",
					app.Version(), cmp.Or(app.Commit(), "unknown"), journal.Format))
			}
		},
	}
}
