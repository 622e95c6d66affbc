package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
)

func (c *cli) runsCommand() *cobra.Command {
	var all bool
	limit := 50
	command := &cobra.Command{
		Use:   "runs",
		Short: "List the workspace's runs, newest first",
		Args:  arguments(0, 0),
		RunE: c.withApp(func(_ context.Context, a *app.App, _ []string) error {
			runs, more, err := a.Runs(app.Listing{All: all, Limit: limit})
			switch {
			case err != nil:
				return err
			case c.json:
				c.printJSON(runs)
			case len(runs) > 0:
				c.print(view.Table(runs))
			case all:
				c.note("There are no runs yet. Start one with: glmflow run FILE")
			default:
				c.note("This workspace has no runs. List those of others with: glmflow runs --all")
			}
			if more {
				c.note(fmt.Sprintf("These are the newest %d; raise --limit to see more.", limit))
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "list the runs of every workspace")
	command.Flags().Var((*positive)(&limit), "limit", "list at most `N` runs")
	return command
}

func (c *cli) showCommand() *cobra.Command {
	var reports, diff, html bool
	var output string
	var folder artifactFolder
	command := &cobra.Command{
		Use:   "show RUN|GOAL [NODE]",
		Short: "Show a run's steps, failures, artifacts and result, or one node's conversation",
		Args:  arguments(1, 2),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			if len(args) == 2 && (diff || reports || html || folder != "") {
				return errors.New("--diff, --reports, --html and --artifacts are about a whole run; leave out the node")
			} else if len(args) == 2 {
				return c.printConversation(a, args[0], args[1])
			}
			if !diff && a.NamesGoal(args[0]) {
				if reports || html || folder != "" || output != "" {
					return errors.New("of the flags, only --diff is for a goal; name the run of one of its rounds")
				}
				g, err := a.Goal(args[0])
				if err == nil {
					c.printGoal(g)
				}
				return err
			}
			if html {
				return c.writePage(ctx, a, args[0], output)
			} else if output != "" {
				return errors.New("--output is for --html")
			}
			if diff {
				return c.printDiff(ctx, a, args[0])
			}
			if reports {
				return c.printReports(a, args[0])
			}
			report, err := a.Show(args[0])
			if err != nil {
				return err
			}
			if c.copyArtifacts(report, folder); c.json {
				c.printJSON(struct {
					view.Summary
					Spend view.Spend   `json:"spend"`
					Steps []*view.Node `json:"steps,omitempty"`
				}{report.Summary, report.State.Spend(), report.State.Nodes})
				return nil
			}
			c.print(view.Clean(fmt.Sprintf("%s in %s, started %s\n", view.ShortIDs(report.Name), report.Workspace,
				report.CreatedAt.Local().Format(time.DateTime))))
			c.print(report.State.Steps(report.Status) + report.State.Spend().Text() + report.LimitsText())
			c.print(report.Text(report.Program))
			if report.Result != nil {
				c.print("result:\n")
				c.printResult(report)
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&reports, "reports", false,
		"print only the reported items: one a line, or with --json as an array")
	command.Flags().BoolVar(&diff, "diff", false, "print only a patch of what the run or the goal changed")
	command.Flags().BoolVar(&html, "html", false, "write the run as one self-contained web page")
	command.Flags().StringVarP(&output, "output", "o", "",
		"with --html, write to `FILE` (default standard output, or on a terminal run-ID.html)")
	folder.addTo(command)
	command.MarkFlagsMutuallyExclusive("reports", "diff", "html", "artifacts")
	return command
}

func (c *cli) printConversation(a *app.App, run, node string) error {
	monitor := a.Monitor()
	conversation, err := monitor.Conversation(run, node)
	if err != nil {
		return err
	}
	var role view.Role
	if opener := conversation.RoleNode(); opener != "" {
		if role, err = monitor.Role(run, opener); err != nil {
			return err
		}
	}
	if c.json {
		c.printJSON(struct {
			view.Conversation
			Agent view.Role `json:"agent,omitzero"`
		}{conversation, role})
	} else {
		c.print(role.Text() + conversation.Text())
	}
	return nil
}

func (c *cli) printReports(a *app.App, run string) error {
	items := []json.RawMessage{}
	err := a.Reports(run, func(item json.RawMessage) {
		switch {
		case c.json:
			items = append(items, item)
		case c.terminal:
			c.print(view.Clean(string(item)) + "\n")
		default:
			c.print(string(item) + "\n")
		}
	})
	if err == nil && c.json {
		c.printJSON(items)
	}
	return err
}
