package worktree

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

// convert returns the tree that git makes of the tree onto when changed working files are added to
// it. files is the tree of working files that they come from. A path that is filtered in one of the
// earlier trees stays filtered.
func (st *stage) convert(
	ctx context.Context, onto string, changes []change, files string, earlier ...string,
) (string, error) {
	var direct []change
	var written []string
	isFile := map[string]bool{}
	for _, c := range changes {
		if c.to.Mode == "" || c.to.Mode == modeOther {
			direct = append(direct, c)
			continue
		}
		written = append(written, c.path)
		isFile[c.path] = c.to.isFile()
	}
	filters, err := st.filtersOf(ctx, written, append(slices.Clone(earlier), files)...)
	if err != nil {
		return "", err
	}
	stated, err := st.filtersOf(ctx, written, files)
	if err != nil {
		return "", err
	}
	byFilter := map[string][]string{}
	for _, file := range written {
		if filters[file] == "" && st.inherited[file] != "" {
			filters[file] = st.inherited[file]
		}
		if !isFile[file] { // git filters no link.
			delete(filters, file)
		}
		byFilter[filters[file]] = append(byFilter[filters[file]], file)
	}

	if _, err := st.ask(ctx, "", "read-tree", onto); err != nil {
		return "", err
	}
	if _, err := st.execute(ctx, st.putInIndex(direct)); err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(byFilter)) {
		if err := st.add(ctx, files, byFilter[name], name, stated); err != nil {
			return "", err
		}
	}
	if err := st.noteAllCleaned(ctx, filters); err != nil {
		return "", err
	}
	return st.ask(ctx, "", "write-tree", "--missing-ok")
}

// add has git add paths of the tree files to the stage's index, through one filter or none. stated
// holds the filters that this tree's own attributes name.
func (st *stage) add(ctx context.Context, files string, paths []string, filter string, stated map[string]string) error {
	if err := st.place(ctx, files, paths); err != nil {
		return err
	}
	add := []string{"update-index", "--add", "--replace", "-z", "--stdin"}
	if filter == "" {
		_, err := st.ask(ctx, joinNUL(paths), add...)
		return asRefusal(err, "git cannot add "+listed(paths))
	}
	options, err := st.readyFilter(filter, "clean", paths)
	if err != nil {
		return err
	}
	for _, file := range paths {
		if stated[file] == filter {
			continue
		}
		if err := st.setAttributes(file, "filter="+filter+" -text"); err != nil {
			return err
		}
	}
	_, err = st.ask(ctx, joinNUL(paths), append(options, add...)...)
	return asRefusal(err, filterFailure(filter, paths...))
}

func filterFailure(filter string, paths ...string) string {
	return fmt.Sprintf("the filter %q failed on %s, so nothing is committed. "+
		"If it needs files outside the repository, name them in filter_paths under [worktree]", filter, listed(paths))
}

// asRefusal turns the failure of a git command into a Refusal, after a sentence. Other errors stay.
func asRefusal(err error, sentence string) error {
	if workspace.GitExitCode(err) != 0 {
		return refuse("%s. %w", sentence, err)
	}
	return err
}

// place makes the stage hold only the paths of a tree, and the .gitattributes that govern them.
func (st *stage) place(ctx context.Context, tree string, paths []string) error {
	if err := st.clear(); err != nil {
		return err
	}
	raw := st.indexOf(st.top(), filepath.Join(st.home, "raw-index"))
	if _, err := raw.run(ctx, "read-tree", tree); err != nil {
		return err
	}
	rules, err := raw.Git(ctx, workspace.Command{Args: []string{"ls-files", "-z", "--", ":(glob)**/" + attributesName}})
	if err != nil {
		return err
	}
	folders := foldersAbove(paths)
	governing := slices.DeleteFunc(splitNUL(rules), func(file string) bool { return !folders[path.Dir(file)] })
	_, err = raw.Git(ctx, workspace.Command{
		Args:  []string{"-c", "core.symlinks=true", "checkout-index", "--force", "-z", "--stdin"},
		Stdin: joinNUL(slices.Concat(governing, paths)),
	})
	return err
}

// noteAllCleaned notes the blobs that the stage's index has for filtered paths.
func (st *stage) noteAllCleaned(ctx context.Context, filtered map[string]string) error {
	if len(filtered) == 0 {
		return nil
	}
	out, err := st.ask(ctx, "", "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	for _, line := range splitNUL(out) {
		// A line is "MODE BLOB STAGE", a tab, and the path.
		details, file, _ := strings.Cut(line, "\t")
		if filtered[file] == "" {
			continue
		}
		if err := st.noteCleaned(strings.Fields(details)[1]); err != nil {
			return err
		}
	}
	return nil
}
