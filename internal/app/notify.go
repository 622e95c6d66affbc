package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/internal/workspace"
)

const notifyTimeout = 30 * time.Second

// The most characters in a message. A goal's has several parts, which view.Goal.Notice cuts one by one.
const (
	usualNoticeLength = 360
	goalNoticeLength  = 1500
)

// questionNoticeLength is how much of a question a message has. It leaves room to say where the rest is.
const questionNoticeLength = 200

// A notifier runs the user's notify command for one launch.
type notifier struct {
	// env has the command.
	env *prepare.Env
	// isSilent says that it sends nothing.
	isSilent bool
	// length is the most characters in a message. Zero means the usual.
	length int
	// asking says that a notice of a question is under way.
	asking atomic.Bool
	// running waits for the notices that are.
	running sync.WaitGroup
}

// Notify runs the user's notify command, if there is one, for news that comes from no run or goal.
func (a *App) Notify(event, id, message string) {
	prepare.BlankKeys(a.env.Settings, &message)
	(&notifier{env: a.env}).ended(id, event, message)
}

// question tells of a question without holding up the run. Those that come meanwhile share its notice. unheard,
// if set, is called if there is no command, or if it fails. hasMore says that text is only a headline.
func (n *notifier) question(run, name, text string, hasMore bool, unheard func()) {
	if unheard == nil {
		unheard = func() {}
	}
	if n.env.Settings.Notify == "" || n.isSilent {
		unheard()
		return
	}
	if n.asking.Swap(true) {
		return
	}
	if start := view.Line(text, questionNoticeLength); hasMore || strings.HasSuffix(start, "…") {
		text = start + " (This is cut. To see all of it: glmflow show " + view.ShortID(run) + ")"
	}
	n.running.Go(func() {
		defer n.asking.Store(false)
		if !n.send("question", run, fmt.Sprintf("%s needs an answer: %s", view.Named(name, run), text)) {
			unheard()
		}
	})
}

// cost tells of a run's warning about its cost, without holding up the run.
func (n *notifier) cost(run, name, warning string) {
	if n.env.Settings.Notify != "" && !n.isSilent {
		n.running.Go(func() { n.send("cost", run, view.Named(name, run)+": "+warning) })
	}
}

// ended tells how a run or a goal ended, and waits for all notices.
func (n *notifier) ended(id, status, summary string) {
	n.running.Wait()
	if n.env.Settings.Notify != "" && !n.isSilent {
		n.send(status, id, summary)
	}
}

// send gives the text in variables and on standard input, so that none of it is read as shell code. It reports
// whether the command succeeded.
func (n *notifier) send(event, id, message string) bool {
	output := &workspace.Tail{Limit: 500}
	message = view.Line(message, cmp.Or(n.length, usualNoticeLength))
	// Strings have a JSON form.
	input, _ := json.Marshal(map[string]string{
		"event":     event,
		"id":        id,
		"message":   message,
		"workspace": n.env.Workspace,
	})
	command := workspace.Shell(n.env.Settings.Notify)
	command.Env = []string{"GLMFLOW_EVENT=" + event, "GLMFLOW_ID=" + id, "GLMFLOW_MESSAGE=" + message}
	command.Stdin = string(input) + "\n"
	command.Stdout, command.Stderr = output, output
	command.Timeout = notifyTimeout
	code := 0
	w, err := workspace.Open(n.env.Workspace, n.env.Settings.ChildEnviron())
	if err == nil {
		code, err = w.Run(context.Background(), command)
	}
	if err == nil && code != 0 {
		err = fmt.Errorf("it exited with %d: %s", code, strings.TrimSpace(output.String()))
	}
	if err != nil {
		n.env.Warn("the notify command failed: " + err.Error())
	}
	return err == nil
}
