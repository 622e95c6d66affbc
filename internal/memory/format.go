package memory

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/glmflow/glmflow/internal/textfile"
)

// maxDescriptionBytes bounds what the index says of a note.
const maxDescriptionBytes = 150

// frontMatter is the start of a note's file. Claude Code and ZCode have all of it but the run and the files.
type frontMatter struct {
	// Name repeats the file's, which is the one that counts.
	Name string `yaml:"name"`
	// Description is for the index.
	Description string `yaml:"description"`
	// Metadata says where the note is from.
	Metadata metadata `yaml:"metadata"`
}

type metadata struct {
	// Type is "project" in all that agents write.
	Type string `yaml:"type"`
	// Run is the id of the run that wrote the note.
	Run string `yaml:"run,omitempty"`
	// Files holds the digests of the note's sources, by their paths in the checkout.
	Files map[string]string `yaml:"files,omitempty"`
}

// format returns the content of a note's file.
func format(front frontMatter, text string) (string, error) {
	var file strings.Builder
	encoder := yaml.NewEncoder(&file)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(front), encoder.Close()); err != nil {
		return "", err
	}
	return "---\n" + file.String() + "---\n\n" + text + "\n", nil
}

var (
	// dashes matches a line that opens or closes front matter.
	dashes = regexp.MustCompile(`(?m)^---[ \t]*$`)
	// field matches a line of front matter that is not indented.
	field = regexp.MustCompile(`(?m)^[\w-]+:`)
	// prose matches the fields in which people write colons and quotes without a thought of YAML.
	prose = regexp.MustCompile(`(?m)^(name|description):[ \t]*(\S.*)$`)
)

// parse takes a note's file apart. One with no front matter is all text, and so is one whose front matter
// cannot be read, for which there is an error too.
func parse(file string) (front frontMatter, text string, err error) {
	file = strings.TrimSpace(file)
	marks := dashes.FindAllStringIndex(file, 2)
	if marks == nil || marks[0][0] != 0 {
		return front, file, nil
	}
	if len(marks) == 1 {
		if field.MatchString(file) {
			err = errors.New("its front matter has no closing line of ---")
		}
		return front, file, err
	}
	fields := file[marks[0][1]:marks[1][0]]
	if !field.MatchString(fields) { // They are lines across the page.
		return front, file, nil
	}
	if yaml.Unmarshal([]byte(fields), &front) != nil {
		front = frontMatter{}
		if err := yaml.Unmarshal([]byte(mend(fields)), &front); err != nil {
			return frontMatter{}, file, fmt.Errorf("its front matter cannot be read (%s)", oneLine(err.Error()))
		}
	}
	return front, strings.TrimSpace(file[marks[1][1]:]), nil
}

// withoutFrontMatter returns the text of a note whose writer has put front matter on it, as models learn to in other
// tools. The description becomes its first line.
func withoutFrontMatter(text string) string {
	front, body, _ := parse(text) // If it cannot be taken apart, it is all text.
	if front.Name == "" && front.Description == "" {
		return text
	}
	if strings.HasPrefix(body, front.Description) {
		return body
	}
	return front.Description + "\n\n" + body
}

// mend makes YAML of front matter as people type it.
func mend(fields string) string {
	return prose.ReplaceAllStringFunc(strings.ReplaceAll(fields, "\t", "    "), func(line string) string {
		parts := prose.FindStringSubmatch(line)
		return parts[1] + ": " + strconv.Quote(strings.TrimSpace(parts[2]))
	})
}

// describe returns what the index says of a note: its description, or else its first line with words in it.
func describe(description, text string) string {
	for line := range strings.Lines(description + "\n" + text) {
		if line = oneLine(strings.TrimLeft(line, "#-* \t")); line != "" {
			return line
		}
	}
	return ""
}

func oneLine(text string) string {
	return textfile.Clip(strings.Join(strings.Fields(text), " "), maxDescriptionBytes)
}
