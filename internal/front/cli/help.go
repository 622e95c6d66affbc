package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// A helpGroup is one heading in the list of commands.
type helpGroup struct {
	// title is the heading.
	title string
	// names are those of its commands, in the order in which a user comes to need them.
	names string
}

func helpGroups() []helpGroup {
	return []helpGroup{
		{"First steps", "run workflows doctor init"},
		{"Write a workflow", "new check test"},
		{"Work with an agent", "goal chat"},
		{"Follow runs", "runs show watch ui"},
		{"Steer a run", "answer steer skip stop"},
		{"Recover", "resume amend rewind undo"},
		{"Run unattended, or elsewhere", "schedule service mcp worker"},
		{"Set up", "models plugin memory login logout trust allow"},
		{"Maintain", "version upgrade prune completion help"},
	}
}

// addHelp gives every command its examples, and has each list of commands show the first of them.
func addHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	addExamples(root, examples())
	usual := root.UsageFunc()
	root.SetUsageFunc(func(command *cobra.Command) error {
		if !command.HasAvailableSubCommands() {
			return usual(command)
		}
		_, err := fmt.Fprint(command.OutOrStderr(), usageWithCommands(command))
		return err
	})
}

func addExamples(parent *cobra.Command, all map[string][]string) {
	for _, command := range parent.Commands() {
		for _, example := range all[strings.TrimPrefix(command.CommandPath(), "glmflow ")] {
			command.Example += "  glmflow " + example + "\n"
		}
		command.Example = strings.TrimSuffix(command.Example, "\n")
		addExamples(command, all)
	}
}

// usageWithCommands is the help of a command that has others under it.
func usageWithCommands(command *cobra.Command) string {
	var b strings.Builder
	b.WriteString("Usage:\n")
	if command.Runnable() {
		fmt.Fprintf(&b, "  %s\n", command.UseLine())
	}
	fmt.Fprintf(&b, "  %s COMMAND\n", command.CommandPath())
	if command.HasExample() {
		fmt.Fprintf(&b, "\nExamples:\n%s\n", command.Example)
	}
	if command.HasParent() {
		b.WriteString("\nCommands:\n")
		for _, sub := range command.Commands() {
			b.WriteString(helpEntry(sub))
		}
	} else {
		b.WriteString(groupedCommands(command))
	}
	fmt.Fprintf(&b, "\nFlags:\n%s", command.LocalFlags().FlagUsages())
	if command.HasAvailableInheritedFlags() {
		fmt.Fprintf(&b, "\nGlobal Flags:\n%s", command.InheritedFlags().FlagUsages())
	}
	fmt.Fprintf(&b, "\nFor a command's flags and more examples, run: %s COMMAND --help\n", command.CommandPath())
	return b.String()
}

func groupedCommands(root *cobra.Command) string {
	var b strings.Builder
	commands := root.Commands()
	for _, group := range helpGroups() {
		fmt.Fprintf(&b, "\n%s:\n", group.title)
		for name := range strings.FieldsSeq(group.names) {
			at := slices.IndexFunc(commands, func(command *cobra.Command) bool { return command.Name() == name })
			b.WriteString(helpEntry(commands[at]))
		}
	}
	b.WriteString("\nIn the examples, 3f2a stands for the start of a run's id, as glmflow runs lists it.\n")
	return b.String()
}

// helpEntry is what a list says of a command: its job, and under that its first example.
func helpEntry(command *cobra.Command) string {
	example, _, _ := strings.Cut(strings.TrimSpace(command.Example), "\n")
	return fmt.Sprintf("  %-11s %s\n  %-11s $ %s\n", command.Name(), command.Short, "", example)
}
