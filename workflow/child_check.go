package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/process/child"
	"github.com/glmflow/glmflow/internal/script/compile"
)

// A checkRequest is what the process of a check is sent first.
type checkRequest struct {
	// Source is the script.
	Source string
	// Options arrive without their function ResolveModel. The process asks its parent instead.
	Options compile.Options
}

// A checkReply is a message from that process. One field is set.
type checkReply struct {
	// Model asks whether that model can be used. The answer is the text of an error, or empty.
	Model string
	// Result is a checkResult as JSON, which keeps an empty list apart from none.
	Result []byte
	// Error says why there is no result.
	Error string
}

// A checkResult is what Check returns, but for its error.
type checkResult struct {
	// Program can run if there are no Diagnostics.
	Program *facade.Program
	// Diagnostics are the script's faults.
	Diagnostics []facade.Diagnostic
}

func compileInChild(
	ctx context.Context, command []string, source string, opts compile.Options,
) (*facade.Program, []facade.Diagnostic, error) {
	process, err := child.Start(command, child.CheckRole)
	if err != nil {
		return nil, nil, err
	}
	defer process.Close()
	defer context.AfterFunc(ctx, process.Kill)()

	var reply checkReply
	err = process.Call(checkRequest{source, opts}, &reply)
	for err == nil && reply.Result == nil && reply.Error == "" {
		var refusal error
		if opts.ResolveModel != nil {
			refusal = opts.ResolveModel(reply.Model)
		}
		reply = checkReply{}
		err = process.Call(errorText(refusal), &reply)
	}
	overrun, _ := errors.AsType[*child.Overrun](err)
	switch {
	case ctx.Err() != nil:
		return nil, nil, fmt.Errorf("the check of %s was stopped: %w", opts.Name, context.Cause(ctx))
	case overrun != nil && overrun.Resource == child.Time:
		return nil, nil, fmt.Errorf("%s: the check took more than %s; %s, or raise %s",
			opts.Name, overrun.Limits.Time, simplify, child.TimeVariable)
	case overrun != nil:
		return nil, nil, fmt.Errorf("%s: the check needed more than %d MiB of memory; %s, or raise %s",
			opts.Name, overrun.Limits.MiB, simplify, child.MemoryVariable)
	case err != nil:
		return nil, nil, fmt.Errorf("check %s: %w", opts.Name, err)
	case reply.Error != "":
		return nil, nil, textError(reply.Error)
	}
	var result checkResult
	err = json.Unmarshal(reply.Result, &result)
	return result.Program, result.Diagnostics, err
}

// serveCheck is the other side of compileInChild.
func serveCheck(parent *child.Parent) {
	var request checkRequest
	parent.Receive(&request)
	request.Options.ResolveModel = func(name string) error {
		var refusal string
		parent.Send(checkReply{Model: name})
		parent.Receive(&refusal)
		return textError(refusal)
	}
	var reply checkReply
	parent.Work(func() {
		program, diagnostics, err := compile.Compile(context.Background(), request.Source, request.Options)
		if err == nil {
			reply.Result, err = json.Marshal(checkResult{program, diagnostics})
		}
		reply.Error = errorText(err)
	}, nil)
	parent.Send(reply)
}
