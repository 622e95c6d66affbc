package app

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
	"github.com/glmflow/glmflow/internal/app/guide"
	"github.com/glmflow/glmflow/internal/app/refusal"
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

const authorTask = `

# Your task

Write one workflow that does what the user says. You have no tools, and it will be saved and not run. Reply with the whole
script in one fenced code block, every time. Begin it with a header of this form, in YAML, and give arguments defaults where you can:

/* zcode-workflow
description: "What it does, in one line"
args:
  glob: { type: string, default: "**/*.go", description: "the files to look at" }
*/
`

// A Commission asks a model for a workflow.
type Commission struct {
	Sentence string
	// Name that is empty is made from the sentence. Model that is empty means the default.
	Name, Scope, Model string
	// Rounds is the most replies to pay for.
	Rounds int
	// Progress, if set, gets a line for each step.
	Progress func(line string)
}

// An author is one commission at work.
type author struct {
	app *App
	Commission
	model llm.Model
	usage facade.Usage
	// last is the newest script, and sound the newest that passed the check.
	last, sound string
	result      view.Authored
}

// Author has a model write a workflow, repairs it from the check and a rehearsal, and saves it. An
// error means that no model was asked. What goes wrong later is in the result.
func (a *App) Author(ctx context.Context, commission Commission) (*view.Authored, error) {
	w := &author{app: a, Commission: commission}
	if err := w.prepare(); err != nil {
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
		if _, r.Stopped = errors.AsType[*facade.Stop](err); ctx.Err() != nil {
			r.Stopped, r.Error.Message = true, context.Cause(ctx).Error()
		}
	}
	if r.OK = r.Path != ""; r.OK && w.sound == w.last {
		if r.Draft != "" && os.Remove(filepath.Join(a.workspace, r.Draft)) == nil {
			r.Draft = ""
		}
	} else if r.Draft == "" {
		r.Script = w.last
	}
	r.SetUsage(w.usage)
	return r, nil
}

// prepare refuses all that it can before anything is paid for.
func (w *author) prepare() (err error) {
	a := w.app
	if strings.TrimSpace(w.Sentence) == "" {
		return errors.New("the sentence is empty; say what the workflow is to do")
	} else if err := a.keepKeysOut("the sentence", w.Sentence, w.Name); err != nil {
		return err
	}
	if _, _, err := w.place(cmp.Or(w.Name, slugOf(w.Sentence))); err != nil {
		return err
	} else if entry, taken := a.folders().Find(w.Name, ""); taken {
		return fmt.Errorf("the workflow %s exists, at %s; choose another --name", w.Name, entry.Path)
	}
	if w.model, err = a.models.Resolve(w.Model); err != nil {
		return refusal.New(refusal.ModelNotAvailable, "writing a workflow needs a model, but %v", err)
	} else if agent, _ := w.model.Agent(); agent != "" {
		return refusal.New(refusal.ModelNotAvailable, "%s is an installed agent, which could act on the workspace; name a provider's model with --model", w.model)
	}
	w.result.Model = w.model.String()
	return nil
}

func (w *author) converse(ctx context.Context) error {
	request := llm.Request{Model: w.model, System: guide.Text() + authorTask}
	for next := w.Sentence; ; {
		tell(w.Progress, fmt.Sprintf("round %d of %d: asking %s", w.result.Rounds+1, w.Rounds, w.model))
		request.Turns = append(request.Turns, facade.Turn{Speaker: facade.SpeakerUser, Text: next})
		reply, err := w.app.models.Complete(ctx, request, w.progress)
		if w.usage = w.usage.Add(reply.Usage); err != nil {
			return err
		}
		w.result.Rounds++
		request.Turns = append(request.Turns, reply.Turn)
		text := scriptIn(reply.Turn.Text)
		blankKeys(w.app.settings, &text)
		if text != "" && text == w.sound {
			w.last = text // The model stands by it.
			return nil
		} else if text != "" {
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
		blankKeys(w.app.settings, &next)
		next = textfile.Clip(next, maxFeedbackBytes)
		tell(w.Progress, view.Clean(strings.TrimSpace(next)))
		if w.result.Rounds >= w.Rounds && w.sound == "" {
			return errors.New("no script passed the check; mend the draft, or try again with more --max-rounds or another --model")
		} else if w.result.Rounds >= w.Rounds {
			return nil
		}
	}
}

// progress counts failed attempts, and refuses a wait that may take hours.
func (w *author) progress(progress facade.Progress) error {
	w.usage = w.usage.Add(progress.Usage)
	tell(w.Progress, view.Clean(progress.Notice))
	if progress.Wait != nil {
		return &facade.Stop{Reason: facade.StopProvider, Message: progress.Wait.Message}
	}
	return nil
}

// keep puts a script in the draft's file at once, so that not even a kill loses it.
func (w *author) keep(text string) {
	var err error
	if w.last = text; w.result.Draft == "" {
		w.result.Draft, err = w.app.SaveDraft(cmp.Or(w.Name, slugOf(w.Sentence)), text)
	} else {
		err = replaceFile(filepath.Join(w.app.workspace, w.result.Draft), []byte(text), 0o644, time.Time{})
	}
	if err != nil {
		w.result.Draft = ""
		w.app.warn(fmt.Sprint("cannot keep the draft: ", err))
	}
}

// review returns what the model has to mend in a script, or nothing.
func (w *author) review(ctx context.Context, text string) (string, error) {
	script := Script{Name: cmp.Or(w.Name, slugOf(w.Sentence)), Text: text}
	program, err := w.app.Check(ctx, script)
	if faults, ok := errors.AsType[*ScriptError](err); ok {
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
	w.sound, r.Plan, r.Diagnostics, r.Warning = text, &program.Plan, nil, ""
	rehearsal, err := w.app.Rehearse(ctx, Start{Script: script, Args: placeholderArgs(header)}, journal.Launch{}, 1)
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
	blankKeys(w.app.settings, &r.Warning)
	return "The script passes the check, but " + r.Warning + "\n\nIn a rehearsal, answers and required arguments are placeholders, and commands " +
		"succeed with no output. If that alone is the cause, send the script again unchanged. Otherwise mend it.", nil
}

func placeholderArgs(header saved.Header) saved.Given {
	placeholders := map[string]any{"number": 1, "boolean": true, "array": []string{"placeholder"}, "object": struct{}{}, "json": struct{}{}, "string": "placeholder"}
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
	if entry, err = w.app.folders().Place(name, w.Scope); err != nil || w.Scope != saved.Project {
		return entry, entry.Path, err
	}
	path, err = w.app.resolve(entry.Path)
	return entry, path, err
}

// save takes the first name that neither replaces nor hides a workflow.
func (w *author) save() error {
	stem := cmp.Or(w.Name, slugOf(w.Sentence))
	for n, name := 2, stem; n <= maxNameSuffix; n, name = n+1, fmt.Sprintf("%s-%d", stem, n) {
		if _, taken := w.app.folders().Find(name, ""); taken {
			continue
		}
		entry, path, err := w.place(name)
		if err != nil {
			return err
		} else if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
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

// scriptIn returns the longest fenced block of a reply, which may be unclosed, or else all of the reply.
func scriptIn(reply string) string {
	reply = strings.ReplaceAll(reply, "\r\n", "\n")
	var fence, longest string
	var block strings.Builder
	end := func() {
		if block.Len() > len(longest) {
			longest = block.String()
		}
		fence = ""
		block.Reset()
	}
	for line := range strings.Lines(reply) {
		switch {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = line[:len(line)-len(strings.TrimLeft(line, "`"))]
		case fence != "" && strings.TrimRight(line, " \n") == fence:
			end()
		case fence != "":
			block.WriteString(line)
		}
	}
	end()
	if text := strings.TrimSpace(cmp.Or(longest, reply)); text != "" {
		return text + "\n"
	}
	return ""
}
