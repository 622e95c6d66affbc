package plugin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/config"
)

// A Store is the plugins' part of the state folder, as one workspace sees it:
//
//	plugins/installed.json            the user's plugins
//	plugins/marketplaces.json         the user's marketplaces
//	plugins/copies/DIGEST/            the files of one version
//	plugins/trusted/SCOPE/NAME/DIGEST a version that the user trusts
//	plugins/data/SCOPE/NAME/          what a plugin keeps from version to version
//	plugins/projects/SCOPE            the path of a project's list, so that its copies are kept
type Store struct {
	// Settings give the state folder and the environment.
	Settings config.Settings
	// Workspace is an absolute path, with its links resolved.
	Workspace string
}

func (s Store) path(names ...string) string {
	return filepath.Join(append([]string{s.Settings.StateDir, "plugins"}, names...)...)
}

// scopeDir keeps what is about one workspace's plugins apart from all others.
func (s Store) scopeDir(scope string) string {
	if scope == User {
		return User
	}
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(s.Workspace)))
}

// DataDir returns the folder that a plugin's data variable names.
func (s Store) DataDir(scope, name string) string { return s.path("data", s.scopeDir(scope), name) }

var validDigest = regexp.MustCompile(`^[0-9a-f]{64}$`)

// errNoCopy is for a version that this machine does not have.
var errNoCopy = errors.New("its files are not in the state folder")

// Open reads the copy with a digest.
func (s Store) Open(digest, scope string) (*Plugin, error) {
	dir := s.path("copies", digest)
	if !validDigest.MatchString(digest) || !isFolder(dir) {
		return nil, errNoCopy
	}
	p, err := Read(dir)
	if err != nil {
		return nil, err
	}
	p.Digest, p.Scope = digest, scope
	return p, nil
}

// Installed returns the project's plugins, and then the user's. problems tell of those that cannot be used.
func (s Store) Installed() (plugins []*Plugin, problems []string) {
	for _, scope := range s.Scopes() {
		records, err := s.Records(scope)
		if err != nil {
			problems = append(problems, fmt.Sprintf("the %s's plugins are left out: %v", scope, err))
		}
		for _, record := range records {
			if p, err := s.OpenRecord(record, scope); err == nil {
				plugins = append(plugins, p)
			} else {
				problems = append(problems, fmt.Sprintf("the plugin %s is left out: %v", record.Name, err))
			}
		}
	}
	return plugins, problems
}

// OpenRecord reads an installed plugin. An error says what to do.
func (s Store) OpenRecord(record Record, scope string) (*Plugin, error) {
	p, err := s.Open(record.Digest, scope)
	switch {
	case errors.Is(err, errNoCopy):
		return nil, fmt.Errorf("%w; fetch them with: glmflow plugin install", err)
	case err != nil:
		return nil, fmt.Errorf("%w; to mend its copy, run: glmflow plugin update %s", err, record.Name)
	case p.Name != record.Name:
		return nil, fmt.Errorf("its digest is that of the plugin %s; run: glmflow plugin update %s", p.Name, record.Name)
	}
	return p, nil
}

// Scopes returns those whose plugins are in use, the nearest first.
func (s Store) Scopes() []string {
	if s.Settings.NoProject {
		return []string{User}
	}
	return []string{Project, User}
}

// Keep returns a plugin as it is read from a copy, which it makes if the plugin is still in the user's folder.
//
// That copy lacks the workflows, which a run stores by itself. So an edit to a script does not move the
// plugin's root, which would change the text of its roles and outdate their work.
func (s Store) Keep(ctx context.Context, p *Plugin) (*Plugin, error) {
	if p.Digest != "" {
		return p, nil
	}
	files, err := s.listFiles(ctx, folder(p.Root))
	if err != nil {
		return nil, err
	}
	files.leaveOut(func(path string) bool {
		isScript := slices.Contains([]string{".js", ".mjs", ".ts"}, filepath.Ext(path))
		isInOwnFolder := slices.Contains(p.Workflows, filepath.Dir(path)) && filepath.Dir(path) != p.Root
		return isScript && isInOwnFolder
	}, p.Workflows)
	digest, err := s.addCopy(files, map[string]any{"name": p.Name})
	if err != nil {
		return nil, err
	}
	kept, err := s.Open(digest, p.Scope)
	if err != nil {
		return nil, fmt.Errorf("%w; a run has only the files that git does not ignore", err)
	}
	kept.Workflows, kept.IsOwn, kept.Origin = p.Workflows, p.IsOwn, p.Root
	kept.Notes = append(kept.Notes, files.notes...)
	return kept, nil
}

func (s Store) trustDir(scope, name string) string { return s.path("trusted", s.scopeDir(scope), name) }

// IsTrusted reports whether the user has trusted this very version.
func (s Store) IsTrusted(p *Plugin) bool {
	_, err := os.Stat(filepath.Join(s.trustDir(p.Scope, p.Name), p.Digest))
	return p.Digest != "" && err == nil
}

// HasLapsed reports whether the user has trusted another version of a plugin, and not this one.
func (s Store) HasLapsed(p *Plugin) bool {
	return p.NeedsTrust() && !s.IsTrusted(p) && isFolder(s.trustDir(p.Scope, p.Name))
}

// Trust lets the hooks and servers of a copy run: the user's anywhere, and any other in this workspace.
func (s Store) Trust(p *Plugin) error {
	dir := s.trustDir(p.Scope, p.Name)
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, p.Digest), nil, 0o600)); err != nil {
		return fmt.Errorf("record the trust: %w", err)
	}
	return nil
}

// Revoke takes back the trust in all versions of a plugin, also in those that stopped runs began with.
func (s Store) Revoke(scope, name string) error { return os.RemoveAll(s.trustDir(scope, name)) }

// RevokeInWorkspace takes back the trust in all plugins but the user's.
func (s Store) RevokeInWorkspace() error { return os.RemoveAll(s.path("trusted", s.scopeDir(Project))) }

// TrustCommand returns the command that trusts the plugin alone.
func (p *Plugin) TrustCommand() string {
	if p.Origin == "" {
		return "glmflow trust --plugin " + p.Name
	}
	return "glmflow trust --plugin '" + strings.ReplaceAll(p.Origin, "'", `'\''`) + "'"
}

// Unused returns the folders of the copies that no list of plugins names, and that are not among those in use.
func (s Store) Unused(inUse map[string]bool) (dirs []string, err error) {
	copies, err := os.ReadDir(s.path("copies"))
	if err != nil {
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return nil, err
	}
	lists := []string{s.listFile(User)}
	projects, _ := os.ReadDir(s.path("projects")) // Most users have none.
	for _, project := range projects {
		if path, err := os.ReadFile(s.path("projects", project.Name())); err == nil {
			lists = append(lists, string(path))
		}
	}
	listed := map[string]bool{}
	for _, list := range lists {
		records, err := readRecords(list)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			listed[record.Digest] = true
		}
	}
	for _, entry := range copies {
		if !listed[entry.Name()] && !inUse[entry.Name()] && !isFresh(entry) {
			dirs = append(dirs, s.path("copies", entry.Name()))
		}
	}
	return dirs, nil
}
