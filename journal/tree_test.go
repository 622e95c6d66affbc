package journal

import (
	"fmt"
	"maps"
	"slices"
	"testing"
)

func TestTreesShareTheirPartsAndSurviveAPrune(t *testing.T) {
	j := open(t, t.TempDir())
	tree := map[string]string{}
	for i := range 20_000 {
		tree[fmt.Sprint("src/", i/100, "/", i)] = "old"
	}
	ignored := slices.Sorted(maps.Keys(tree))[:1000]
	stored := func() (bytes int) {
		check(t, j.db.QueryRow("SELECT sum(length(data)) FROM blobs").Scan(&bytes))
		return bytes
	}
	record := func() (run string, first, unseen Change) {
		w, batch := create(t, j, "/w"), &Batch{}
		first, unseen = Change{Tree: batch.AddTree(tree)}, batch.AddUnseen(ignored, []string{"empty/"})
		batch.Events = []Event{{Kind: WorkspaceChanged, Change: &first}, {Kind: WorkspaceChanged, Change: &unseen}}
		check(t, w.Commit(batch))
		check(t, w.Close())
		return w.Run().ID, first, unseen
	}
	earlier, _, _ := record()
	whole := stored()
	tree["src/7/700"], tree["added"] = "new", "new"
	_, first, unseen := record()
	both := stored()
	if both-whole > whole/20 {
		t.Errorf("a tree took %d bytes, and two changes to it %d", whole, both-whole)
	}

	remove(t, j, earlier)
	check(t, j.Compact(t.Context(), false))
	if got, err := j.Tree(first.Tree); !maps.Equal(got, tree) || stored() >= both {
		t.Errorf("got %d paths, %v, and %d bytes of %d are left", len(got), err, stored(), both)
	}
	gotIgnored, gotEmpty, err := j.Unseen(&unseen)
	if !slices.Equal(gotIgnored, ignored) || !slices.Equal(gotEmpty, []string{"empty/"}) {
		t.Errorf("got %d ignored paths, the empty folders %v, and %v", len(gotIgnored), gotEmpty, err)
	}
}
