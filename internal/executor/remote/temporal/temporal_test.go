package temporal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/log"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/glmflow/glmflow/internal/executor/remote/bridge"
)

func TestAHelperThatCannotWorkSaysWhyAndEnds(t *testing.T) {
	t.Setenv("TEMPORAL_CONFIG_FILE", filepath.Join(t.TempDir(), "none.toml"))
	// It never answers, so the helper is still dialling when its input ends.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = silent.Close() }()
	setup := func(version int) string {
		return fmt.Sprintf(`{"Version": %d, "Address": "%s"}`, version, silent.Addr())
	}
	for input, want := range map[string]string{
		"not JSON":                "install the two together",
		setup(bridge.Version + 1): "install the two together",
		setup(bridge.Version):     "cannot reach Temporal at " + silent.Addr().String(),
	} {
		var out bytes.Buffer
		Serve(strings.NewReader(input), &out)
		var m bridge.Message
		err := json.Unmarshal(out.Bytes(), &m)
		if err != nil || m.Kind != bridge.Fatal || !strings.Contains(m.Text, want) {
			t.Errorf("%s: got %s", input, &out)
		}
	}
}

func TestADispatchIsTriedAgainUnlessAWorkerRefusesIt(t *testing.T) {
	const ticket = `{"Run":"run-1"}`
	for want, fault := range map[int]error{
		maxAttempts: errors.New("the worker died"),
		1:           sdk.NewNonRetryableApplicationError("another version", "", nil),
	} {
		var suite testsuite.WorkflowTestSuite
		suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
		env := suite.NewTestWorkflowEnvironment()
		attempts := 0
		env.RegisterActivityWithOptions(func(_ context.Context, given json.RawMessage) error {
			attempts++
			if string(given) != ticket {
				t.Errorf("the ticket is %s", given)
			}
			return fault
		}, activity.RegisterOptions{Name: activityName})
		env.ExecuteWorkflow(dispatch, json.RawMessage(ticket))
		if attempts != want || env.GetWorkflowError() == nil {
			t.Errorf("%v: after %d attempts, got %v", fault, attempts, env.GetWorkflowError())
		}
	}
}

func TestOnlyAFaultThatMayPassIsWaitedOut(t *testing.T) {
	for err, want := range map[error]bool{
		serviceerror.NewUnavailable("down"):           true,
		context.DeadlineExceeded:                      true,
		serviceerror.NewPermissionDenied("no", ""):    false,
		serviceerror.NewNamespaceNotFound("misspelt"): false,
	} {
		if isPassing(err) != want {
			t.Errorf("%v may pass: %v", err, !want)
		}
	}
}
