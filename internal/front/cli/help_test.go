package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandIsListedWithExamplesThatParse(t *testing.T) {
	newRoot := func() *cobra.Command { return new(cli).rootCommand() }
	word := regexp.MustCompile(`(?:"[^"]*"|\S)+`)
	var visit func(parent *cobra.Command)
	visit = func(parent *cobra.Command) {
		for _, command := range parent.Commands() {
			if command.Hidden {
				continue
			}
			if command.Example == "" || strings.Count(parent.UsageString(), helpEntry(command)) != 1 {
				t.Errorf("%s needs an entry in examples, and one place in its parent's help", command.CommandPath())
			}
			for line := range strings.Lines(command.Example) {
				words := word.FindAllString(line, -1)[1:]
				for i := range words {
					words[i] = strings.ReplaceAll(words[i], `"`, "")
				}
				found, rest, err := newRoot().Find(words)
				if err == nil {
					err = found.ParseFlags(rest)
				}
				if err == nil {
					err = found.ValidateArgs(found.Flags().Args())
				}
				if err != nil || !strings.HasPrefix(found.CommandPath(), command.CommandPath()) {
					t.Errorf("%s has the example %q: %v", command.CommandPath(), line, err)
				}
			}
			visit(command)
		}
	}
	visit(newRoot())
	for path := range examples() {
		if found, _, _ := newRoot().Find(strings.Fields(path)); found.CommandPath() != "glmflow "+path {
			t.Errorf("%s has examples, and is no command", path)
		}
	}
}
