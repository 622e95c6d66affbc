package temporal

import (
	"encoding/json"
	"time"

	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// Running workflows depend on these names and on the code below. A worker of any version must be able
// to take a ticket, if only to refuse it.
const (
	workflowName = "glmflow-dispatch"
	activityName = "glmflow-serve"
	// recallName is that of a signal, and of the memo that it leaves for the activity.
	recallName = "recall"
)

const (
	// silence is how long a worker may give no sign of life before another takes over.
	silence     = 30 * time.Second
	maxAttempts = 10
	forever     = 10 * 365 * 24 * time.Hour
)

func dispatch(ctx workflow.Context, ticket json.RawMessage) error {
	workflow.Go(ctx, func(ctx workflow.Context) {
		workflow.GetSignalChannel(ctx, recallName).Receive(ctx, nil)
		_ = workflow.UpsertMemo(ctx, map[string]any{recallName: true}) // It fails only for what cannot be encoded.
	})
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: forever, HeartbeatTimeout: silence, WaitForCancellation: true,
		RetryPolicy: &sdk.RetryPolicy{InitialInterval: time.Second, BackoffCoefficient: 1.5, MaximumInterval: 10 * time.Second, MaximumAttempts: maxAttempts},
	})
	return workflow.ExecuteActivity(ctx, activityName, ticket).Get(ctx, nil)
}
