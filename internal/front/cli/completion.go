package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/schedule"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/view"
)

const completedRuns = 200

// addCompletion makes the shell complete the arguments of a command and of those under it. The
// words of a usage line say what each is, so a new command needs nothing more.
func (c *cli) addCompletion(command *cobra.Command) {
	if command.HasSubCommands() {
		for _, sub := range command.Commands() {
			c.addCompletion(sub)
		}
		return
	}
	words := strings.Fields(command.Use)[1:]
	if command.Parent().Name() == "schedule" && len(words) > 0 {
		words = []string{"SCHEDULE"} // Elsewhere a NAME is a workflow's.
	}
	if command.Parent().Name() == "workflows" {
		words = []string{"BUILTIN"}
	}
	command.ValidArgsFunction = func(_ *cobra.Command, args []string, typed string) ([]string,
		cobra.ShellCompDirective) {
		word := ""
		if at := min(len(args), len(words)-1); at == len(args) || at >= 0 && strings.HasSuffix(words[at], "...") {
			word = words[at]
		}
		return c.complete(word, args, typed)
	}
	for flag, word := range map[string]string{
		"model":    "MODEL",
		"judge":    "MODEL",
		"access":   "LEVEL",
		"workflow": "FILE|NAME",
	} {
		if command.Flags().Lookup(flag) != nil {
			// It fails only for a flag that has a function already.
			_ = command.RegisterFlagCompletionFunc(flag,
				func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
					return c.complete(word, args, typed)
				})
		}
	}
}

// complete returns what may stand for a word of a usage line, such as [RUN|GOAL]. Faults give nothing, as
// there is nowhere to tell of them.
func (c *cli) complete(
	word string, args []string, typed string,
) (choices []string, directive cobra.ShellCompDirective) {
	kinds := strings.Split(strings.Trim(word, "[]."), "|")
	directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	takesFiles := slices.Contains(kinds, "FILE") || slices.Contains(kinds, "CASE") || slices.Contains(kinds, "SOURCE")
	if takesFiles {
		directive = cobra.ShellCompDirectiveDefault
	}
	a, err := app.Open(c.environ, c.dir, func(string) {})
	if err != nil {
		return nil, directive
	}
	defer a.Close()
	offer := func(choice, about string) {
		if strings.HasPrefix(choice, typed) && view.Line(choice, len(choice)+1) == choice {
			choices = append(choices, cobra.CompletionWithDesc(choice, view.Line(about, 60)))
		}
	}
	// An id is offered in the form that is being typed.
	offerID := func(id, about string) {
		if short := view.ShortID(id); strings.HasPrefix(short, typed) {
			id = short
		}
		offer(id, about)
	}
	for _, kind := range kinds {
		switch kind {
		case "RUN":
			runs, _, _ := a.Monitor().Runs(app.Listing{Limit: completedRuns})
			for _, run := range runs {
				offerID(run.RunID, string(run.Status)+": "+run.Name)
			}
		case "GOAL":
			goals, _ := a.Goals(false)
			for _, g := range goals {
				offerID(g.GoalID, string(g.Status)+": "+g.Objective)
			}
		case "NODE":
			if report, err := a.Show(args[0]); err == nil {
				for _, n := range report.State.Nodes {
					offer(n.ID, n.Title())
				}
			}
		case "TARGET", "ROLE":
			if report, err := a.Show(args[0]); err == nil {
				isOffered := map[string]bool{}
				for _, n := range report.State.Nodes {
					if n.Op == facade.OpAsk && !isOffered[n.Role] {
						isOffered[n.Role] = true
						offer(n.Role, n.Label)
					}
				}
			}
		case "NAME":
			for _, w := range a.Workflows() {
				offer(w.Name, w.Description)
			}
		case "BUILTIN":
			for _, builtIn := range saved.BuiltIns() {
				offer(builtIn.Name, "")
			}
		case "SCHEDULE":
			for _, name := range schedule.Names(a) {
				offer(name, "")
			}
		case "MODEL":
			_, models, _ := a.Models()
			for _, model := range models {
				offer(model.ID, model.AliasOf)
			}
		case "LEVEL":
			for _, level := range []facade.Access{facade.AccessReadOnly, facade.AccessWorkspace, facade.AccessFull} {
				offer(string(level), "")
			}
		}
	}
	// A shell falls back on files only if nothing else fits, so a name must not hide one.
	if takesFiles && len(choices) > 0 {
		entries, _ := os.ReadDir(".")
		for _, entry := range entries {
			if typed != "" || !strings.HasPrefix(entry.Name(), ".") {
				offer(entry.Name(), "")
			}
		}
	}
	return choices, directive
}
