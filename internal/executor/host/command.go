package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/workspace"
)

const (
	defaultTimeoutMs = 300_000
	maxOutputBytes   = 16 << 20
)

type commandOptions struct {
	TimeoutMs float64           `json:"timeoutMs"`
	Output    json.RawMessage   `json:"output"`
	Cwd       string            `json:"cwd"`
	Env       map[string]string `json:"env"`
	Stdin     string            `json:"stdin"`
	// Once is the engine's to act on. It is here so that a value of another type is refused.
	Once bool `json:"once"`
}

type commandResult struct {
	ExitCode int    `json:"exitCode"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
}

type capture interface {
	io.Writer
	String() string
}

// A tail keeps the end of an output. It never cuts inside a key, as half a key would not be redacted.
type tail struct {
	*workspace.Tail
	keep int
	// secrets are longest first.
	secrets []string
}

func newTail(keep int, secrets []string) *tail {
	t := &tail{&workspace.Tail{Limit: keep}, keep, secrets}
	if len(secrets) > 0 {
		t.Limit += len(secrets[0])
	}
	return t
}

func (t *tail) String() string {
	text := t.Tail.String()
	cut := max(0, len(text)-t.keep)
	for _, secret := range t.secrets {
		from := max(0, cut-len(secret)+1)
		if at := strings.Index(text[from:min(len(text), cut+len(secret)-1)], secret); at >= 0 {
			return text[from+at:]
		}
	}
	return text[cut:]
}

// runAndExplain tells people when a command that failed seems to have been refused something.
func (e *Executor) runAndExplain(ctx context.Context, w *workspace.Workspace, task facade.Task) (commandResult, error) {
	result, err := e.runCommand(ctx, w, task.Call)
	if err == nil && result.ExitCode == 0 || task.Record == nil {
		return result, err
	}
	if note := e.explainRefusal(w, task.Access, fmt.Sprintln(result.Stdout, result.Stderr, err)); note != "" {
		if task.Call.Role == "" {
			note += ", or for this command with glmflow allow"
		}
		_ = task.Record(ctx, facade.Progress{Notice: note}) // If the journal fails, the run stops anyway.
	}
	return result, err
}

// runCommand serves world.run.
func (e *Executor) runCommand(ctx context.Context, w *workspace.Workspace, call facade.Call) (commandResult, error) {
	command, newCapture, err := e.parseCommand(call)
	if err != nil {
		return commandResult{}, fmt.Errorf("world.run: %w", err)
	}
	stdout, stderr := newCapture(), newCapture()
	command.Stdout, command.Stderr = stdout, stderr
	exitCode, err := w.Run(ctx, command)
	if errors.Is(err, workspace.ErrTooLarge) {
		err = fmt.Errorf(`%s: %w; pass {output: {tail: 65536}} or {output: "discard"}`, command.Name, err)
	} else if errors.Is(err, workspace.ErrTimeout) {
		err = fmt.Errorf("%w; pass a larger timeoutMs if it needs longer", err)
	}
	return commandResult{exitCode, stdout.String(), stderr.String()}, err
}

func (e *Executor) parseCommand(call facade.Call) (command workspace.Command, newCapture func() capture, err error) {
	var args []*string
	opts := commandOptions{TimeoutMs: defaultTimeoutMs}
	if err := errors.Join(call.Arg(0, &command.Name), call.Arg(1, &args), call.Arg(2, &opts)); err != nil {
		return command, nil, err
	}
	for i, arg := range args {
		if arg == nil || strings.ContainsRune(*arg, 0) {
			return command, nil, fmt.Errorf("item %d of the arguments must be a string without NUL, but is undefined, null or has one", i)
		}
		command.Args = append(command.Args, *arg)
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Env)) {
		if name == "" || strings.Contains(name, "=") {
			return command, nil, fmt.Errorf("%q cannot name an environment variable", name)
		}
		command.Env = append(command.Env, name+"="+opts.Env[name])
	}
	if !isWhole(opts.TimeoutMs, 1, math.MaxFloat64) {
		return command, nil, errors.New("timeoutMs must be a whole number, 1 or more")
	}
	const century = 100 * 365 * 24 * 3600 * 1000.0
	command.Timeout = time.Duration(min(opts.TimeoutMs, century)) * time.Millisecond
	command.Dir, command.Stdin = opts.Cwd, opts.Stdin

	var keep struct{ Tail float64 }
	switch string(opts.Output) {
	case "", "null", `"full"`:
		return command, func() capture { return &workspace.Capped{Limit: maxOutputBytes} }, nil
	case `"discard"`:
	default:
		if json.Unmarshal(opts.Output, &keep) != nil || !isWhole(keep.Tail, 1, maxOutputBytes) {
			return command, nil, fmt.Errorf(`output must be "full", "discard" or {tail: n}, with n from 1 to %d`, maxOutputBytes)
		}
	}
	return command, func() capture { return newTail(int(keep.Tail), e.secrets) }, nil
}
