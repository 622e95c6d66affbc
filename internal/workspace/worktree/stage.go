package worktree

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/glmflow/glmflow/internal/workspace"
)

const attributesName = ".gitattributes"

// A stage is a temporary working tree of the user's repository, where its git converts a role's files
// with the repository's own settings, attributes and filters.
//
// A filter there finds its key. So it must not be one that the role has edited: apart from the files
// to convert, the stage shows the user's files, and not the role's. git and the filter can write only
// to the stage, which has its own index and objects.
type stage struct {
	*Store
	// home holds all of it.
	home string
	// view runs git with the filters' access.
	view *workspace.Workspace
	// inherited holds, by path, the filters of files that are copies of filtered ones, and have none of their own.
	inherited map[string]string
	// confine makes that view.
	confine func() *workspace.Workspace
}

// openStage returns one. Call close afterwards.
func (c *Checkout) openStage() (*stage, error) {
	if err := os.MkdirAll(c.stages(), 0o700); err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp(c.stages(), "")
	if err != nil {
		return nil, err
	}
	st := &stage{Store: c.Store, home: home}
	info := filepath.Join(home, "objects", "info")
	err = errors.Join(os.MkdirAll(info, 0o700), os.Mkdir(st.top(), 0o700), os.Mkdir(filepath.Join(home, "tmp"), 0o700))
	if err == nil {
		err = os.WriteFile(filepath.Join(info, "alternates"), []byte(filepath.Join(c.dir, "objects")+"\n"), 0o600)
	}
	var open *workspace.Workspace
	if err == nil {
		open, err = c.w.At(home)
	}
	if err != nil {
		st.close()
		return nil, err
	}
	grant := c.filterGrant()
	grant.Read = append(grant.Read, c.dir)
	grant.Write = append(grant.Write, home)
	access := c.record.Access
	st.confine = func() *workspace.Workspace { return c.confinement.Confine(open, access, grant) }
	st.view = st.confine()
	return st, nil
}

// stages returns the folder that holds the checkout's stages. One that a kill has left goes with the checkout.
func (c *Checkout) stages() string { return filepath.Join(c.home, "stages") }

func (st *stage) close() { _ = workspace.RemoveAll(st.home) }

// top returns the folder of the stage's files.
func (st *stage) top() string { return filepath.Join(st.home, "files") }

// execute runs the user's git on the stage, and returns its output unless the command has a Stdout.
func (st *stage) execute(ctx context.Context, command workspace.Command) (string, error) {
	options := []string{"-C", st.top(), "--git-dir", st.git.Repository[0], "--work-tree", st.top()}
	for _, setting := range []string{
		"core.bare=false", "core.splitIndex=false", "core.sparseCheckout=false", "core.untrackedCache=false",
		"core.safecrlf=false", "core.ignoreStat=false", "core.bigFileThreshold=32m",
	} {
		options = append(options, "-c", setting)
	}
	command.Args = append(options, command.Args...)
	command.Env = append(command.Env,
		"GIT_INDEX_FILE="+filepath.Join(st.home, "index"),
		"GIT_OBJECT_DIRECTORY="+filepath.Join(st.home, "objects"),
		"TMPDIR="+filepath.Join(st.home, "tmp"),
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_TERMINAL_PROMPT=0")
	return st.view.Git(ctx, command)
}

// ask is execute for a command with text as its input, and one line as its output.
func (st *stage) ask(ctx context.Context, stdin string, args ...string) (string, error) {
	out, err := st.execute(ctx, workspace.Command{Args: args, Stdin: stdin})
	return strings.TrimSuffix(out, "\n"), err
}

// clear removes the stage's files.
func (st *stage) clear() error {
	return errors.Join(workspace.RemoveAll(st.top()), os.Mkdir(st.top(), 0o700))
}

// filtersOf returns, by path, the filter that the first of the trees to name one has for it.
func (st *stage) filtersOf(ctx context.Context, paths []string, trees ...string) (map[string]string, error) {
	filters := map[string]string{}
	if len(paths) == 0 {
		return filters, nil
	}
	for _, tree := range slices.Compact(trees) {
		if _, err := st.ask(ctx, "", "read-tree", tree); err != nil {
			return nil, err
		}
		out, err := st.ask(ctx, joinNUL(paths), "check-attr", "--cached", "-z", "--stdin", "filter")
		if err != nil {
			return nil, err
		}
		// Each answer is a path, the name of the attribute, and its value.
		for items := splitNUL(out); len(items) >= 3; items = items[3:] {
			isNamed := !slices.Contains([]string{"unspecified", "unset", "set", ""}, items[2])
			if isNamed && filters[items[0]] == "" {
				filters[items[0]] = items[2]
			}
		}
	}
	return filters, nil
}

// readyFilter lets a filter run on files that are on the stage, whatever their attributes say. It
// returns the options with which git fails if the filter does, in the direction "clean" or "smudge".
func (st *stage) readyFilter(name, direction string, paths []string) (options []string, err error) {
	f, isDefined := st.filters()[name]
	if !isDefined {
		return nil, refuse("%s is to go through the filter %q, which git's settings do not define; "+
			"set it up, as with git lfs install or git-crypt unlock", listed(paths), name)
	}
	if name == "lfs" && os.Mkdir(st.lfsStore(), 0o777) == nil {
		// It is the repository's first such file, and a policy has only the paths that existed.
		st.view = st.confine()
	}
	words := st.filterWords()
	for _, file := range paths {
		isProgram := slices.ContainsFunc(words, func(word string) bool {
			return strings.ContainsAny(word, "./") && (word == file || strings.HasSuffix(word, "/"+file))
		})
		if isProgram || path.Base(file) == attributesName {
			return nil, refuse("%s decides how files are filtered, so it cannot go through the filter %q itself",
				file, name)
		}
	}
	if err := st.surround(paths); err != nil {
		return nil, err
	}
	hasCommand := f.process != "" || direction == "clean" && f.clean != "" || direction == "smudge" && f.smudge != ""
	return []string{"-c", "filter." + name + ".required=" + strconv.FormatBool(hasCommand)}, nil
}

// surround links the user's other files into the folders that lead to the paths.
func (st *stage) surround(paths []string) error {
	folders := foldersAbove(paths)
	staged := setOf(paths)
	for dir := range folders {
		if err := os.MkdirAll(filepath.Join(st.top(), dir), 0o700); err != nil {
			return err
		}
	}
	for dir := range folders {
		others, _ := os.ReadDir(filepath.Join(st.git.Top, dir)) // The role may have made the folder.
		for _, other := range others {
			name := path.Join(dir, other.Name())
			if other.Name() != attributesName && !staged[name] {
				// It fails for what is there already. A filter that misses a file fails too, and says so.
				_ = os.Symlink(filepath.Join(st.git.Top, name), filepath.Join(st.top(), name))
			}
		}
	}
	return nil
}

// setAttributes gives one file on the stage attributes that outrank those of all other .gitattributes.
func (st *stage) setAttributes(file, attributes string) error {
	rules := filepath.Join(st.top(), path.Dir(file), attributesName)
	if info, err := os.Lstat(rules); err == nil && !info.Mode().IsRegular() {
		if err := os.RemoveAll(rules); err != nil {
			return err
		}
	}
	out, err := os.OpenFile(rules, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	// The name is escaped twice: as a pattern, and as a quoted string.
	pattern := strings.NewReplacer(`\`, `\\\\`, `*`, `\\*`, `?`, `\\?`, `[`, `\\[`, `"`, `\"`, "\n", `\n`)
	_, err = out.WriteString("\n\"/" + pattern.Replace(path.Base(file)) + "\" " + attributes + "\n")
	return errors.Join(err, out.Close())
}

// foldersAbove returns all that lead to one of the paths, with "." for the top.
func foldersAbove(paths []string) map[string]bool {
	folders := map[string]bool{".": true}
	for _, file := range paths {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	return folders
}

// differences lists how two trees differ, which may be the stage's own.
func (st *stage) differences(ctx context.Context, from, to string) ([]change, error) {
	recorder := st.recorder()
	recorder.Env = []string{"GIT_OBJECT_DIRECTORY=" + filepath.Join(st.home, "objects")}
	return changesIn(ctx, recorder, from, to)
}
