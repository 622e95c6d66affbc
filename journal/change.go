package journal

// A Change is a difference that was found by a survey, which takes the digest of each file in the
// workspace. A Change has one of Tree, Files, Rewrote, or Ignored with Empty.
type Change struct {
	// Tree is the hash of a blob with the first survey, which the later changes build on. It holds a JSON
	// object of all digests by path.
	Tree string `json:"tree,omitempty"`
	// Files holds the new digests by path. An empty one means that the file is gone.
	Files map[string]string `json:"files,omitempty"`
	// By holds the ids of the nodes that may have made the change. None means that it came from outside the
	// run.
	By []string `json:"by,omitempty"`
	// Unnamed says that the commands and tool calls of those nodes do not name the files, so a person may have
	// made the change while they ran.
	Unnamed bool `json:"unnamed,omitempty"`
	// Rewrote holds files that an earlier run changed, and that By wrote again with the same bytes.
	Rewrote []string `json:"rewrote,omitempty"`
	// Ignored holds the paths that the survey left out, at the start of a launch that may write. A folder's
	// path ends with a slash.
	Ignored []string `json:"ignored,omitempty"`
	// Empty holds the folders that had nothing in them at that time, each with a slash at its end.
	Empty []string `json:"empty,omitempty"`
	// Found says that Files did not change, and were only not looked at before.
	Found bool `json:"found,omitempty"`
}
