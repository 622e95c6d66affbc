package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/memory"
	"github.com/glmflow/glmflow/internal/view"
)

// memoryWidth bounds a column of the lists of notes and values.
const memoryWidth = 100

// A memoryAction is the body of a memory command. name is its argument, if it takes one.
type memoryAction func(a *app.App, store *memory.Store, name string) error

func (c *cli) memoryCommand() *cobra.Command {
	return groupCommand("memory list|show|forget", "Read and delete the notes and values that the project's runs have kept",
		c.memorySubcommand("list", "List the notes, and say which are stale", c.listNotes, c.listValues),
		c.memorySubcommand("show NAME", "Print a note, with its run and its files", c.showNote, c.showValue),
		c.memorySubcommand("forget NAME", "Delete a note for good", c.forgetNote, c.forgetValue))
}

func (c *cli) memorySubcommand(use, short string, onNotes, onValues memoryAction) *cobra.Command {
	var values bool
	wanted := strings.Count(use, " ")
	command := &cobra.Command{
		Use: use, Short: short, Args: arguments(wanted, wanted),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			store, err := a.Memory(ctx)
			if err != nil {
				return err
			}
			action := onNotes
			if values {
				action = onValues
			}
			return action(a, store, strings.Join(args, ""))
		}),
	}
	command.Flags().BoolVar(&values, "values", false, "work on the values of memory.set, by key, and not on the notes")
	return command
}

func (c *cli) listNotes(a *app.App, store *memory.Store, _ string) error {
	notes, err := store.Notes()
	if err != nil {
		return err
	}
	rows := []string{"NAME\tSTATE\tRUN\tDESCRIPTION"}
	for i, note := range notes {
		notes[i].Text = ""
		rows = append(rows, strings.Join([]string{
			view.Line(note.Name, memoryWidth), view.Line(stateOf(note), memoryWidth),
			view.Line(cmp.Or(view.ShortID(note.Run), "-"), memoryWidth), view.Line(note.Description, memoryWidth),
		}, "\t"))
	}
	c.printRows(notes, rows)
	if c.json {
		return nil
	}
	if len(notes) == 0 {
		c.note("There are no notes. Their folder is " + view.Clean(store.Folder))
	} else {
		c.note("They are Markdown files that you can edit, in " + view.Clean(store.Folder))
	}
	if settings := a.Env().Settings; !settings.Memory.Enabled {
		c.note("Agents get and write notes only with enabled = true under [memory] in " + view.Clean(settings.File()))
	}
	return nil
}

func stateOf(note memory.Note) string {
	switch {
	case note.Stale:
		return "stale: " + note.WhyStale()
	case len(note.Files) == 0:
		return "unchecked"
	}
	return "fresh"
}

// printRows prints the value with --json, and otherwise the rows as a table, unless there is only its heading.
func (c *cli) printRows(value any, rows []string) {
	if c.json {
		c.printJSON(value)
		return
	}
	if len(rows) == 1 {
		return
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.Join(rows, "\n"))
	_ = table.Flush() // A strings.Builder does not fail.
	c.print(text.String())
}

func errNoNote(name string) error {
	return fmt.Errorf("the project has no note %.100q; its notes are listed by: glmflow memory list", name)
}

func (c *cli) showNote(_ *app.App, store *memory.Store, name string) error {
	note, err := store.Note(name)
	if err != nil || note == nil {
		return cmp.Or(err, errNoNote(name))
	}
	lines := []string{"note     " + note.Path, "state    " + stateOf(*note)}
	if note.Run != "" {
		lines = append(lines, "run      "+view.ShortID(note.Run))
	}
	for _, path := range slices.Sorted(maps.Keys(note.Files)) {
		if slices.Contains(note.Changed, path) {
			lines = append(lines, "changed  "+path)
		} else {
			lines = append(lines, "same     "+path)
		}
	}
	c.printEither(note, strings.Join(lines, "\n")+"\n\n"+note.Text)
	return nil
}

func (c *cli) forgetNote(_ *app.App, store *memory.Store, name string) error {
	forgotten, err := store.Forget(name)
	if err != nil || forgotten == "" {
		return cmp.Or(err, errNoNote(name))
	}
	c.printEither(map[string]string{"forgotten": forgotten}, "Forgot the note "+forgotten+".")
	return nil
}

func (c *cli) listValues(_ *app.App, store *memory.Store, _ string) error {
	values, err := store.Values()
	if err != nil {
		return err
	}
	rows := []string{"KEY\tVALUE"}
	for _, v := range values {
		rows = append(rows, view.Line(v.Key, memoryWidth)+"\t"+view.Line(string(v.Value), memoryWidth))
	}
	c.printRows(values, rows)
	if len(values) == 0 && !c.json {
		c.note("There are no values. A script keeps one with memory.set(key, value).")
	}
	return nil
}

func errNoValue(key string) error {
	return fmt.Errorf("the project has no value %.100q; its values are listed by: glmflow memory list --values", key)
}

func (c *cli) showValue(_ *app.App, store *memory.Store, key string) error {
	value, err := store.Get(key)
	if err != nil || value == nil {
		return cmp.Or(err, errNoValue(key))
	}
	c.printJSON(value)
	return nil
}

func (c *cli) forgetValue(_ *app.App, store *memory.Store, key string) error {
	found, err := store.ForgetValue(key)
	if err != nil || !found {
		return cmp.Or(err, errNoValue(key))
	}
	c.printEither(map[string]string{"forgotten": key}, "Forgot the value "+key+".")
	return nil
}
