package workflow_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// surveyTime is how long a whole survey of a slowDisk takes. It sees the files as they were at its start.
const surveyTime = time.Second

// A slowDisk is an Executor with a workspace in memory, for synctest's clock.
type slowDisk struct {
	executorFunc
	mu      sync.Mutex
	files   map[string]string
	surveys int
}

func (d *slowDisk) write(path, digest string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.files[path] = digest
}

func (d *slowDisk) Survey(_ context.Context, survey facade.Survey) (map[string]string, error) {
	d.mu.Lock()
	seen := maps.Clone(d.files)
	if survey.Whole {
		d.surveys++
	}
	d.mu.Unlock()
	if survey.Whole {
		time.Sleep(surveyTime)
	} else {
		maps.DeleteFunc(seen, func(path, _ string) bool { return !slices.Contains(survey.Paths, path) })
	}
	return seen, nil
}

// track runs a script on a slowDisk, and returns its changes and outcomes in the journal's order.
func track(t *testing.T, source string, execute func(context.Context, *slowDisk, facade.Task) error) (story string, surveys int) {
	in, j := input(t, source), openJournal(t)
	var lines []string
	synctest.Test(t, func(t *testing.T) {
		disk := &slowDisk{files: map[string]string{"a": "0", "b": "0"}}
		disk.executorFunc = func(ctx context.Context, task facade.Task) (facade.Outcome, error) {
			return facade.Outcome{Value: []byte(`""`)}, execute(ctx, disk, task)
		}
		// With Around, too, the Executor is still known for a Surveyor.
		around := func(ctx context.Context, task facade.Task, next workflow.Executor) (facade.Outcome, error) {
			return next.Execute(ctx, task)
		}
		done := must(workflow.Run(t.Context(), in, workflow.Options{Journal: j, Executor: disk, Around: around}))
		if done.Status != journal.Completed {
			t.Fatalf("got %+v", done.Ending)
		}
		for _, event := range events(j, done.ID) {
			if event.Kind == journal.NodeSettled {
				lines = append(lines, event.Label+" ended")
			} else if event.Change != nil {
				for _, path := range slices.Sorted(maps.Keys(event.Change.Files)) {
					lines = append(lines, path+"="+event.Change.Files[path]+" by ["+strings.Join(event.Change.By, " ")+"]")
				}
			}
		}
		surveys = disk.surveys
	})
	return strings.Join(lines, "; "), surveys
}

func TestASurveyHoldsUpOnlyWhatNeedsIt(t *testing.T) {
	story, _ := track(t, `await Promise.all([world.run("build"), agent().ask("edit")])`,
		func(ctx context.Context, disk *slowDisk, task facade.Task) error {
			if task.Ask == nil {
				disk.write("a", "1")
				return nil
			}
			// The command's survey has seen b as it was, and must not be taken for a change back.
			time.Sleep(surveyTime / 2)
			began := time.Now()
			disk.write("b", "1")
			err := task.Record(ctx, facade.Progress{Footprint: &facade.Footprint{Wrote: []string{"b"}}})
			if waited := time.Since(began); waited > 0 {
				t.Errorf("the ask's step waited %s", waited)
			}
			return err
		})
	if want := "b=1 by [ask#1@1]; edit ended; a=1 by [world-read#1@1]; build ended"; story != want {
		t.Errorf("got %s\nwant %s", story, want)
	}
}

func TestWorkThatEndsDuringASurveySharesTheNext(t *testing.T) {
	story, surveys := track(t, `await Promise.all([world.run("first"), world.run("late", ["b"]), world.run("late")])`,
		func(_ context.Context, disk *slowDisk, task facade.Task) error {
			if firstArg(task) == "late" {
				time.Sleep(surveyTime / time.Duration(1+len(task.Call.Args)))
				disk.write("b", "1")
			}
			return nil
		})
	if want := "first ended; b=1 by [world-read#2@1]; late b ended; late ended"; story != want || surveys != 3 {
		t.Errorf("got %s in %d surveys\nwant %s", story, surveys, want)
	}
}

func TestAnEditFromOutsideIsNotTakenForWork(t *testing.T) {
	toolCall := facade.Progress{Turns: []facade.Turn{{Speaker: facade.SpeakerModel, ToolCalls: []facade.ToolCall{{Name: "shell"}}}}}
	for source, want := range map[string]string{
		`await agent().ask("think"); await world.run("build")`: "think ended; a=1 by []; b=1 by [world-read#1@1]; build ended",
		`await agent().ask("act")`:                             "a=1 by []; b=1 by [ask#1@1]; act ended",
	} {
		story, _ := track(t, source, func(ctx context.Context, disk *slowDisk, task facade.Task) (err error) {
			if task.Ask != nil {
				time.Sleep(time.Minute)
				disk.write("a", "1") // A person does this.
			}
			if firstArg(task) == "act" {
				err = task.Record(ctx, toolCall)
			}
			if firstArg(task) != "think" {
				disk.write("b", "1")
			}
			return err
		})
		if story != want {
			t.Errorf("%s\ngot %s\nwant %s", source, story, want)
		}
	}
}
