package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

func (c *cli) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop RUN",
		Short: "Stop a run, whichever process has it; it can be resumed",
		Args:  arguments(1, 1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			report, err := a.Stop(ctx, args[0], facade.StopUser)
			if err != nil {
				return err
			}
			if c.noteSummary(report); c.json {
				c.printJSON(report.Summary)
			}
			return nil
		}),
	}
}

func (c *cli) answerCommand() *cobra.Command {
	var id string
	command := &cobra.Command{
		Use:   "answer RUN TEXT|-",
		Short: "Answer a run's question, or fill its hole with statements",
		Args:  arguments(2, 2),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			text, err := c.textOf(a, args[1])
			if err != nil {
				return err
			}
			isNamed := id != ""
			if !isNamed && c.interactive { // A program may well answer each question in turn with the same word.
				if id, err = a.CheckNotRepeated(args[0], text); err != nil {
					return err
				}
			}
			question, err := a.Answer(ctx, args[0], id, text, app.Origin{})
			if err != nil {
				return err
			}
			report, err := a.Show(question.Run)
			if err != nil {
				return err
			}
			if !isNamed && question.Choices != nil {
				question.Deadline = time.Time{}
				c.note(question.Text())
			}
			if c.note(fmt.Sprintf("%q has its answer.", view.Line(question.Message, 60))); report.Status == journal.Stopped {
				c.note("The run is stopped. To go on: " + report.ResumeCommand())
			}
			if c.json {
				c.printJSON(report.Summary)
			}
			return nil
		}),
	}
	command.Flags().StringVar(&id, "question", "",
		"answer the question or hole with this `ID`; needed if several are open")
	return command
}
