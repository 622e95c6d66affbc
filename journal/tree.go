package journal

import (
	"encoding/json"
	"hash/crc32"
	"maps"
	"slices"
)

// A tree is a map from paths to short texts, stored in blobs. A leaf is a JSON object with a run of the
// sorted paths, and any other blob is a JSON array with the hashes of its parts. Where a blob ends depends on the
// paths alone. So two trees that differ in a few files share all their other blobs.

const (
	// smallTree is the most paths that are not worth parting.
	smallTree = 256
	// fanOut is how many paths, or parts, a blob holds on average.
	fanOut = 32
)

// A treePart is a blob of a tree.
type treePart struct {
	// hash is the blob's.
	hash string
	// dice come from its last path, and decide whether the blob that holds it ends with it.
	dice uint32
}

// AddTree adds digests by path to the batch, and returns the hash by which Journal.Tree reads them.
func (b *Batch) AddTree(tree map[string]string) string {
	if len(tree) <= smallTree {
		return b.addJSON(tree)
	}
	var parts []treePart
	leaf := map[string]string{}
	for i, path := range slices.Sorted(maps.Keys(tree)) {
		leaf[path] = tree[path]
		dice := crc32.ChecksumIEEE([]byte(digest([]byte(path))))
		if dice%fanOut == 0 || i == len(tree)-1 {
			parts = append(parts, treePart{hash: b.addJSON(leaf), dice: dice / fanOut})
			clear(leaf)
		}
	}
	for len(parts) > 1 {
		parts = b.groupParts(parts)
	}
	return parts[0].hash
}

// groupParts adds the level of a tree above these parts, and returns it. It is always smaller.
func (b *Batch) groupParts(parts []treePart) (groups []treePart) {
	var hashes []string
	for i, part := range parts {
		hashes = append(hashes, part.hash)
		if part.dice%fanOut == 0 && len(hashes) > 1 || i == len(parts)-1 {
			groups = append(groups, treePart{hash: b.addJSON(hashes), dice: part.dice / fanOut})
			hashes = nil
		}
	}
	return groups
}

func (b *Batch) addJSON(texts any) string {
	data, _ := json.Marshal(texts) // Text always has a JSON form.
	return b.AddBlob(data)
}

// Tree returns the digests by path that are stored under hash.
func (j *Journal) Tree(hash string) (map[string]string, error) {
	tree := map[string]string{}
	for pending := []string{hash}; len(pending) > 0; pending = pending[1:] {
		data, err := j.Blob(pending[0])
		if err != nil {
			return nil, err
		}
		var parts []string
		if len(data) > 0 && data[0] == '[' {
			err = json.Unmarshal(data, &parts)
		} else {
			err = json.Unmarshal(data, &tree)
		}
		if err != nil {
			return nil, j.fault("read", damaged("blob %s is no part of a survey", pending[0]))
		}
		pending = append(pending, parts...)
	}
	return tree, nil
}

// What the tree of a Change's Unseen says of a path.
const (
	unseenIgnored = "ignored"
	unseenEmpty   = "empty"
)

// AddUnseen returns the Change that records what a survey left out, and which folders were empty. Long lists go
// into the batch as a tree, which later launches share.
func (b *Batch) AddUnseen(ignored, empty []string) Change {
	if len(ignored)+len(empty) <= smallTree {
		return Change{Ignored: ignored, Empty: empty}
	}
	tree := map[string]string{}
	for _, path := range ignored {
		tree[path] = unseenIgnored
	}
	for _, path := range empty {
		tree[path] = unseenEmpty
	}
	return Change{Unseen: b.AddTree(tree)}
}

// Unseen returns a change's ignored paths and empty folders, wherever they are stored.
func (j *Journal) Unseen(change *Change) (ignored, empty []string, err error) {
	if change.Unseen == "" {
		return change.Ignored, change.Empty, nil
	}
	tree, err := j.Tree(change.Unseen)
	for _, path := range slices.Sorted(maps.Keys(tree)) {
		if tree[path] == unseenIgnored {
			ignored = append(ignored, path)
		} else {
			empty = append(empty, path)
		}
	}
	return ignored, empty, err
}
