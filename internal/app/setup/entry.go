package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/textfile"
)

const (
	serverName = "glmflow"
	// timeoutSeconds leaves a minute beyond the longest wait that a tool allows.
	timeoutSeconds = 660
	byteOrderMark  = "\uFEFF"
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
	file := wantedFile{path: c.file, byHand: alone, revise: func(old existing) ([]byte, string, error) {
		content, err := add.to(old.content)
		if errors.Is(err, errPresent) {
			return nil, err.Error(), nil
		}
		return content, "the MCP entry", err
	}}
	// A second entry would override the user's own. Other faults of that file are the client's to report.
	if c.otherFile != "" {
		other, _ := readExisting(filepath.Join(root, c.otherFile))
		if _, err := add.to(other.content); errors.Is(err, errPresent) {
			file.path = c.otherFile
		}
	}
	return file, nil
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
	if filepath.Ext(c.file) == ".json" {
		entry := `{"type":"stdio","command":` + quote(opts.Command) + `,"args":["mcp"]`
		if c.timeoutKey != "" {
			entry += fmt.Sprintf(",%s:%d", quote(c.timeoutKey), timeoutSeconds*1000)
		}
		keys := append(slices.Clone(c.keys), serverName)
		return func(text string) (string, error) { return addJSON(text, keys, entry+"}") }, nil
	}
	settings, err := config.Load(opts.Environ, root)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, name := range variables(settings) {
		names = append(names, quote(name))
	}
	entry := fmt.Sprintf("command = %s\nargs = [\"mcp\"]\ntool_timeout_sec = %d\nenv_vars = [%s]\n",
		quote(opts.Command), timeoutSeconds, strings.Join(names, ", "))
	return func(text string) (string, error) { return addTOML(text, c.keys[0], serverName, entry) }, nil
}

// variables names what a server must inherit to use the same keys, settings and journal as the
// terminal. Codex passes on little else.
func variables(settings config.Settings) []string {
	names := append(settings.ProviderVariables(), "GLMFLOW_HOME", "GLMFLOW_MODEL", "XDG_CONFIG_HOME", "XDG_STATE_HOME")
	slices.Sort(names)
	return names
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
