// Package author keeps workflows under a name, and has a model write one from a sentence.
package author

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/guide"
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/internal/textfile"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

const (
	maxFeedbackBytes = 16 << 10
	maxSlugBytes     = 40
	maxNameSuffix    = 1000
)

const authorTask = "\n\n# Your task\n\n" +
	"Write one workflow that does what the user says. You have no tools, and it will be saved and not run. " +
	"Reply with the whole\nscript in one fenced code block, every time. " +
	"Begin it with a header of this form, in YAML, and give arguments defaults where you can:\n" + `
/* zcode-workflow
description: "What it does, in one line"
args:
  glob: { type: string, default: "**/*.go", description: "the files to look at" }
*/
`

// A Commission asks a model for a workflow.
type Commission struct {
	// Sentence says what the workflow is to do.
	Sentence string
	// Name is what to save it as. Empty means one that is made from the sentence.
	Name string
	// Scope says whose it is: the project's or the user's.
	Scope string
	// Model writes it. Empty means the default.
	Model string
	// Rounds is the most replies to pay for.
	Rounds int
	// Progress, if set, gets a line for each step.
	Progress func(line string)
}

// An author is one commission at work.
type author struct {
	// app checks and rehearses the scripts.
	app *app.App
	// env is the app's.
	env *prepare.Env
	Commission
	// model writes them.
	model llm.Model
	// usage is what it has used.
	usage facade.Usage
	// last is the newest script.
	last string
	// sound is the newest that passed the check.
	sound string
	// result is what Write returns.
	result view.Authored
}

// Write has a model write a workflow, repairs it from the check and a rehearsal, and saves it. An
// error means that no model was asked. What goes wrong later is in the result.
func Write(ctx context.Context, a *app.App, commission Commission) (*view.Authored, error) {
	w := &author{app: a, env: a.Env(), Commission: commission}
	if err := w.checkCommission(); err != nil {
		return nil, err
	}
	err := w.converse(ctx)
	r := &w.result
	if w.sound != "" && ctx.Err() == nil {
		if saveErr := w.save(); saveErr != nil {
			err = fmt.Errorf("save the workflow: %w", saveErr)
		}
	}
	if err != nil {
		r.Error = &facade.Failure{Code: "NotWritten", Message: err.Error()}
		_, r.Stopped = errors.AsType[*facade.Stop](err)
		if ctx.Err() != nil {
			r.Stopped = true
			r.Error.Message = context.Cause(ctx).Error()
		}
	}
	r.OK = r.Path != ""
	if r.OK && w.sound == w.last { // The draft holds nothing that is not saved.
		if r.Draft != "" && os.Remove(filepath.Join(w.env.Workspace, r.Draft)) == nil {
			r.Draft = ""
		}
	} else if r.Draft == "" {
		r.Script = w.last
	}
	r.SetUsage(w.usage)
	return r, nil
}

// checkCommission refuses all that it can before anything is paid for.
func (w *author) checkCommission() (err error) {
	if strings.TrimSpace(w.Sentence) == "" {
		return errors.New("the sentence is empty; say what the workflow is to do")
	}
	if err := w.env.KeepKeysOut("the sentence", w.Sentence, w.Name); err != nil {
		return err
	}
	if _, _, err := w.place(cmp.Or(w.Name, slugOf(w.Sentence))); err != nil {
		return err
	}
	if entry, taken := w.env.Folders().Find(w.Name, ""); taken {
		return fmt.Errorf("the workflow %s exists, at %s; choose another --name", w.Name, entry.Path)
	}
	if w.model, err = w.env.Models.Resolve(w.Model); err != nil {
		return refusal.New(refusal.ModelNotAvailable, "writing a workflow needs a model, but %v", err)
	}
	if agent, _ := w.model.Agent(); agent != "" {
		return refusal.New(refusal.ModelNotAvailable,
			"%s is an installed agent, which could act on the workspace; name a provider's model with --model", w.model)
	}
	w.result.Model = w.model.String()
	return nil
}

// converse asks for a script, and sends back what is wrong with it, until one is sound or the rounds are used.
func (w *author) converse(ctx context.Context) error {
	request := llm.Request{Model: w.model, System: guide.Text() + authorTask}
	for next := w.Sentence; ; {
		w.tell(fmt.Sprintf("round %d of %d: asking %s", w.result.Rounds+1, w.Rounds, w.model))
		request.Turns = append(request.Turns, facade.Turn{Speaker: facade.SpeakerUser, Text: next})
		reply, err := w.env.Models.Complete(ctx, request, w.progress)
		w.usage = w.usage.Add(reply.Usage)
		if err != nil {
			return err
		}
		w.result.Rounds++
		request.Turns = append(request.Turns, reply.Turn)
		text := scriptIn(reply.Turn.Text)
		prepare.BlankKeys(w.env.Settings, &text)
		if text != "" && text == w.sound {
			w.last = text // The model stands by it.
			return nil
		}
		if text != "" {
			w.keep(text)
		}
		switch {
		case llm.WasCut(reply.Turn):
			next = "The reply was cut at the output limit. Write a shorter script."
		case text == "":
			next = "The reply held no script."
		default:
			if next, err = w.review(ctx, text); err != nil || next == "" {
				return err
			}
		}
		prepare.BlankKeys(w.env.Settings, &next)
		next = textfile.Clip(next, maxFeedbackBytes)
		w.tell(view.Clean(strings.TrimSpace(next)))
		if w.result.Rounds >= w.Rounds && w.sound == "" {
			return errors.New(
				"no script passed the check; mend the draft, or try again with more --max-rounds or another --model")
		}
		if w.result.Rounds >= w.Rounds {
			return nil
		}
	}
}

func (w *author) tell(line string) {
	if w.Progress != nil && line != "" {
		w.Progress(line)
	}
}

// progress counts failed attempts, and refuses a wait that may take hours.
func (w *author) progress(progress facade.Progress) error {
	w.usage = w.usage.Add(progress.Usage)
	w.tell(view.Clean(progress.Notice))
	if progress.Wait != nil {
		return &facade.Stop{Reason: facade.StopProvider, Message: progress.Wait.Message}
	}
	return nil
}

// keep puts a script in the draft's file at once, so that not even a kill loses it.
func (w *author) keep(text string) {
	var err error
	w.last = text
	if w.result.Draft == "" {
		w.result.Draft, err = SaveDraft(w.env, cmp.Or(w.Name, slugOf(w.Sentence)), text)
	} else {
		err = atomicfile.WriteWithFolders(filepath.Join(w.env.Workspace, w.result.Draft), []byte(text), 0o644,
			time.Time{})
	}
	if err != nil {
		w.result.Draft = ""
		w.env.Warn(fmt.Sprint("cannot keep the draft: ", err))
	}
}

// review returns what the model has to mend in a script, or nothing.
func (w *author) review(ctx context.Context, text string) (string, error) {
	script := app.Script{Name: cmp.Or(w.Name, slugOf(w.Sentence)), Text: text}
	program, err := w.app.Check(ctx, script)
	if faults, ok := errors.AsType[*app.ScriptError](err); ok {
		w.result.Diagnostics = faults.Diagnostics
		return "The script fails the check:\n\n" + view.Diagnostics(script.Name, faults.Diagnostics), nil
	} else if err != nil {
		return "The script was refused: " + err.Error(), ctx.Err()
	}
	header, _, err := saved.Parse(program.Source)
	if err != nil {
		return "The header was refused: " + err.Error(), nil
	}
	r := &w.result
	w.sound = text
	r.Plan = &program.Plan
	r.Diagnostics = nil
	r.Warning = ""
	rehearsal, err := w.app.Rehearse(ctx, app.Start{Script: script, Args: placeholderArgs(header)}, journal.Launch{}, app.Trial{Seed: 1})
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		r.Warning = "it could not be rehearsed: " + err.Error()
	case rehearsal.Status == journal.Stopped:
		r.Warning = "its rehearsal stopped: " + rehearsal.Error.Message
	case rehearsal.Status == journal.Errored:
		r.Warning = fmt.Sprintf("its rehearsal errored at line %d: %s", rehearsal.Error.Line, rehearsal.Error.Message)
	default:
		return "", nil
	}
	prepare.BlankKeys(w.env.Settings, &r.Warning)
	return "The script passes the check, but " + r.Warning +
		"\n\nIn a rehearsal, answers and required arguments are placeholders, and commands " +
		"succeed with no output. If that alone is the cause, send the script again unchanged. Otherwise mend it.", nil
}

// placeholderArgs makes up the arguments that a header requires.
func placeholderArgs(header saved.Header) saved.Given {
	placeholders := map[string]any{
		"number":  1,
		"boolean": true,
		"array":   []string{"placeholder"},
		"object":  struct{}{},
		"json":    struct{}{},
		"string":  "placeholder",
	}
	values := map[string]any{}
	for name, arg := range header.Args {
		if arg.Required && arg.Default == nil {
			values[name] = placeholders[arg.Type]
		}
	}
	text, _ := json.Marshal(values) // All of them encode.
	return saved.Given{JSON: string(text)}
}

// place returns the entry for a name, and the path to write it at.
func (w *author) place(name string) (entry saved.Entry, path string, err error) {
	if entry, err = w.env.Folders().Place(name, w.Scope); err != nil || w.Scope != saved.Project {
		return entry, entry.Path, err
	}
	path, err = w.env.Resolve(entry.Path)
	return entry, path, err
}

// save takes the first name that neither replaces nor hides a workflow.
func (w *author) save() error {
	stem := cmp.Or(w.Name, slugOf(w.Sentence))
	for n := 1; n < maxNameSuffix; n++ {
		name := numbered(stem, n)
		if _, taken := w.env.Folders().Find(name, ""); taken {
			continue
		}
		entry, path, err := w.place(name)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := createFile(path, w.sound); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return err
		}
		w.result.Name, w.result.Path = name, entry.Path
		return nil
	}
	return fmt.Errorf("too many workflows are named like %s", stem)
}

// slugOf makes a name of a sentence's first words.
func slugOf(sentence string) string {
	slug := strings.Join(regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(sentence), 5), "-")
	return cmp.Or(strings.TrimRight(slug[:min(len(slug), maxSlugBytes)], "-"), "workflow")
}
