package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/textfile"
)

const (
	serverName    = "glmflow"
	byteOrderMark = "\uFEFF"
)

// errPresent says that a file has an entry for glmflow already.
var errPresent = errors.New("it already has a glmflow entry")

// An adder returns a file's text with the entry added, or errPresent.
type adder func(text string) (string, error)

func (c client) entryFile(opts Options, root string) (wantedFile, error) {
	add, err := c.adder(opts, root)
	if err != nil {
		return wantedFile{}, err
	}
	alone, err := add("")
	if err != nil {
		return wantedFile{}, err
	}
	file := wantedFile{path: c.chooseFile(root, add), byHand: alone, revise: func(old existing) ([]byte, string, error) {
		content, err := add.to(old.content)
		if errors.Is(err, errPresent) {
			return nil, err.Error(), nil
		}
		return content, "the MCP entry", err
	}}
	return file, nil
}

// chooseFile returns the one of the client's files that has the entry, or that is to get it.
func (c client) chooseFile(root string, add adder) string {
	var found []string
	for _, path := range append([]string{c.file}, c.otherFiles...) {
		// A second entry would override the user's own. Other faults of a file that is not chosen are the
		// client's to report.
		old, _ := readExisting(filepath.Join(root, path))
		if _, err := add.to(old.content); errors.Is(err, errPresent) {
			return path
		}
		if old.found {
			found = append(found, path)
		}
	}
	if c.joinsOtherFile && len(found) > 0 {
		return found[0]
	}
	return c.file
}

func (add adder) to(content []byte) ([]byte, error) {
	body, marked := bytes.CutPrefix(content, []byte(byteOrderMark))
	if !bytes.Equal(textfile.Decode(body), body) {
		return nil, errors.New("it is not UTF-8; save it as UTF-8")
	}
	text, err := add(string(body))
	if err != nil {
		return nil, err
	}
	if marked {
		text = byteOrderMark + text
	}
	return []byte(text), nil
}

func (c client) adder(opts Options, root string) (adder, error) {
	entry, err := c.entry(server{
		command:  opts.Command,
		settings: func() (config.Settings, error) { return config.Load(opts.Environ, root) },
	})
	if err != nil {
		return nil, err
	}
	if filepath.Ext(c.file) == ".toml" {
		return func(text string) (string, error) { return addTOML(text, c.keys[0], serverName, entry) }, nil
	}
	keys := append(slices.Clone(c.keys), serverName)
	return func(text string) (string, error) { return addJSON(text, keys, entry) }, nil
}

// quote writes a string as both JSON and TOML read it.
func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string always has a JSON form.
	return string(quoted)
}

// lineEnd returns the line end that text uses, or LF.
func lineEnd(text string) string {
	first, _, hasLF := strings.Cut(text, "\n")
	switch {
	case hasLF && strings.HasSuffix(first, "\r"):
		return "\r\n"
	case !hasLF && strings.Contains(text, "\r"):
		return "\r"
	}
	return "\n"
}
