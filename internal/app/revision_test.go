package app

import (
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/journal"
)

func TestRevisionsThatNeedNoSuccessor(t *testing.T) {
	running := journal.Run{Ending: journal.Ending{Status: journal.Running}}
	stopped := journal.Run{Ending: journal.Ending{Status: journal.Stopped}}
	program := &facade.Program{Source: "return 1"}
	retune := Revision{Launch: journal.Launch{Concurrency: 2}}
	unsaved := Revision{Amendment: Amendment{Script: &Script{Text: program.Source, Path: "a.ts"}}}
	if !retune.IsRetuneOf(running) || retune.IsRetuneOf(stopped) || (Revision{}).IsRetuneOf(running) {
		t.Error("a retune is a new concurrency for a run that is running")
	}
	if !unsaved.IsUnsavedEditOf(program) || retune.IsUnsavedEditOf(program) {
		t.Error("an unsaved edit is a file that holds the run's script")
	}
	for what, change := range map[string]func(*Revision){
		"name":           func(r *Revision) { r.Amendment.Name = "n" },
		"args":           func(r *Revision) { r.Amendment.Args.JSON = "{}" },
		"unconfined":     func(r *Revision) { r.Amendment.Origin = OriginOfModel([]string{}) },
		"rerun":          func(r *Revision) { r.Rerun = []string{} },
		"model":          func(r *Revision) { r.Launch.Model = "m" },
		"budget":         func(r *Revision) { r.Launch.Budget.Asks = 1 },
		"edited file":    func(r *Revision) { r.Amendment.Script = &Script{Text: "return 2", Path: "a.ts"} },
		"script as text": func(r *Revision) { r.Amendment.Script = &Script{Text: program.Source} },
	} {
		for _, revision := range []Revision{retune, unsaved} {
			change(&revision)
			if revision.IsRetuneOf(running) || revision.IsUnsavedEditOf(program) {
				t.Errorf("a change of %s is overlooked in %+v", what, revision)
			}
		}
	}
}
