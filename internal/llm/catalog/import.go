package catalog

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/textfile"
)

const (
	importTimeout = 2 * time.Minute
	// maxArchiveBytes bounds what an archive unpacks to.
	maxArchiveBytes = 256 << 20
	// dataFolder is where the package keeps its files of models.
	dataFolder = "dist/providers/data"
)

// Import reads a catalogue from an address or a path. That may give the package's archive, its
// unpacked folder, one of its files of models, or a data file of glmflow's. An empty source is the
// newest package, which npm fetches with environ as its environment.
func Import(ctx context.Context, source string, environ []string) (*Catalog, error) {
	ctx, cancel := context.WithTimeout(ctx, importTimeout)
	defer cancel()
	c := &Catalog{Source: Package, Credit: credit, Date: time.Now().UTC().Truncate(time.Second), Vendors: map[string]map[string]Model{}}
	var err error
	switch {
	case source == "":
		err = c.readFromNPM(ctx, environ)
	case strings.HasPrefix(source, "http://") || strings.HasPrefix(source, "https://"):
		err = c.download(ctx, source)
	default:
		err = c.readPath(source)
	}
	if err != nil {
		return nil, err
	}
	return c, c.check()
}

// readFromNPM leaves the address to npm, which knows the user's registry and how to sign in to it.
func (c *Catalog) readFromNPM(ctx context.Context, environ []string) error {
	// In an empty folder, no project's .npmrc has a say.
	folder, err := os.MkdirTemp("", "glmflow-models-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	command := exec.CommandContext(ctx, "npm", "pack", "--ignore-scripts", "--loglevel=error", "--prefix", folder, Package+"@latest")
	command.Dir, command.Env, command.WaitDelay = folder, environ, time.Second
	output, err := command.CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("npm is not on the PATH")
	}
	archives, _ := fs.Glob(os.DirFS(folder), "*.tgz") // The pattern is valid.
	if err != nil || len(archives) == 0 {
		return fmt.Errorf("npm could not fetch %s: %s", Package, textfile.Clip(strings.TrimSpace(string(output)), 500))
	}
	return c.readPath(filepath.Join(folder, archives[0]))
}

func (c *Catalog) download(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.New("the address is not valid")
	}
	response, err := http.DefaultClient.Do(request)
	if outer, ok := errors.AsType[*url.Error](err); ok {
		return outer.Err // The outer error quotes the address, which may hold a token.
	} else if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	return c.readStream(response.Body)
}

func (c *Catalog) readPath(name string) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return c.readFolder(os.DirFS(name))
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return c.readStream(file)
}

func (c *Catalog) readFolder(folder fs.FS) error {
	names, _ := fs.Glob(folder, dataFolder+"/*.json") // The pattern is valid.
	if names == nil {
		return fmt.Errorf("the folder has no %s", dataFolder)
	}
	for _, name := range append(names, "package.json") {
		file, err := folder.Open(name)
		if err != nil {
			return err
		}
		err = c.readMember(name, file)
		_ = file.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Catalog) readStream(stream io.Reader) error {
	const gzipMark = "\x1f\x8b"
	buffered := bufio.NewReader(stream)
	if start, _ := buffered.Peek(len(gzipMark)); bytes.Equal(start, []byte(gzipMark)) {
		return c.readArchive(buffered)
	}
	text, err := textfile.ReadFrom(buffered, maxFileBytes)
	if err != nil {
		return err
	}
	var own struct{ Vendors json.RawMessage }
	if json.Unmarshal([]byte(text), &own) != nil || own.Vendors == nil {
		return c.addProviderFile([]byte(text))
	}
	read, err := decode([]byte(text))
	if err == nil {
		*c = *read
	}
	return err
}

func (c *Catalog) readArchive(stream io.Reader) error {
	unpacked, err := gzip.NewReader(stream)
	if err != nil {
		return err
	}
	archive := tar.NewReader(io.LimitReader(unpacked, maxArchiveBytes))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("the archive is damaged, or above %d MiB: %w", maxArchiveBytes>>20, err)
		}
		// An npm archive has everything in one folder.
		_, name, _ := strings.Cut(header.Name, "/")
		if err := c.readMember(name, archive); err != nil {
			return err
		}
	}
}

// readMember takes in one file of the package, if it is of use.
func (c *Catalog) readMember(name string, file io.Reader) error {
	isModels := path.Dir(name) == dataFolder && path.Ext(name) == ".json" && vendorOf(strings.TrimSuffix(path.Base(name), ".json")) != ""
	if !isModels && name != "package.json" && name != dataFolder+"/.manifest.json" {
		return nil
	}
	text, err := textfile.ReadFrom(file, maxFileBytes)
	if err == nil && isModels {
		err = c.addProviderFile([]byte(text))
	} else if err == nil {
		err = c.noteEdition([]byte(text))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// noteEdition reads the version from the package's description, or the date from its manifest.
func (c *Catalog) noteEdition(data []byte) error {
	var edition struct {
		Version     string
		GeneratedAt time.Time
	}
	if err := json.Unmarshal(data, &edition); err != nil {
		return err
	}
	if edition.Version != "" {
		c.Source = Package + " " + edition.Version
	}
	if !edition.GeneratedAt.IsZero() {
		c.Date = edition.GeneratedAt.Truncate(time.Second)
	}
	return nil
}
