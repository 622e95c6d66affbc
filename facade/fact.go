package facade

// A Fact is something that work depended on and that no survey follows, with its digest at that time.
// A successor takes the digest again before it reuses the work.
type Fact struct {
	// Kind says what the fact is about.
	Kind FactKind `json:"kind"`
	// Name tells the facts of one kind apart. Each kind says what it holds, if anything.
	Name string `json:"name,omitempty"`
	// Digest differs whenever the thing does. Empty means that there was no such thing.
	Digest string `json:"digest,omitempty"`
	// Made says that the work may itself have made the thing as it is.
	Made bool `json:"made,omitempty"`
}

// A FactKind is what a [Fact] is about.
type FactKind string

// The kinds of facts.
const (
	// FactFile is a file or a link outside the workspace. Name is its absolute path.
	FactFile FactKind = "file"
	// FactNamedFile is the size and time of a file that a command has among its arguments. Name is its path,
	// which is absolute outside the workspace.
	FactNamedFile FactKind = "named-file"
	// FactSearch is the files that an agent searched where git ignores them, or outside the workspace.
	// Name is their glob.
	FactSearch FactKind = "search"
	// FactIgnoredMatches is which of the files that a glob lists are ignored by git. Name is the glob.
	FactIgnoredMatches FactKind = "ignored-matches"
	// FactIgnoreRules is the rules for ignoring files that git reads from outside the workspace's own files.
	FactIgnoreRules FactKind = "ignore-rules"
	// FactRepository is what a survey leaves out of git's state: the names of refs, the stash and the settings.
	FactRepository FactKind = "repository"
	// FactBranch is that the branch Name leads to the commit Digest. Later commits on it change nothing.
	FactBranch FactKind = "branch"
	// FactProjectInstructions is the project's instructions for the whole workspace, as agents are given them,
	// as far as their files lie in it.
	FactProjectInstructions FactKind = "project-instructions"
	// FactOuterInstructions is the rest of those, whose files lie above the workspace.
	FactOuterInstructions FactKind = "outer-instructions"
	// FactFolderInstructions is the instructions of the folders below the workspace, down to the folder Name.
	FactFolderInstructions FactKind = "folder-instructions"
	// FactUserInstructions is the user's AGENTS.md, as agents are given it.
	FactUserInstructions FactKind = "user-instructions"
	// FactSkillList is the names and descriptions of the skills that agents are offered.
	FactSkillList FactKind = "skill-list"
	// FactSkill is the text of a skill that an agent loaded. Name is the skill's.
	FactSkill FactKind = "skill"
	// FactNote is a note in memory that an agent read or wrote, as in [Note.Digest]. Name is the note's.
	FactNote FactKind = "note"
	// FactFreshNote is that a note which an agent read was not stale, as in [Note.Freshness]. Name is the note's.
	FactFreshNote FactKind = "fresh-note"
	// FactModel is the model that an ask was sent to. Name is what the script or the launch calls it, and
	// Digest is its full name.
	FactModel FactKind = "model"
	// FactUnknown is something that cannot be looked at again, such as a file on a worker. Name describes it.
	FactUnknown FactKind = "unknown"
)
