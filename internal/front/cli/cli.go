// Package cli is the command line: a thin front on package app.
//
// Results go to standard output and progress to standard error. With --json, standard output
// gets exactly one JSON value, on failure too.
package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/front/live"
	"github.com/glmflow/glmflow/internal/view"
)

// Exit statuses. A signal gives 128 plus its number.
const (
	exitErrored = 1
	exitRefused = 2
	exitStopped = 3
)

// A cli is one invocation.
type cli struct {
	environ        []string
	stdin          io.Reader
	stdout, stderr io.Writer
	// terminal says that people, and not a program, read standard output.
	terminal bool
	// interactive says that a person can be asked.
	interactive bool

	dir    string
	json   bool
	status int
	// screen is set once there is a live view, and takes the lines for standard error.
	screen *live.Screen
	// printing guards standard output. lost is the first error in writing to it.
	printing sync.Mutex
	lost     error
}

// Main runs the command that the process's arguments name, and returns its exit status.
func Main() int {
	c := &cli{environ: os.Environ(), stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	c.terminal, c.interactive = isTerminal(os.Stdout), isTerminal(os.Stdin) && isTerminal(os.Stderr)
	return c.execute(os.Args[1:])
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (c *cli) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "glmflow",
		Short: "Run TypeScript workflows of agents and commands, and resume them after any stop",

		SilenceErrors: true, SilenceUsage: true,
	}
	c.addGlobalFlags(root)
	root.AddCommand(
		c.checkCommand(), c.runCommand(), c.resumeCommand(), c.amendCommand(), c.runsCommand(), c.showCommand(),
		c.stopCommand(), c.answerCommand(),
		c.modelsCommand(), c.doctorCommand(), c.testCommand(), c.newCommand(), c.workerCommand(),
		c.undoCommand(), c.pruneCommand(), c.goalCommand(), c.workflowsCommand(), c.mcpCommand(), c.uiCommand(),
		c.initCommand(), c.trustCommand(), c.pluginCommand(), c.allowCommand(), c.versionCommand(), c.jobCommand(),
	)
	root.AddCommand(c.watchCommand(), c.steerCommand(), c.skipCommand(), c.rewindCommand(), c.chatCommand())
	root.AddCommand(c.loginCommand(), c.logoutCommand(), c.scheduleCommand(), c.serviceCommand(), c.upgradeCommand())
	root.AddCommand(c.memoryCommand())
	c.addCompletion(root)
	root.SetFlagErrorFunc(usageError)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	addHelp(root)
	return root
}

func (c *cli) execute(args []string) int {
	root := c.rootCommand()
	root.SetArgs(args)
	if err := root.ExecuteContext(context.Background()); err != nil {
		// Parsing may have failed before it came to the flag.
		c.json = c.json || slices.Contains(args, "--json")
		c.refuse(err)
	}
	if c.lost != nil {
		c.note("glmflow: cannot write to standard output: " + c.lost.Error())
		return max(c.status, exitErrored)
	}
	return c.status
}

func (c *cli) addGlobalFlags(root *cobra.Command) {
	root.PersistentFlags().StringVarP(&c.dir, "directory", "C", ".", "use `DIR` as the workspace")
	root.PersistentFlags().BoolVar(&c.json, "json", false, "print one JSON value on standard output")
	root.PersistentFlags().BoolFunc("no-project-config",
		"ignore the checkout's settings, instructions, skills, roles and saved workflows", func(value string) error {
			ignore, err := strconv.ParseBool(value)
			if ignore {
				c.environ = append(c.environ, config.NoProjectVariable+"=1")
			}
			return err
		})
}

// groupCommand makes one that only holds others.
func groupCommand(use, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: use, Short: short,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError(command, errors.New("say what to do"))
			}
			return usageError(command, fmt.Errorf("unknown command %q", args[0]))
		},
	}
	group.AddCommand(commands...)
	return group
}

func usageError(command *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s\nfor more, run: %s --help", err, command.UseLine(), command.CommandPath())
}

// arguments accepts from least to most arguments.
func arguments(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageError(command, errors.New("an argument is missing"))
		case len(args) > most:
			return usageError(command, fmt.Errorf("unexpected argument %q", args[most]))
		}
		return nil
	}
}

// withApp returns the body of a command that needs the workspace and its settings.
func (c *cli) withApp(
	body func(ctx context.Context, a *app.App, args []string) error,
) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := checkEventsFlag(command); err != nil {
			return err
		}
		a, err := app.Open(c.environ, c.dir, c.warn)
		if err != nil {
			return err
		}
		defer a.Close()
		return body(command.Context(), a, args)
	}
}

// refuse reports why nothing ran.
func (c *cli) refuse(err error) {
	c.status = max(c.status, exitRefused)
	reply := checkReply{
		Diagnostics: []facade.Diagnostic{},
		Error:       &facade.Failure{Code: "Refused", Message: err.Error()},
	}
	errors.As(err, &reply.Error)
	var faults *app.ScriptError
	if errors.As(err, &faults) {
		reply.Diagnostics, reply.Plan, reply.Error.Code = faults.Diagnostics, &faults.Program.Plan, "CheckFailed"
		_, _ = io.WriteString(c.stderr, view.Diagnostics(faults.Program.Name, faults.Diagnostics))
	}
	if c.note("glmflow: " + view.Clean(view.ShortIDs(err.Error()))); c.json {
		c.printJSON(reply)
	}
}

// note writes a line to standard error. A run goes on even if nobody reads it.
func (c *cli) note(line string) {
	if c.screen != nil {
		c.screen.Print(line)
	} else {
		_, _ = io.WriteString(c.stderr, line+"\n")
	}
}

func (c *cli) warn(warning string) { c.note("warning: " + view.Clean(view.ShortIDs(warning))) }

// printEither prints the value with --json, and otherwise the text, which it ends with a line break.
func (c *cli) printEither(value any, text string) {
	if c.json {
		c.printJSON(value)
	} else {
		c.print(view.Clean(strings.TrimSuffix(text, "\n")) + "\n")
	}
}

func (c *cli) print(text string) {
	c.printing.Lock()
	defer c.printing.Unlock()
	if _, err := io.WriteString(c.stdout, text); c.lost == nil {
		c.lost = err
	}
}

func (c *cli) printJSON(value any) { c.printEncoded(value, "  ") }

// printLine prints a value as one line of JSON.
func (c *cli) printLine(value any) { c.printEncoded(value, "") }

func (c *cli) printEncoded(value any, indent string) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		c.printing.Lock()
		defer c.printing.Unlock()
		c.lost = cmp.Or(c.lost, err)
		return
	}
	c.print(view.CleanJSON(text.String()))
}
