package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/process/sandbox"
)

// A Change is what an install or an update did to one plugin.
type Change struct {
	// Scope is where it is installed.
	Scope string
	// Record is the plugin's as it is now.
	Record Record
	// Before is the record that it replaces, or nil.
	Before *Record
	// Notes tell of the files that were left out.
	Notes []string
	// Err says why nothing was changed.
	Err error
}

// Install installs a plugin from a folder, a git address or name@marketplace.
func (s Store) Install(ctx context.Context, source, scope string) (Change, error) {
	f := s.newFetcher()
	defer f.close()
	var wanted Record
	var err error
	name, market, _ := strings.Cut(source, "@")
	if _, isFolder := s.findFolder(source); !isFolder && checkName(name) == nil && checkName(market) == nil {
		wanted, err = f.lookUp(ctx, source)
	} else if wanted.Location, err = s.locate(source); err != nil && checkName(source) == nil {
		err = fmt.Errorf("%w; for a plugin from a marketplace, write %s@MARKETPLACE", err, source)
	}
	if err != nil {
		return Change{}, err
	}
	change := Change{Scope: scope}
	if change.Record, change.Notes, err = f.copy(ctx, wanted); err != nil {
		return Change{}, err
	}
	return change, s.record(&change)
}

// record lists the plugin of a change, and sets its Before.
func (s Store) record(change *Change) error {
	record := &change.Record
	if change.Scope == Project && filepath.IsAbs(record.Folder) && sandbox.Holds(s.projectRoot(), record.Folder) {
		// The project's own history says which version this is, in every checkout.
		inner, _ := filepath.Rel(s.projectRoot(), record.Folder)
		record.Folder = filepath.ToSlash(inner)
	}
	records, err := s.Records(change.Scope)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(records, func(other Record) bool { return other.Name == record.Name }); i >= 0 {
		change.Before = &records[i]
	}
	return s.setRecord(change.Scope, record.Name, record)
}

// copy fetches the plugin that a record locates, and puts it in the store. It returns the record complete.
func (f *fetcher) copy(ctx context.Context, record Record) (_ Record, notes []string, err error) {
	root, commit, err := f.fetch(ctx, record.Location)
	if err != nil {
		return record, nil, err
	}
	own, _, err := root.manifests()
	if record.Entry == nil {
		place := strings.TrimSuffix(strings.TrimRight(filepath.ToSlash(record.Folder+record.Git), "/"), ".git")
		record.Entry = map[string]any{"name": cmp.Or(own.Name, path.Base(strings.ReplaceAll(place, ":", "/")))}
	}
	if c, notMarket := root.catalog(); err == nil && notMarket == nil && own.Name == "" && record.Listing == "" {
		return record, nil, fmt.Errorf("%s is a marketplace; add it with glmflow plugin marketplace add, "+
			"and then install NAME@%s", record.Location, c.Name)
	}
	var files *tree
	if err == nil {
		files, err = f.listFiles(ctx, root)
	}
	if err == nil {
		record.Digest, err = f.addCopy(files, record.Entry)
	}
	var p *Plugin
	if err == nil {
		p, err = f.Open(record.Digest, "")
	}
	if err == nil && p.IsEmpty() && own.Name == "" && record.Listing == "" {
		err = ErrEmpty
	}
	if err != nil {
		return record, nil, fmt.Errorf("%s cannot be installed: %w", record.Location, err)
	}
	record.Name, record.Version, record.Commit = p.Name, p.Version, commit
	return record, files.notes, nil
}

// ErrEmpty is for a folder with nothing of a plugin in it.
var ErrEmpty = errors.New("it has no manifest, workflows, agents, commands, skills, hooks or servers; " +
	"name the folder that holds .claude-plugin or .zcode-plugin")

// Update installs the named plugins anew from their sources, or with no names all. A failure leaves
// that plugin as it was, and the others go on.
func (s Store) Update(ctx context.Context, names ...string) ([]Change, error) {
	changes, err := s.eachRecord(func(f *fetcher, scope string, record Record) *Change {
		if len(names) > 0 && !slices.Contains(names, record.Name) {
			return nil
		}
		change := Change{Scope: scope, Record: record}
		if change.Err = f.update(ctx, &change); change.Err != nil {
			change.Record = record
		}
		return &change
	})
	for _, name := range names {
		if err == nil && !slices.ContainsFunc(changes, func(c Change) bool { return c.Record.Name == name }) {
			err = notInstalled(name)
		}
	}
	return changes, err
}

func (f *fetcher) update(ctx context.Context, change *Change) (err error) {
	old, wanted := change.Record, change.Record
	if old.Listing != "" {
		if wanted, err = f.lookUp(ctx, old.Listing); err != nil {
			return err
		}
	}
	if _, err := f.Open(old.Digest, change.Scope); err != nil && !errors.Is(err, errNoCopy) {
		if err := os.RemoveAll(f.path("copies", old.Digest)); err != nil { // It is damaged.
			return err
		}
	}
	if change.Record, change.Notes, err = f.copy(ctx, wanted); err != nil {
		return err
	}
	if change.Record.Name != old.Name {
		return fmt.Errorf("its source now has the plugin %s; install that, and remove this one", change.Record.Name)
	}
	return f.record(change)
}

// Restore fetches the listed plugins that this machine lacks, each at its commit.
func (s Store) Restore(ctx context.Context) ([]Change, error) {
	return s.eachRecord(func(f *fetcher, scope string, record Record) *Change {
		change := Change{Scope: scope, Record: record, Err: s.noteProject(scope)}
		if _, err := s.Open(record.Digest, scope); !errors.Is(err, errNoCopy) {
			return nil
		}
		if record.Git != "" {
			record.Ref = cmp.Or(record.Commit, record.Ref)
		}
		got, notes, err := f.copy(ctx, record)
		if err == nil && got.Digest != record.Digest {
			err = fmt.Errorf("the files at %s are not those that were installed; to take them as they are now, "+
				"run: glmflow plugin update %s", record.Location, record.Name)
		}
		change.Notes, change.Err = notes, errors.Join(change.Err, err)
		return &change
	})
}

// eachRecord gathers the changes that work makes to the installed plugins.
func (s Store) eachRecord(work func(f *fetcher, scope string, record Record) *Change) (changes []Change, err error) {
	f := s.newFetcher()
	defer f.close()
	for _, scope := range s.Scopes() {
		records, fault := s.Records(scope)
		err = errors.Join(err, fault)
		for _, record := range records {
			if change := work(f, scope, record); change != nil {
				changes = append(changes, *change)
			}
		}
	}
	return changes, err
}

// Remove takes a plugin off a scope's list, or with an empty scope off the nearest that has it, and takes back
// the trust in it. Its data stays, and so does its copy while a run needs that. It returns the scope.
func (s Store) Remove(name, scope string) (string, error) {
	scopes := s.Scopes()
	if scope != "" {
		scopes = []string{scope}
	}
	for _, scope := range scopes {
		records, err := s.Records(scope)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(records, func(r Record) bool { return r.Name == name || r.Listing == name }); i >= 0 {
			return scope, errors.Join(s.setRecord(scope, records[i].Name, nil), s.Revoke(scope, records[i].Name))
		}
	}
	return "", notInstalled(name)
}

func notInstalled(name string) error {
	return fmt.Errorf("no plugin %.140q is installed; list them with: glmflow plugin list", name)
}
