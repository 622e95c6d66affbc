//go:build unix

package undo_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAMovedFileStaysUnderSomeName(t *testing.T) {
	const large = "head -c 5000000 /dev/zero > data.csv"
	const kept = " refused it may be all that is left of"
	for name, c := range map[string]struct {
		setup, since string
		work, want   []string
	}{
		"ignored": {
			setup: "echo /local.yml > .gitignore; echo mine > local.yml",
			work:  []string{"mkdir new; mv local.yml new; echo > other"},
			want:  []string{"new/local.yml" + kept, "other removed"},
		},
		"ignored, and over another file": {
			setup: "echo /local.yml > .gitignore; echo mine > local.yml; touch -d 2020-01-01 local.yml; echo old > b",
			work:  []string{"mv local.yml b"},
			want:  []string{"b" + kept},
		},
		"large and packed": {
			setup: large, work: []string{"gzip data.csv; echo > other"},
			want: []string{"data.csv refused", "data.csv.gz" + kept, "other removed"},
		},
		"large and put into an archive": {
			setup: large, work: []string{"echo > other", "tar czf all.tgz data.csv; rm data.csv"},
			want: []string{"all.tgz" + kept, "data.csv refused", "other removed"},
		},
		"over another file, which was moved too": {
			setup: large + "; echo old > a", work: []string{"mv a b; mv data.csv a"},
			want: []string{"a" + kept, "b" + kept, "data.csv refused"},
		},
		"whose old name is taken": {
			setup: "echo old > a", work: []string{"mv a b", "echo more >> b"}, since: "echo mine > a",
			want: []string{"a refused", "b" + kept},
		},
		"whose old folder is a link": {
			setup: "mkdir dir; echo old > dir/a", work: []string{"mv dir/a b; rmdir dir"}, since: "ln -s . dir",
			want: []string{"b" + kept, "dir/a refused"},
		},
		"that was edited first": {
			setup: "echo 1 > a; echo 2 > c", work: []string{"echo more | tee -a a >> c", "mv a b", "mv c d; echo more >> d"},
			want: []string{"a restored", "b removed", "c restored", "d removed"},
		},
		"that can be restored": {
			setup: "echo 1 > a; echo 2 > c; echo 3 > e", work: []string{"mv a b; gzip c; mv e f; echo more >> f"},
			want: []string{"a restored", "b removed", "c restored", "c.gz removed", "e restored", "f removed"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := launch(t, c.setup)
			for _, script := range c.work {
				r.work(script)
			}
			record := r.end()
			r.sh(c.since)
			r.restore(record, c.want...)
		})
	}
}

func TestAFileFromAnIgnoredFolderStays(t *testing.T) {
	r := launch(t, "echo cache/ > .gitignore; mkdir cache; echo 1 > cache/a; echo 2 > cache/b")
	born, err := exec.Command("stat", "-c", "%W", r.at.Workspace.Root()).Output()
	if err != nil || strings.TrimSpace(string(born)) == "0" {
		t.Skip("this file system does not say when a file was made")
	}
	r.work("mv cache/a moved; cp -p cache/b copied")
	r.restore(r.end(), "copied removed", "moved refused it is older than the run")
}
