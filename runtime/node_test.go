//go:build interop

package runtime_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// These tests need Node 22 or later on the PATH.

var (
	seed   = flag.Int("seed", 1, "the seed of the comparison with Node")
	rounds = flag.Int("rounds", 500, "the rounds of the comparison with Node")
)

// inNode runs a script in Claude Code's dialect that makes no calls and returns a list of strings.
func inNode(t *testing.T, source, args string) (texts []string) {
	t.Helper()
	command := exec.Command("node", "-")
	command.Env = append(os.Environ(), "TZ=UTC", "LC_ALL=en_US.UTF-8")
	command.Stdin = strings.NewReader(`(async (args) => { "use strict";` + strings.TrimPrefix(source, "export") +
		"\n})(" + args + ").then((texts) => console.log(JSON.stringify(texts)));")
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err == nil {
		err = json.Unmarshal(out, &texts)
	}
	if err != nil {
		t.Fatalf("Node 22 or later must run the script: %v", err)
	}
	return texts
}

func TestInteropCorrectionsAreNodes(t *testing.T) {
	source, want := corrections(t)
	demandSame(t, inNode(t, source, "{}"), want)
}

func TestInteropBuiltInsAgreeWithNode(t *testing.T) {
	source, err := os.ReadFile("testdata/differential.js")
	if err != nil {
		t.Fatal(err)
	}
	args := fmt.Sprintf(`{"seed": %d, "rounds": %d}`, *seed, *rounds)
	demandSame(t, textsOf(t, compiled(t, string(source)), args), inNode(t, string(source), args))
}
