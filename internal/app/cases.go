package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/executor/testcase"
	"github.com/glmflow/glmflow/internal/script/saved"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// FindCases returns the cases that paths name: files, and folders that hold some. A relative path is
// tried in the workspace first. No paths mean the folder of the project's saved workflows.
func (a *App) FindCases(paths []string) (cases []string, err error) {
	if len(paths) == 0 {
		paths = []string{filepath.Join(".glmflow", "workflows")}
	}
	for _, given := range paths {
		path, before := given, len(cases)
		if inside := filepath.Join(a.Workspace(), given); !filepath.IsAbs(given) && exists(inside) {
			path = inside
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			cases = append(cases, path)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), testcase.Suffix) {
				cases = append(cases, filepath.Join(path, entry.Name()))
			}
		}
		if len(cases) == before {
			return nil, fmt.Errorf(
				"%s is neither a case nor a folder with any *%s; make one from a run with: glmflow test --export RUN",
				given, testcase.Suffix)
		}
	}
	return cases, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Test runs the case at path, and returns how the script missed it. An error means that nothing ran.
func (a *App) Test(ctx context.Context, path string) (faults []string, err error) {
	given, err := testcase.Read(path)
	if err != nil {
		return nil, err
	}
	target := given.Script
	if beside := filepath.Join(filepath.Dir(path), target); !filepath.IsAbs(target) && exists(beside) {
		target = beside
	}
	script, err := a.Load(target)
	if err != nil {
		return nil, err
	}
	script.Name = given.Script
	program, err := a.env.Check(ctx, script, workflow.CheckOptions{})
	if err != nil {
		return nil, err
	}
	return a.runCase(ctx, program, given)
}

func (a *App) runCase(ctx context.Context, program *facade.Program, given *testcase.Case) (faults []string, err error) {
	args, err := prepare.Bind(program, saved.Given{JSON: string(given.Args)})
	if err != nil {
		return nil, err
	}
	prepared, err := a.env.Prepare(ctx, prepare.Request{
		Purpose: prepare.ForCase,
		Input:   workflow.Input{Program: program, Args: args},
		Launch: journal.Launch{
			// One at a time, so that calls which are alike take their entries in the order of the script.
			Concurrency: 1,
			MaxCommands: 1,
			Access:      facade.AccessFull,
			Budget:      journal.Budget{Asks: math.MaxInt32, Tokens: given.MaxTokens},
		},
	})
	if err != nil {
		return nil, err
	}
	executor := testcase.NewExecutor(program, given)
	prepared.Options.Executor = executor
	prepared.Options.Observe = executor.Observe
	ctx, cancel := withRehearsalTime(ctx, "a case")
	defer cancel()
	run, err := runUnrecorded(ctx, prepared)
	if err != nil {
		return nil, err
	}
	return executor.Faults(run), nil
}

// ExportCase makes a case of the run whose id starts with prefix, with no key in it. It warns if the case
// does not pass.
func (a *App) ExportCase(ctx context.Context, prefix string) (*testcase.Case, error) {
	j, run, err := a.find(prefix)
	if err != nil {
		return nil, err
	}
	whole, err := testcase.Export(ctx, j, run)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(whole)
	if err != nil {
		return nil, err
	}
	text := string(data)
	for _, secret := range a.env.Settings.Secrets() {
		escaped, _ := json.Marshal(secret) // It is text.
		text = strings.ReplaceAll(text, string(escaped[1:len(escaped)-1]), "[redacted]")
	}
	var exported testcase.Case
	if err := json.Unmarshal([]byte(text), &exported); err != nil {
		return nil, fmt.Errorf("take the keys out of the case: %w", err)
	}
	if len(text) > testcase.MaxBytes/2 {
		a.env.Warn(fmt.Sprintf("the case is large, and a case's file may have %d bytes", testcase.MaxBytes))
	}
	_, program, err := j.Header(run.ID)
	if err != nil {
		return nil, err
	}
	faults, err := a.runCase(ctx, program, &exported)
	if err != nil {
		faults = []string{err.Error()}
	}
	if len(faults) > 0 {
		a.env.Warn("the case does not pass as it is: " + faults[0])
	}
	return &exported, nil
}
