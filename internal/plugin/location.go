package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/glmflow/glmflow/internal/workspace"
)

const fetchTimeout = 10 * time.Minute

// A Location is where the files of a plugin or a marketplace are: in a Folder, or in a Git repository.
type Location struct {
	// Folder is an absolute path, or in a project's list one from the project's own folder.
	Folder string `json:"folder,omitempty"`
	// Git is an address, and Ref a branch, a tag or a commit there. An empty Ref means the default branch.
	Git string `json:"git,omitempty"`
	Ref string `json:"ref,omitempty"`
	// Path leads from there to the files.
	Path string `json:"path,omitempty"`
}

func (l Location) String() string {
	text := l.Folder + l.Git
	if l.Ref != "" {
		text += "#" + l.Ref
	}
	if l.Path != "" {
		text += " (" + l.Path + ")"
	}
	return text
}

// isLocal reports whether the location is on this machine.
func (l Location) isLocal() bool { return l.Git == "" || !remoteAddress.MatchString(l.Git) }

var (
	remoteAddress = regexp.MustCompile(`^((https?|ssh|git)://|[\w.-]+@[\w.-]+:)`)
	githubName    = regexp.MustCompile(`^\w[\w.-]*/[\w.-]+$`)
	commitName    = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[0-9a-f]{7,64}$`)
	})
)

func githubAddress(name string) string { return "https://github.com/" + name + ".git" }

// locate reads a folder's path or a git address, which may end in #REF.
func (s Store) locate(source string) (Location, error) {
	address, ref, _ := strings.Cut(source, "#")
	if dir, ok := s.findFolder(source); ok {
		if isBare := hasAny(dir, "HEAD") && hasAny(dir, "objects") && hasAny(dir, "refs"); isBare {
			return Location{Git: dir}, nil
		}
		return Location{Folder: dir}, nil
	}
	if dir, ok := s.findFolder(address); ok && ref != "" {
		return Location{Git: dir, Ref: ref}, nil
	}
	if remoteAddress.MatchString(address) || strings.HasPrefix(address, "file://") {
		return Location{Git: address, Ref: ref}, checkAddress(address)
	}
	if name, isShort := strings.CutPrefix(address, "github:"); isShort && githubName.MatchString(name) {
		return Location{Git: githubAddress(name), Ref: ref}, nil
	}
	if githubName.MatchString(address) {
		return Location{}, fmt.Errorf("%s: there is no such folder; for a repository at GitHub, write github:%[1]s", source)
	}
	return Location{}, fmt.Errorf("%.200q is neither a folder nor a git address", source)
}

// findFolder tries a relative path in the workspace, and then in the current directory.
func (s Store) findFolder(path string) (string, bool) {
	tries := []string{path}
	if !filepath.IsAbs(path) {
		tries = []string{filepath.Join(s.Workspace, path), path}
	}
	for _, try := range tries {
		if found, err := openFolder(try); err == nil && path != "" {
			return string(found), true
		}
	}
	return "", false
}

// FolderAt returns the absolute path of a folder that the user has named, or else the path as it is.
func (s Store) FolderAt(path string) string {
	dir, _ := s.findFolder(path)
	return cmp.Or(dir, path)
}

// checkAddress keeps credentials out of the lists, since a project's is shared.
func checkAddress(address string) error {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return nil
	}
	if _, hasPassword := parsed.User.Password(); hasPassword || strings.HasPrefix(parsed.Scheme, "http") {
		return errors.New("the address holds a user or a token, which would be stored; " +
			"leave it out, and let git's credential helper give it")
	}
	return nil
}

// A fetcher brings locations onto this machine, each once. Call close when their files are no longer needed.
type fetcher struct {
	Store
	// checkouts holds the temporary folders, by address and ref.
	checkouts map[Location]string
}

func (s Store) newFetcher() *fetcher { return &fetcher{s, map[Location]string{}} }

func (f *fetcher) close() {
	for _, dir := range f.checkouts {
		_ = os.RemoveAll(dir) // It is temporary.
	}
}

// fetch returns the folder with a location's files, and the commit that it is at, if any.
func (f *fetcher) fetch(ctx context.Context, l Location) (root folder, commit string, err error) {
	dir := l.Folder
	if l.Git != "" {
		dir, err = f.checkOut(ctx, l.Git, l.Ref)
	} else if !filepath.IsAbs(dir) {
		dir, err = folder(f.projectRoot()).resolve(dir)
	}
	if err == nil {
		root, err = openFolder(dir)
	}
	if err == nil {
		dir, err = root.resolve(cmp.Or(l.Path, "."))
	}
	if err == nil {
		root, err = openFolder(dir)
	}
	if err != nil {
		return "", "", err
	}
	// A folder is at a commit only if git tracks something in it.
	if tracked, err := f.git(ctx, string(root), "ls-tree", "--name-only", "HEAD"); err == nil && tracked != "" {
		commit, _ = f.git(ctx, string(root), "rev-parse", "HEAD")
	}
	return root, commit, nil
}

func (f *fetcher) checkOut(ctx context.Context, address, ref string) (string, error) {
	key := Location{Git: address, Ref: ref}
	if dir := f.checkouts[key]; dir != "" {
		return dir, nil
	}
	if !remoteAddress.MatchString(address) && !strings.HasPrefix(address, "file://") && !filepath.IsAbs(address) ||
		strings.ContainsAny(ref, ": *+") || strings.HasPrefix(ref, "-") {
		return "", fmt.Errorf("%.200q is no git address with a branch, a tag or a commit", key)
	}
	dir, err := os.MkdirTemp("", "glmflow-plugin-")
	if err != nil {
		return "", err
	}
	if err := f.fetchInto(ctx, dir, address, ref); err != nil {
		_ = os.RemoveAll(dir)
		return "", fmt.Errorf("fetch %s: %w\nCheck the address, and that git can reach it without asking", key, err)
	}
	f.checkouts[key] = dir
	return dir, nil
}

func (f *fetcher) fetchInto(ctx context.Context, dir, address, ref string) error {
	if _, err := f.git(ctx, dir, "init", "--quiet", "--template="); err != nil {
		return err
	}
	wanted := "FETCH_HEAD"
	_, err := f.git(ctx, dir, "fetch", "--quiet", "--depth=1", "--no-tags", "--", address, cmp.Or(ref, "HEAD"))
	if err != nil && commitName().MatchString(ref) { // Not every server gives out a commit by its name.
		wanted = ref
		_, err = f.git(ctx, dir, "fetch", "--quiet", "--", address, "+refs/*:refs/fetched/*")
	}
	if err != nil {
		return err
	}
	// With the same line ends everywhere, a commit has one digest.
	_, err = f.git(ctx, dir, "-c", "core.autocrlf=false", "-c", "core.eol=lf", "checkout", "--quiet", "--detach", wanted, "--")
	return err
}

func (f *fetcher) git(ctx context.Context, dir string, args ...string) (string, error) {
	w, err := workspace.Open(dir, f.Settings.ChildEnviron())
	if err != nil {
		return "", err
	}
	output, err := w.Git(ctx, workspace.Command{Args: args, Env: []string{"GIT_TERMINAL_PROMPT=0"}, Timeout: fetchTimeout})
	return strings.TrimSpace(output), err
}
