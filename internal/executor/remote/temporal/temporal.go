// Package temporal is the helper of package bridge, and the only user of Temporal's SDK.
//
// A dispatch is one workflow with one activity. Temporal queues it, notices a dead worker and has another go on.
// It carries only a ticket that says where in the store the work is, so neither payloads nor histories grow.
package temporal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc/codes"

	"github.com/glmflow/glmflow/internal/executor/remote/bridge"
)

// callTime bounds one call to the server, with the SDK's retries.
const callTime = 10 * time.Second

// Serve talks to glmflow until its input ends.
func Serve(in io.Reader, out io.Writer) {
	sender := bridge.NewSender(out)
	if err := serve(json.NewDecoder(in), sender); err != nil {
		sender.Send(bridge.Message{Kind: bridge.Fatal, Text: err.Error()})
	}
}

func serve(in *json.Decoder, out *bridge.Sender) error {
	var setup bridge.Setup
	if err := in.Decode(&setup); err != nil || setup.Version != bridge.Version {
		return fmt.Errorf("%s is not of the same version as glmflow; install the two together", bridge.Program)
	}
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	messages := make(chan bridge.Message)
	go func() {
		defer hangUp()
		for {
			var m bridge.Message
			if in.Decode(&m) != nil {
				return
			}
			messages <- m
		}
	}()
	c, namespace, err := connect(ctx, setup)
	if err != nil {
		return err
	}
	defer c.Close()
	if setup.Slots > 0 {
		return work(ctx, c, setup, messages, out)
	}
	own(ctx, c, namespace, setup, messages, out)
	return nil
}

func connect(ctx context.Context, setup bridge.Setup) (c client.Client, namespace string, err error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, "", fmt.Errorf("read Temporal's settings: %w", err)
	}
	options.HostPort, options.Identity, options.Logger = setup.Address, setup.Identity, log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	if c, err = client.DialContext(ctx, options); err != nil {
		return nil, "", fmt.Errorf("cannot reach Temporal at %s: %w\nCheck that it is running, the address, and the TEMPORAL_ settings for TLS and keys", setup.Address, err)
	}
	return c, cmp.Or(options.Namespace, client.DefaultNamespace), nil
}

// isPassing reports whether a call that failed may work later as it is.
func isPassing(err error) bool {
	switch serviceerror.ToStatus(err).Code() {
	case codes.InvalidArgument, codes.NotFound, codes.PermissionDenied, codes.Unauthenticated, codes.Unimplemented:
		return false
	}
	return true
}

func isUnknown(err error) bool {
	_, unknown := errors.AsType[*serviceerror.NotFound](err)
	return unknown
}
