package app

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// JobCommand is the hidden command under which the binary calls ServeJob.
const JobCommand = "__job"

// maxEarlyWarnings bounds the Warnings of a Started.
const maxEarlyWarnings = 32

// A job is work for a process of its own: a start, a resume, a goal or a snippet. It goes in on standard
// input, and one line comes back, so that no script or argument shows in the process list.
type job struct {
	// Workspace is an absolute path.
	Workspace string
	// Launch holds the model and the limits.
	Launch journal.Launch
	// Start is set for a new run.
	Start *Start
	// Resume is used if no other kind of work is set.
	Resume Resumption
	// Goal is set to start or resume a goal.
	Goal *Pursuit
	// Snippet is set to run one.
	Snippet *Snippet
	// MustBeHeard says to stop at a question of which no notice could be sent.
	MustBeHeard bool `json:",omitempty"`
}

// A jobReply is the line that comes back.
type jobReply struct {
	// Started names the run or the goal, once that is in the journal.
	Started Started
	// Snippet is how a snippet went.
	Snippet *SnippetResult

	// Code is set if the job was refused.
	Code refusal.Code
	// Message then says why.
	Message string
	// Faults is set too if the check is why.
	Faults *ScriptError
}

// Started names a run or a goal that has a process of its own.
type Started struct {
	// ID is the run's or the goal's.
	ID string
	// Duplicate says that nothing was started, because the same was running already.
	Duplicate bool
	// Warnings are those that came before it had a log.
	Warnings []string
}

// Detach starts a run in a process that outlives this one. It returns once the run is in the
// journal. An error means that nothing ran.
func (a *App) Detach(start Start, launch journal.Launch) (Started, error) {
	reply, err := a.delegate(context.Background(), job{Start: &start, Launch: launch}, detachedCommand)
	return reply.Started, err
}

// DetachResume is Detach for Resume.
func (a *App) DetachResume(r Resumption, launch journal.Launch) (Started, error) {
	_, run, err := a.findResumable(r)
	if err != nil {
		return Started{}, err
	}
	r.Run = run.ID
	if run.Status == journal.Completed && !r.needsSuccessor(run) {
		return Started{}, nothingToDo(run)
	}
	reply, err := a.delegate(context.Background(), job{Resume: r, Launch: launch}, detachedCommand)
	return reply.Started, err
}

// DetachGoal is Detach for Pursue.
func (a *App) DetachGoal(pursuit Pursuit, launch journal.Launch) (Started, error) {
	reply, err := a.delegate(context.Background(), job{Goal: &pursuit, Launch: launch}, detachedCommand)
	return reply.Started, err
}

// DetachInterrupted resumes a run or a goal in a process of its own. mustBeHeard has it stop at a question of
// which no notice could be sent.
func (a *App) DetachInterrupted(work Standing, mustBeHeard bool) error {
	resume := job{Launch: journal.Launch{NoWait: work.Launch.NoWait}, MustBeHeard: mustBeHeard}
	if work.IsGoal() {
		resume.Goal = &Pursuit{Resume: work.ID}
	} else {
		resume.Resume = Resumption{Run: work.ID}
	}
	_, err := a.delegate(context.Background(), resume, detachedCommand)
	return err
}

// LogFile returns where a detached run or goal writes its progress.
func (a *App) LogFile(id string) string { return logFile(a.StateDir(), id) }

func logFile(stateDir, id string) string { return filepath.Join(stateDir, "logs", id+".log") }

// delegate runs a job in another process of this binary, and returns its reply.
func (a *App) delegate(
	ctx context.Context, work job, command func(ctx context.Context, binary string) *exec.Cmd,
) (reply jobReply, err error) {
	work.Workspace = a.Workspace()
	input, err := json.Marshal(work)
	if err != nil {
		return reply, err
	}
	binary, err := os.Executable()
	if err != nil {
		return reply, fmt.Errorf("find the glmflow binary: %w", err)
	}
	// Pipes of our own, because exec closes its ones when the first process exits.
	jobIn, toJob, inErr := os.Pipe()
	fromJob, jobOut, outErr := os.Pipe()
	defer func() { _, _ = toJob.Close(), fromJob.Close() }()
	cmd := command(ctx, binary)
	cmd.Env = a.env.Environ
	cmd.Stdin = jobIn
	cmd.Stdout, cmd.Stderr = jobOut, jobOut
	err = errors.Join(inErr, outErr)
	if err == nil {
		err = cmd.Start()
	}
	_, _ = jobIn.Close(), jobOut.Close() // The process has its own copies.
	if err != nil {
		return reply, fmt.Errorf("start %s: %w", binary, err)
	}
	go func() { _ = cmd.Wait() }() // It only reaps the process, which may outlive this one.

	_, _ = toJob.Write(input) // A process that died says why in its output.
	line, _ := bufio.NewReader(fromJob).ReadString('\n')
	switch {
	case json.Unmarshal([]byte(line), &reply) != nil:
		return reply, fmt.Errorf("the process for this work ended without an answer: %s", view.Line(line, 500))
	case reply.Faults != nil:
		return reply, reply.Faults
	case reply.Code != "":
		return reply, refusal.New(reply.Code, "%s", reply.Message)
	}
	return reply, nil
}

// ServeJob is the other side of Eval and the Detach functions. It writes one line to out, and
// goes on with the run, whether or not anybody still listens.
func ServeJob(ctx context.Context, environ []string, in io.Reader, out io.Writer) {
	answered := false
	answer := func(reply jobReply) {
		if !answered {
			answered = true
			_ = json.NewEncoder(out).Encode(reply)
		}
	}
	err := serveJob(ctx, environ, in, answer)
	if twin, ok := errors.AsType[*workflow.DuplicateError](err); ok {
		answer(jobReply{Started: Started{ID: twin.Run, Duplicate: true}})
	} else if twin, ok := errors.AsType[*goal.DuplicateError](err); ok {
		answer(jobReply{Started: Started{ID: twin.Goal, Duplicate: true}})
	} else if err != nil {
		faults, _ := errors.AsType[*ScriptError](err)
		answer(jobReply{Code: CodeOf(err), Message: err.Error(), Faults: faults})
	}
}

func serveJob(ctx context.Context, environ []string, in io.Reader, answer func(jobReply)) error {
	var work job
	decoder := json.NewDecoder(in)
	// The binary may have been replaced, and dropping a field could drop a limit.
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&work); err != nil {
		return fmt.Errorf("read the job: %w; if glmflow was replaced, restart the server", err)
	}
	logger := log.New(io.Discard, "", log.LstdFlags)
	early := make(chan string, maxEarlyWarnings)
	a, err := Open(environ, work.Workspace, func(warning string) {
		logger.Print("warning: ", view.Clean(warning))
		select {
		case early <- warning:
		default:
		}
	})
	if err != nil {
		return err
	}
	defer a.Close()
	if work.Snippet != nil {
		result, err := a.evalHere(ctx, *work.Snippet, in)
		if err == nil {
			answer(jobReply{Snippet: result})
		}
		return err
	}

	launch := Launch{Launch: work.Launch, Progress: func(line string) { logger.Print(line) }}
	launch.Launched = func(id string) {
		a.openLog(id, logger)
		started := Started{ID: id}
		for len(early) > 0 {
			if warning := <-early; !slices.Contains(a.env.Settings.Warnings, warning) { // The caller has had those.
				logger.Print("warning: ", view.Clean(warning))
				started.Warnings = append(started.Warnings, warning)
			}
		}
		answer(jobReply{Started: started})
	}
	launch.AtLimit = refuseAtLimit
	if work.Resume.EvenAtLimit || work.Goal != nil && work.Goal.EvenAtLimit {
		launch.AtLimit = a.warnAtLimit
	}
	if work.MustBeHeard {
		var release func()
		ctx, release = StopIfUnheard(ctx, &launch)
		defer release()
	}
	if work.Goal != nil {
		g, err := a.Pursue(ctx, *work.Goal, launch)
		if err == nil {
			answer(jobReply{Started: Started{ID: g.GoalID}})
			logger.Print(strings.TrimSpace(g.Text()))
		}
		return err
	}
	var report *Report
	if work.Start != nil {
		report, err = a.Run(ctx, *work.Start, launch)
	} else {
		report, err = a.Resume(ctx, work.Resume, launch)
	}
	if err == nil {
		answer(jobReply{Started: Started{ID: report.RunID}})
		logger.Print(strings.TrimSpace(report.Text(report.Program)))
	}
	return err
}

// openLog sends the logger, and the trace of a crash, to a run's log file for the rest of the
// process. A run does not need its log, so it goes on without one.
func (a *App) openLog(id string, logger *log.Logger) {
	_ = os.MkdirAll(filepath.Dir(a.LogFile(id)), 0o700)
	if file, err := os.OpenFile(a.LogFile(id), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600); err == nil {
		logger.SetOutput(file)
		_ = debug.SetCrashOutput(file, debug.CrashOptions{})
		logger.Printf("process %d", os.Getpid())
	}
}

// attachedCommand makes a job's process that is told to end when ctx does, and killed soon after.
func attachedCommand(ctx context.Context, binary string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, workingBinary(ctx, binary), JobCommand)
	cmd.Args[0] = binary
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 3 * time.Second
	return cmd
}
