package workspace

import (
	"errors"
	"strings"
	"testing"
)

func TestCommandOptions(t *testing.T) {
	w := prepare(t, "", `mkdir sub; printf '#!/bin/sh\necho "$1 $X $(basename "$(pwd)") $(cat)"; echo oops >&2; exit 7\n' > sub/tool; chmod +x sub/tool`)
	stdout, stderr := &Capped{Limit: 100}, &Tail{Limit: 3}
	code, err := w.Run(t.Context(), Command{
		Name: "./tool", Args: []string{"$HOME;"}, Dir: "sub", Env: []string{"X=x"}, Stdin: "in", Stdout: stdout, Stderr: stderr,
	})
	if code != 7 || err != nil || stdout.String() != "$HOME; x sub in\n" || stderr.String() != "ps\n" {
		t.Errorf("got %d, %v, %q, %q", code, err, stdout, stderr)
	}
	if code, err := w.Run(t.Context(), Command{Name: "sh", Args: []string{"-c", "kill -9 $$"}}); code != 137 {
		t.Errorf("a signal gave %d, %v", code, err)
	}
	if _, err := w.Run(t.Context(), Command{Name: "yes", Stdout: stdout}); !errors.Is(err, ErrTooLarge) {
		t.Errorf("endless output gave %v", err)
	}
	for want, command := range map[string]Command{
		"not on the PATH": {Name: "no-such-program"}, "no shell": {Name: "go test"}, "no such file": {Name: "./tool"},
		"outside the workspace": {Name: "true", Dir: ".."}, "no such folder": {Name: "true", Dir: "nope"},
	} {
		if _, err := w.Run(t.Context(), command); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheTimeoutEndsWithTheCommand(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for timeouts and periods of grace")
	}
	t.Parallel()
	out := &Capped{Limit: 100}
	command := Command{Name: "sh", Args: []string{"-c", "sleep 30 & echo hi"}, Timeout: outputGrace * 9 / 10, Stdout: out}
	if _, err := prepare(t, "", "").Run(t.Context(), command); err != nil || out.String() != "hi\n" {
		t.Errorf("got %q, %v", out, err)
	}
}
