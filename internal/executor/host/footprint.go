package host

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/ordered"
	"github.com/glmflow/glmflow/internal/process/sandbox"
	"github.com/glmflow/glmflow/internal/workspace"
)

// maxNamedFiles is how many of a command's arguments are tried as the names of files.
const maxNamedFiles = 32

// footprintOf returns what a script's call depends on, besides what its operation's Depends says. value is
// what the call found, and links are those that matched its glob. Nil means nothing else.
func footprintOf(ctx context.Context, p place, call facade.Call, value any, links []string) *facade.Footprint {
	argument := func(index int) (text string) {
		_ = call.Arg(index, &text) // The call has accepted it.
		return text
	}
	footprint := &facade.Footprint{}
	switch call.Op {
	case facade.OpRead:
		p.NoteRead(footprint, argument(0))
	case facade.OpGlob:
		paths, _ := value.([]string)
		p.NoteGlob(ctx, footprint, argument(0))
		p.noteMatches(ctx, footprint, paths, links)
		if !footprint.Ignored {
			footprint.Facts = append(footprint.Facts,
				facade.Fact{Kind: facade.FactIgnoredMatches, Name: argument(0), Digest: p.IgnoredDigest(ctx, paths)})
		}
	case facade.OpGrep:
		matches, _ := value.([]workspace.Match)
		p.NoteGrep(ctx, footprint, argument(1))
		p.noteMatches(ctx, footprint, workspace.PathsOf(matches), links)
	case facade.OpRun:
		return footprintOfCommand(ctx, p, call)
	case facade.OpGitStatus, facade.OpGitDiff, facade.OpGitChangedFiles:
		footprint.Facts = []facade.Fact{{Kind: facade.FactRepository, Digest: p.RepositoryDigest(ctx)}}
	default:
		return nil
	}
	return footprint
}

// footprintOfCommand returns the facts that a command may depend on, as it has left them. Nil means none.
func footprintOfCommand(ctx context.Context, p place, call facade.Call) *facade.Footprint {
	if p.isCheckout() {
		return nil // What is in a checkout cannot be looked at again.
	}
	var program string
	var args []string
	var opts commandOptions
	_ = errors.Join(call.Arg(0, &program), call.Arg(1, &args), call.Arg(2, &opts)) // The call has accepted them.

	var facts []facade.Fact
	for _, word := range append([]string{program}, args[:min(len(args), maxNamedFiles)]...) {
		if !filepath.IsAbs(word) {
			word = filepath.Join(opts.Cwd, word)
		}
		if fact, isFile := p.FactOfNamedFile(word); isFile {
			fact.Made = true
			ordered.AddOnce(&facts, fact)
		}
	}
	if strings.TrimSuffix(filepath.Base(program), ".exe") == "git" {
		facts = append(facts, facade.Fact{Kind: facade.FactRepository, Digest: p.RepositoryDigest(ctx), Made: true})
	}
	if facts == nil {
		return nil
	}
	return &facade.Footprint{Facts: facts}
}

// noteMatches adds what a glob and a grep both depend on: the files that they found, the rules for
// ignoring files, and all that decides where the links among the names lead.
func (p place) noteMatches(ctx context.Context, footprint *facade.Footprint, paths, links []string) {
	footprint.Read = p.Names(paths...)
	for _, link := range links {
		p.NoteLinks(footprint, link)
		footprint.Via = append(footprint.Via, p.Names(link)...)
	}
	rules := facade.Fact{Kind: facade.FactIgnoreRules, Digest: p.main.ignoreRulesDigest(ctx)}
	footprint.Facts = append(footprint.Facts, rules)
}

// recordingFacts returns the task's Record, changed so that it keeps only facts that a successor can judge.
func (e *Executor) recordingFacts(p place, task facade.Task) func(context.Context, facade.Progress) error {
	// What is in these folders is the run's own, and is gone when it ends.
	isScratch := func(fact facade.Fact) bool {
		return slices.ContainsFunc([]string{TempDir(e.settings.StateDir, task.Run), e.outputDir(task.Run)},
			func(dir string) bool {
				resolved, _ := filepath.EvalSymlinks(dir)
				return sandbox.Holds(dir, fact.Name) || resolved != "" && sandbox.Holds(resolved, fact.Name)
			})
	}
	return func(ctx context.Context, progress facade.Progress) error {
		if footprint := progress.Footprint; footprint != nil {
			footprint.Facts = slices.DeleteFunc(footprint.Facts, isScratch)
			for i, fact := range footprint.Facts {
				if p.replica && fact.Kind != facade.FactFolderInstructions && fact.Kind != facade.FactNote {
					footprint.Facts[i] = facade.Fact{Kind: facade.FactUnknown, Name: "files on a worker"}
				}
			}
		}
		return task.Record(ctx, progress)
	}
}
