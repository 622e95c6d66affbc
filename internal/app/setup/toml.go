package setup

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// addTOML appends the table parent.name with the lines body, so all else stays byte for byte.
func addTOML(text, parent, name, body string) (string, error) {
	root, err := parseTOML(text)
	if err != nil {
		return "", err
	}
	if value, found := root[parent]; found {
		table, ok := value.(map[string]any)
		if !ok {
			return "", fmt.Errorf("%s must be a table", parent)
		}
		if _, found := table[name]; found {
			return "", errPresent
		}
	}
	added := fmt.Sprintf("[%s.%s]\n%s", parent, name, body)
	switch {
	case strings.HasSuffix(text, "\n"):
		added = "\n" + added
	case text != "":
		added = "\n\n" + added
	}
	text += strings.ReplaceAll(added, "\n", lineEnd(text))
	if _, err := parseTOML(text); err != nil {
		return "", fmt.Errorf(
			"%s is written in braces, to which TOML lets no table be added; give each server a [%[1]s.NAME] table",
			parent)
	}
	return text, nil
}

func parseTOML(text string) (root map[string]any, err error) {
	if err = toml.Unmarshal([]byte(text), &root); err == nil {
		return root, nil
	}
	place := ""
	var fault *toml.DecodeError
	if errors.As(err, &fault) {
		line, column := fault.Position()
		place = fmt.Sprintf("line %d, column %d: ", line, column)
	}
	return nil, fmt.Errorf("it is not valid TOML: %s%s", place, strings.TrimPrefix(err.Error(), "toml: "))
}
