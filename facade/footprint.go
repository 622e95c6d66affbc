package facade

import (
	"path/filepath"
	"slices"
)

// A Footprint is what a piece of work is known to have touched. Paths are relative to the
// workspace, with their links resolved. It decides whether a later run may reuse the work.
type Footprint struct {
	// Read lists the files that the work read.
	Read []string `json:"read,omitempty"`
	// Wrote lists the files that it wrote or deleted.
	Wrote []string `json:"wrote,omitempty"`
	// Via lists what decided which files the work reached: the links on the way, and the folders that a link
	// could replace. The work depends on each, even if it is missing or Pattern matches it.
	Via []string `json:"via,omitempty"`
	// Pattern is a glob. The work depends on every file that it matches.
	Pattern string `json:"pattern,omitempty"`
	// NamesOnly says that the work depends only on which files match Pattern, and not on what they hold.
	NamesOnly bool `json:"namesOnly,omitempty"`
	// Ignored says that the pattern looks in a folder that git ignores, where no survey sees new files.
	Ignored bool `json:"ignored,omitempty"`
	// Shell says that an agent ran something that may have read or written any file.
	Shell bool `json:"shell,omitempty"`
	// Searched says that an agent looked through files that Read does not list.
	Searched bool `json:"searched,omitempty"`
	// Facts holds what else the work depends on, which is no file of the workspace.
	Facts []Fact `json:"facts,omitempty"`
}

// Paths returns all that the footprint lists in the workspace.
func (f *Footprint) Paths() []string { return slices.Concat(f.Read, f.Wrote, f.Via) }

// OutsideCheckout returns what the footprint of work in a role's checkout means for the workspace. The work
// depends on the workspace's files of the same names, and has changed none of them.
func (f *Footprint) OutsideCheckout() *Footprint {
	facts := slices.Clone(f.Facts)
	for i, fact := range facts {
		if fact.Kind == FactSearch && !filepath.IsAbs(fact.Name) {
			facts[i] = Fact{Kind: FactUnknown, Name: "files of its checkout that git ignores"}
		}
	}
	return &Footprint{Read: slices.Concat(f.Read, f.Wrote), Via: f.Via, Searched: f.Shell || f.Searched, Facts: facts}
}

// A Survey asks what a workspace holds. The answer is a digest for each path, which differs
// whenever the file's bytes do. A file that is missing has no entry.
type Survey struct {
	// Workspace is an absolute path.
	Workspace string
	// Paths are looked at even if git ignores them.
	Paths []string
	// Whole adds every file that git does not ignore, and SurveyHead and SurveyRefs.
	Whole bool
	// First says that a launch begins with this survey, so that what a killed one has left half written can go.
	First bool
	// Keep asks for copies of the files that git does not ignore, so that changes can be undone.
	Keep bool
	// Unseen, if set, is told what a whole survey left out, and which folders are empty.
	Unseen func(ignored, empty []string)
	// Rewritten, if set, is told of the files that were written since the last whole survey, and hold the same.
	Rewritten func(paths []string)
}

// The entries of a whole survey that are no files.
const (
	// SurveyHead stands for git's current commit and branch, and SurveyRefs for its other refs and its index.
	SurveyHead = ".git/HEAD"
	SurveyRefs = ".git/refs"
	// SurveyPartial says that the workspace is too large, so that only Paths were looked at.
	SurveyPartial = ".git/partial"
)

// DigestOfOutput is the digest of a file that takes the process's own output. A log of the work
// is not work, so a change from or to this digest is none.
const DigestOfOutput = "-"
