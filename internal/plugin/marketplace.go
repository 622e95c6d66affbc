package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/textfile"
)

// A Marketplace is a list of plugins that the user has added. It is read anew for each install and update.
type Marketplace struct {
	// Name is the one that its list gives.
	Name string `json:"name"`
	Location
}

type marketplaceList struct {
	Marketplaces []Marketplace `json:"marketplaces"`
}

// A catalog is a marketplace.json.
type catalog struct {
	Name, PluginRoot string
	Metadata         struct{ PluginRoot string }
	// Plugins holds each entry by its keys.
	Plugins []map[string]any
}

func (c catalog) names() (names []string) {
	for _, entry := range c.Plugins {
		names = append(names, fmt.Sprint(entry["name"]))
	}
	return names
}

var errNoCatalog = errors.New("it has no .claude-plugin/marketplace.json and no marketplace.json")

func (f folder) catalog() (c catalog, err error) {
	for _, name := range []string{".claude-plugin/marketplace.json", ".zcode-plugin/marketplace.json", "marketplace.json"} {
		if err := f.readJSON(name, &c); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return c, err
		}
		if err := checkName(c.Name); err != nil {
			return c, fmt.Errorf("%s: the marketplace's name: %w", name, err)
		}
		return c, nil
	}
	return c, errNoCatalog
}

// Marketplaces returns those that the user has added, by name.
func (s Store) Marketplaces() ([]Marketplace, error) {
	var list marketplaceList
	err := readList(s.path("marketplaces.json"), &list)
	return list.Marketplaces, err
}

// AddMarketplace adds the one in a folder or at a git address, and returns it with the names of its plugins.
func (s Store) AddMarketplace(ctx context.Context, source string) (Marketplace, []string, error) {
	location, err := s.locate(source)
	if err != nil {
		return Marketplace{}, nil, err
	}
	f := s.newFetcher()
	defer f.close()
	c, err := f.catalogAt(ctx, location)
	if err != nil {
		return Marketplace{}, nil, err
	}
	added := Marketplace{c.Name, location}
	return added, c.names(), s.changeMarketplaces(func(known []Marketplace) ([]Marketplace, error) {
		i := slices.IndexFunc(known, func(m Marketplace) bool { return m.Name == added.Name })
		if i < 0 {
			return append(known, added), nil
		}
		// Otherwise any list could take over the updates of another's plugins, by taking its name.
		if known[i] != added {
			return nil, fmt.Errorf("the marketplace %s is at %s already; to replace it, first run: "+
				"glmflow plugin marketplace remove %[1]s", added.Name, known[i].Location)
		}
		return known, nil
	})
}

// RemoveMarketplace forgets one. Its plugins stay installed.
func (s Store) RemoveMarketplace(name string) error {
	return s.changeMarketplaces(func(known []Marketplace) ([]Marketplace, error) {
		i := slices.IndexFunc(known, func(m Marketplace) bool { return m.Name == name })
		if i < 0 {
			return nil, noMarketplace(name)
		}
		return slices.Delete(known, i, i+1), nil
	})
}

func noMarketplace(name string) error {
	return fmt.Errorf("there is no marketplace %.140q; list them with glmflow plugin marketplace list, "+
		"or add it with: glmflow plugin marketplace add SOURCE", name)
}

func (s Store) changeMarketplaces(change func([]Marketplace) ([]Marketplace, error)) error {
	return s.locked(func() error {
		known, err := s.Marketplaces()
		if err == nil {
			known, err = change(known)
		}
		if err != nil {
			return err
		}
		slices.SortFunc(known, func(a, b Marketplace) int { return strings.Compare(a.Name, b.Name) })
		return writeList(s.path("marketplaces.json"), marketplaceList{known})
	})
}

func (f *fetcher) catalogAt(ctx context.Context, location Location) (catalog, error) {
	root, _, err := f.fetch(ctx, location)
	if err != nil {
		return catalog{}, err
	}
	c, err := root.catalog()
	if err != nil {
		return c, fmt.Errorf("%s cannot be used as a marketplace: %w", location, err)
	}
	return c, nil
}

// lookUp returns where the plugin name@marketplace is, and what its entry says of it.
func (f *fetcher) lookUp(ctx context.Context, listing string) (Record, error) {
	name, marketName, _ := strings.Cut(listing, "@")
	known, err := f.Marketplaces()
	if err != nil {
		return Record{}, err
	}
	i := slices.IndexFunc(known, func(m Marketplace) bool { return m.Name == marketName })
	if i < 0 {
		return Record{}, noMarketplace(marketName)
	}
	market := known[i].Location
	c, err := f.catalogAt(ctx, market)
	if err != nil {
		return Record{}, err
	}
	if i = slices.Index(c.names(), name); i < 0 {
		return Record{}, fmt.Errorf("the marketplace %s has no plugin %q; it has: %s",
			marketName, name, textfile.Clip(strings.Join(c.names(), ", "), 1000))
	}
	record := Record{Listing: listing, Entry: map[string]any{}}
	for _, key := range []string{
		"name", "version", "workflows", "agents", "commands", "skills", "hooks", "mcpServers", "lspServers",
		"userConfig", "dependencies",
	} {
		if value := c.Plugins[i][key]; value != nil {
			record.Entry[key] = value
		}
	}
	if record.Location, err = c.locate(market, cmp.Or(c.Plugins[i]["source"], any(name))); err != nil {
		return Record{}, fmt.Errorf("%s cannot be installed: %w", listing, err)
	}
	return record, nil
}

// locate reads the source of an entry, in the catalog that is at market.
func (c catalog) locate(market Location, source any) (Location, error) {
	if relative, isPath := source.(string); isPath {
		base := cmp.Or(c.PluginRoot, c.Metadata.PluginRoot)
		// Some lists repeat their root in each source.
		if strings.HasPrefix(path.Clean(relative), path.Clean(base)+"/") {
			base = ""
		}
		market.Path = path.Join(base, relative)
		if !filepath.IsLocal(market.Path) || path.IsAbs(relative) {
			return Location{}, fmt.Errorf("its path %.200q leads out of the marketplace", relative)
		}
		return market, nil
	}
	var given struct{ Source, Repo, URL, Path, Ref, Sha string }
	data, _ := json.Marshal(source) // It came from JSON.
	if err := decode("its source", data, &given); err != nil {
		return Location{}, err
	}
	l := Location{Git: given.URL, Ref: cmp.Or(given.Sha, given.Ref), Path: given.Path}
	switch {
	case given.Source == "directory" && !filepath.IsAbs(given.Path):
		return c.locate(market, given.Path)
	case given.Source == "directory":
		l = Location{Folder: given.Path}
	case given.Source == "github" && githubName.MatchString(given.Repo):
		l.Git = githubAddress(given.Repo)
	case given.Source == "git-subdir" && githubName.MatchString(given.URL):
		l.Git = githubAddress(given.URL)
	case !slices.Contains([]string{"url", "git", "git-subdir"}, given.Source) || given.URL == "":
		return Location{}, fmt.Errorf("its source of the kind %.40q names no folder and no git repository; "+
			"get its files by yourself, and install their folder", given.Source)
	}
	if l.isLocal() && !market.isLocal() {
		return Location{}, errors.New("it is a path on this machine, which a marketplace from elsewhere may not name")
	}
	return l, checkAddress(l.Git)
}

// CheckCatalog returns the name of the marketplace in a folder, and what keeps its plugins from being installed. It
// fetches nothing. The name is empty if the folder is no marketplace.
func CheckCatalog(dir string) (name string, faults []error) {
	root, err := openFolder(dir)
	if err != nil {
		return "", nil
	}
	c, err := root.catalog()
	if errors.Is(err, errNoCatalog) {
		return "", nil
	} else if err != nil {
		return filepath.Base(string(root)), []error{err}
	}
	for i, name := range c.names() {
		l, err := c.locate(Location{Folder: string(root)}, cmp.Or(c.Plugins[i]["source"], any(name)))
		if err == nil && l.Folder == string(root) {
			_, err = root.resolve(l.Path)
		}
		if err = errors.Join(checkName(name), err); err != nil {
			faults = append(faults, fmt.Errorf("its plugin %.140s: %w", name, err))
		}
	}
	return c.Name, faults
}

// HasManifest reports whether a folder has that of a plugin.
func HasManifest(dir string) bool { return hasAny(dir, manifestFiles()...) }
