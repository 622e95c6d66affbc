package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/glmflow/glmflow/internal/atomicfile"
)

// A listing knows the names in a workspace, and which of them git ignores. It reads a folder again only if its
// stamp has changed. It has git walk the workspace again only if the rules may have changed, or a new name may
// be ignored. One goroutine at a time may use it.
type listing struct {
	// w is the workspace.
	w *Workspace
	// skip is a folder that counts as ignored, with a slash. Empty means none.
	skip string
	// root is the workspace's own folder.
	root folder
	// rules watches the files that git's last answer came from. It is nil while there is no answer.
	rules *watch
	// count is how many files classify has found so far that are not ignored.
	count int
}

// A folder is one that a listing has come across.
type folder struct {
	// path is relative to the workspace, with a slash at its end. The root's is empty.
	path string
	// stamp is from before it was last read. Zero means that it has not been.
	stamp stamp
	// settled says that any later change of its names changes the stamp.
	settled bool

	// files holds its files and links that git does not ignore.
	files []listedFile
	// ignoredFiles holds the names of the others.
	ignoredFiles []string
	// folders holds the folders in it.
	folders []*folder
	// empty says that it holds nothing at all.
	empty bool
	// unreadable says that its names could not be read.
	unreadable bool
	// hasGit says that it holds a .git.
	hasGit bool

	// ignored says that a rule of git's matches it. It is not entered.
	ignored bool
	// plain says that the rules of the workspace's own repository alone decide on a new name in it.
	plain bool
}

// A listedFile is a file or a link in a folder.
type listedFile struct {
	// name is its path in the workspace, as Spell gives it.
	name string
	// known is what the surveyor knows of it. It is nil until the surveyor has looked that up.
	known *surveyed
	// missing says that the latest survey did not find it after all.
	missing bool
}

// base returns its name on the disk, without its folder.
func (f *listedFile) base() string { return Unspell(f.name[strings.LastIndexByte(f.name, '/')+1:]) }

// news is what reading folders has shown.
type news struct {
	// files holds the paths of new files in plain folders.
	files []string
	// folders holds the new folders in plain folders. They have not been read.
	folders []*folder
	// needsGit says that something else is new, which only a walk by git can decide on.
	needsGit bool
}

// update brings the listing up to date. If there are too many files, the error matches ErrTooLarge.
func (l *listing) update(ctx context.Context) error {
	rules := l.rules
	l.rules = nil // After a failure, new names are in the listing that git was not asked about.
	var found news
	if err := l.refresh(ctx, &l.root, &found); err != nil {
		return err
	}
	if rules.holds() {
		isDone, err := l.admit(ctx, found)
		if err != nil {
			return err
		}
		if isDone {
			l.rules = rules
			return nil
		}
	}
	rules = newWatch()
	l.count = 0
	if err := l.classify(ctx, &l.root, verdicts{watch: rules}); err != nil {
		return err
	}
	l.rules = rules
	return nil
}

// admit reads new folders, level by level, as long as no rule matches a new name. It reports whether none did.
// Matching a few names takes git much less time than a walk.
func (l *listing) admit(ctx context.Context, found news) (isDone bool, err error) {
	for !found.needsGit {
		names, folders := found.files, found.folders
		for _, f := range folders {
			names = append(names, strings.TrimSuffix(f.path, "/"))
		}
		matched, err := l.w.matchedAmong(ctx, l.w.root, names)
		if err != nil || len(matched) > 0 {
			return false, err
		}
		if len(folders) == 0 {
			return true, nil
		}
		found = news{}
		for _, f := range folders {
			f.plain = true
			if err := l.refresh(ctx, f, &found); err != nil {
				return false, err
			}
		}
	}
	return false, nil
}

func (l *listing) abs(f *folder) string { return filepath.Join(l.w.root, f.path) }

// refresh reads f again if it has changed, and so each folder below it that was read before.
func (l *listing) refresh(ctx context.Context, f *folder, found *news) error {
	if !f.settled || stampOf(l.abs(f)) != f.stamp {
		if err := l.read(ctx, f, found); err != nil {
			return err
		}
	}
	for _, inner := range f.folders {
		switch {
		case inner.ignored:
		case inner.stamp != stamp{}:
			if err := l.refresh(ctx, inner, found); err != nil {
				return err
			}
		case f.plain && inner.path != l.skip:
			found.folders = append(found.folders, inner)
		default:
			found.needsGit = true
		}
	}
	return nil
}

// read takes the names in f from the disk. Those that it had before keep what is known of them.
func (l *listing) read(ctx context.Context, f *folder, found *news) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	began, now := time.Now(), stampOf(l.abs(f))
	entries, err := os.ReadDir(l.abs(f))
	isGone := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if err != nil && !isGone && !errors.Is(err, fs.ErrPermission) {
		return describe("./"+f.path, err)
	}
	old := *f
	// Some file systems with coarse times, such as FAT and mounts of object stores, do not keep those of folders.
	settled := now.isSettledAt(began) && !now.isCoarse()
	*f = folder{
		path: f.path, plain: f.plain, stamp: now, settled: settled,
		empty: err == nil && len(entries) == 0, unreadable: err != nil && !isGone,
		files: make([]listedFile, 0, len(entries)),
	}
	oldFiles, wasIgnored, oldFolders := old.index()
	for _, entry := range entries {
		base := entry.Name()
		file, wasListed := oldFiles[base]
		switch {
		case base == ".git":
			f.hasGit = true
		case entry.IsDir() && oldFolders[f.path+base+"/"] != nil:
			f.folders = append(f.folders, oldFolders[f.path+base+"/"])
		case entry.IsDir():
			f.folders = append(f.folders, &folder{path: f.path + base + "/"})
		case !entry.Type().IsRegular() && entry.Type() != fs.ModeSymlink, atomicfile.IsDraft(base):
		case wasIgnored[base]:
			f.ignoredFiles = append(f.ignoredFiles, base)
		case wasListed:
			f.files = append(f.files, file)
		default:
			f.addFile(base)
			found.addFile(f, base)
		}
	}
	found.needsGit = found.needsGit || f.hasGit != old.hasGit
	return nil
}

// index returns the folder's files and ignored files by their names, and its folders by their paths.
func (f *folder) index() (files map[string]listedFile, ignored map[string]bool, folders map[string]*folder) {
	files, ignored, folders = make(map[string]listedFile, len(f.files)), map[string]bool{}, map[string]*folder{}
	for _, file := range f.files {
		files[file.base()] = file
	}
	for _, base := range f.ignoredFiles {
		ignored[base] = true
	}
	for _, inner := range f.folders {
		folders[inner.path] = inner
	}
	return files, ignored, folders
}

func (f *folder) addFile(base string) {
	f.files = append(f.files, listedFile{name: Spell(f.path + base)})
}

func (n *news) addFile(f *folder, base string) {
	if f.plain && base != ".gitignore" {
		n.files = append(n.files, f.path+base)
	} else {
		n.needsGit = true
	}
}

// verdicts are what git has said of the folders and files of one repository.
type verdicts struct {
	// watch gets the files that they depend on.
	watch *watch
	// listed holds the paths that git lists as ignored.
	listed map[string]bool
	// matched holds the folders among those that a rule matches. The others merely hold nothing but ignored
	// files, and are entered, since a command may add a file there that counts.
	matched map[string]bool
	// inListed says that the folder at hand is one of those others, or is below one.
	inListed bool
	// plain is as in a folder.
	plain bool
}

// ask has git walk the repository that f is in, from f down.
func (l *listing) ask(ctx context.Context, f *folder, v verdicts) (verdicts, error) {
	dir := l.abs(f)
	names, rulesApply, err := l.w.ignoredIn(ctx, dir)
	if err != nil {
		return v, err
	}
	files, err := l.w.ruleFiles(ctx, dir)
	if err != nil {
		return v, err
	}
	v.watch.add(files...)
	v.plain = f == &l.root && rulesApply
	v.listed, v.matched = map[string]bool{}, map[string]bool{}
	var folders []string
	for _, name := range names {
		v.listed[f.path+name] = true
		if bare, isFolder := strings.CutSuffix(name, "/"); isFolder {
			folders = append(folders, bare)
		}
	}
	matched, err := l.w.matchedAmong(ctx, dir, folders)
	for name := range matched {
		v.matched[f.path+name+"/"] = true
	}
	return v, err
}

// classify marks what git ignores in f and below it, and reads the folders that have not been read.
func (l *listing) classify(ctx context.Context, f *folder, v verdicts) (err error) {
	// A name that came or went while git was at work may be missing from its answer.
	if f.stamp == (stamp{}) {
		err = l.read(ctx, f, &news{})
		v.watch.unsure = v.watch.unsure || !f.stamp.isSettledAt(v.watch.began)
	}
	if err == nil && (f == &l.root || f.hasGit) {
		v, err = l.ask(ctx, f, v)
	}
	if err != nil {
		return err
	}
	v.watch.unsure = v.watch.unsure || stampOf(l.abs(f)) != f.stamp
	v.inListed = v.inListed || v.listed[f.path]
	f.plain = v.plain && !v.inListed
	if hasRules := f.sortFiles(v); hasRules {
		v.watch.add(filepath.Join(l.abs(f), ".gitignore"))
	}
	l.count += len(f.files)
	if l.count > maxSurveyFiles {
		return ErrTooLarge
	}
	for _, inner := range f.folders {
		if v.matched[inner.path] || inner.path == l.skip {
			*inner = folder{path: inner.path, ignored: true}
			continue
		}
		inner.ignored = false
		if err := l.classify(ctx, inner, v); err != nil {
			return err
		}
	}
	return nil
}

// sortFiles parts the folder's files into those that git ignores and the rest. It reports whether one is a .gitignore.
func (f *folder) sortFiles(v verdicts) (hasRules bool) {
	for _, base := range f.ignoredFiles {
		f.addFile(base)
	}
	f.ignoredFiles = nil
	kept := f.files[:0]
	for _, file := range f.files {
		hasRules = hasRules || file.base() == ".gitignore"
		if v.inListed || v.listed[Unspell(file.name)] {
			f.ignoredFiles = append(f.ignoredFiles, file.base())
		} else {
			kept = append(kept, file)
		}
	}
	f.files = kept
	return hasRules
}

// visit calls do for f and for each folder below it, including those that are ignored but not what is in them.
func (f *folder) visit(do func(*folder)) {
	do(f)
	for _, inner := range f.folders {
		inner.visit(do)
	}
}
