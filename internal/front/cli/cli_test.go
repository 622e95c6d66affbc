//go:build unix

package cli_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/front/cli"
	"github.com/glmflow/glmflow/workflow"
)

// asCommand is set in the environment of a test binary that is to be the command line.
const asCommand = "CLI_TEST_COMMAND"

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == app.ChildCommand {
		workflow.ServeChild()
	}
	if os.Getenv(asCommand) != "" {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

// invoke runs a command line in an empty workspace, and demands an exit status.
func invoke(t *testing.T, status int, stdin string, args ...string) (stdout, stderr string) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	var out, errs strings.Builder
	cmd := exec.Command(self, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{asCommand + "=1", "PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stdout = &out
	cmd.Stderr = &errs
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%q: %v, want status %d\n%s\n%s", args, err, status, &out, &errs)
	}
	return out.String(), errs.String()
}

// A reply is the part of the output of --json that these tests look at.
type reply struct {
	Result      any
	Error       struct{ Code, Message string }
	Diagnostics []struct{ Line int }
}

// decode fails unless the text is exactly one JSON value.
func decode(t *testing.T, text string) (r reply) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return r
}

func TestAMisuseIsRefusedWithTheUsage(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"check":                     "an argument is missing",
		"version extra":             `unexpected argument "extra"`,
		"run s.ts --no-such-flag":   "unknown flag",
		"run s.ts --concurrency -1": "--concurrency",
	} {
		stdout, stderr := invoke(t, 2, "", strings.Fields(line)...)
		if stdout != "" || !strings.Contains(stderr, want) || !strings.Contains(stderr, "usage: glmflow") {
			t.Errorf("%s: got %q and %q", line, stdout, stderr)
		}
	}
}

func TestWithJSONARefusalIsOneValueToo(t *testing.T) {
	t.Parallel()
	// The parser gives up before it comes to --json.
	stdout, _ := invoke(t, 2, "", "run", "--no-such-flag", "--json")
	if got := decode(t, stdout); got.Error.Code != "Refused" {
		t.Errorf("got %s", stdout)
	}
	stdout, stderr := invoke(t, 2, "\nlog(missing);", "run", "-", "--json")
	got := decode(t, stdout)
	if got.Error.Code != "CheckFailed" || len(got.Diagnostics) != 1 || got.Diagnostics[0].Line != 2 {
		t.Errorf("got %s", stdout)
	}
	if !strings.Contains(stderr, "log(missing);") {
		t.Errorf("people are shown %q", stderr)
	}
}

func TestTheResultGoesToStandardOutputAndProgressDoesNot(t *testing.T) {
	t.Parallel()
	stdout, stderr := invoke(t, 0, `log("working"); return args.word;`, "run", "-", "--arg", "word=done", "--json")
	if decode(t, stdout).Result != "done" || !strings.Contains(stderr, "working") {
		t.Errorf("got %q and %q", stdout, stderr)
	}
	stdout, _ = invoke(t, 1, `throw new Error("on purpose");`, "run", "-", "--json")
	if !strings.Contains(decode(t, stdout).Error.Message, "on purpose") {
		t.Errorf("got %s", stdout)
	}
}
