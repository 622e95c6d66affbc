package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/glmflow/glmflow/internal/spelling"
	"github.com/glmflow/glmflow/internal/textfile"
)

const maxFileBytes = 256 << 10

// A file gathers the faults of one settings file. They never quote a value, which could be a
// key pasted in the wrong place.
type file struct {
	path string
	// lines maps a dotted key to the line that first names it.
	lines  map[string]int
	faults []fault
}

type fault struct {
	line    int
	message string
}

// A table hands out typed values, and remembers which keys were asked for.
type table struct {
	file *file
	// prefix is empty, or the table's dotted name and a dot.
	prefix string
	values map[string]any
	known  []string
}

// readFile returns the root table of a file. A missing file is an empty one.
func readFile(path string) (*table, error) {
	root := &table{file: &file{path: path}}
	text, err := readText(path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return root, nil
	}
	if err != nil {
		return nil, err
	}
	if err := toml.Unmarshal([]byte(text), &root.values); err != nil {
		reason := strings.TrimPrefix(err.Error(), "toml: ")
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			path = fmt.Sprintf("%s:%d", path, line)
		}
		return nil, fmt.Errorf("%s: this is not valid TOML: %s", path, reason)
	}
	root.file.lines = keyLines([]byte(text))
	return root, nil
}

// readText refuses pipes and devices, because opening one can block for ever.
func readText(path string, limit int) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s: it is not a regular file", path)
	}
	return textfile.Read(path, limit)
}

func keyLines(document []byte) map[string]int {
	lines := map[string]int{}
	var parser unstable.Parser
	parser.Reset(document)
	header, items := "", map[string]int{}
	for parser.NextExpression() {
		node := parser.Expression()
		prefix := ""
		if node.Kind == unstable.KeyValue {
			prefix = header
		}
		for parts := node.Key(); parts.Next(); {
			key := prefix + string(parts.Node().Data)
			if lines[key] == 0 {
				lines[key] = parser.Shape(parts.Node().Raw).Start.Line
			}
			prefix = key + "."
		}
		if node.Kind == unstable.ArrayTable {
			items[prefix]++
			prefix += strconv.Itoa(items[prefix]) + "."
			keys := node.Key()
			keys.Next()
			lines[strings.TrimSuffix(prefix, ".")] = parser.Shape(keys.Node().Raw).Start.Line
		}
		if node.Kind != unstable.KeyValue {
			header = prefix
		}
	}
	return lines
}

// line gives a key inside an inline table the line of that table.
func (f *file) line(key string) int {
	for f.lines[key] == 0 && strings.Contains(key, ".") {
		key = key[:strings.LastIndexByte(key, '.')]
	}
	return f.lines[key]
}

func (f *file) err() error {
	slices.SortStableFunc(f.faults, func(a, b fault) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for _, fault := range f.faults {
		errs = append(errs, fmt.Errorf("%s:%d: %s", f.path, fault.line, fault.message))
	}
	return errors.Join(errs...)
}

func (t *table) place(key string) string {
	return fmt.Sprintf("%s:%d", t.file.path, t.file.line(t.prefix+key))
}

func (t *table) refuse(key, reason string) {
	key = t.prefix + key
	t.file.faults = append(t.file.faults, fault{t.file.line(key), key + " " + reason})
}

func (t *table) keys() []string { return slices.Sorted(maps.Keys(t.values)) }

// value reports false for a key that is missing, or that it refused for its type.
func value[T any](t *table, key, want string) (T, bool) {
	t.known = append(t.known, key)
	raw, present := t.values[key]
	typed, ok := raw.(T)
	if present && !ok {
		t.refuse(key, "must be "+want)
	}
	return typed, ok
}

func (t *table) text(key string) string {
	text, _ := value[string](t, key, "a string in quotes")
	return strings.TrimSpace(text)
}

// choice returns the first of the choices when the key is missing.
func (t *table) choice(key string, choices ...string) string {
	want := `"` + strings.Join(choices, `" or "`) + `"`
	text, ok := value[string](t, key, want)
	if ok && !slices.Contains(choices, text) {
		t.refuse(key, "must be "+want)
	}
	return cmp.Or(text, choices[0])
}

func (t *table) count(key string) int {
	const want = "a whole number, 1 or more, without quotes"
	n, ok := value[int64](t, key, want)
	if ok && (n < 1 || n > math.MaxInt32) {
		t.refuse(key, "must be "+want)
	}
	return int(n)
}

func (t *table) amount(key string) float64 {
	const want = "a number above 0, without quotes"
	raw, present := value[any](t, key, want)
	n, _ := raw.(float64)
	if whole, ok := raw.(int64); ok {
		n = float64(whole)
	}
	if present && (!(n > 0) || math.IsInf(n, 0)) {
		t.refuse(key, "must be "+want)
	}
	return n
}

func (t *table) duration(key string) time.Duration {
	const want = `a length of time in quotes, such as "90s" or "10m"`
	text, ok := value[string](t, key, want)
	d, _ := time.ParseDuration(text)
	if ok && d <= 0 {
		t.refuse(key, "must be "+want)
	}
	return d
}

func (t *table) list(key string) []string {
	const want = `a list of strings, such as ["a", "b"]`
	items, _ := value[[]any](t, key, want)
	var list []string
	for _, item := range items {
		text, _ := item.(string)
		if text == "" {
			t.refuse(key, "must be "+want)
			return nil
		}
		list = append(list, text)
	}
	return list
}

func (t *table) table(key string) *table {
	values, _ := value[map[string]any](t, key, "a table, such as ["+t.prefix+key+"]")
	return &table{file: t.file, prefix: t.prefix + key + ".", values: values}
}

func (t *table) flag(key string, usual bool) bool {
	if flag, ok := value[bool](t, key, "true or false, without quotes"); ok {
		return flag
	}
	return usual
}

// texts returns a table of strings.
func (t *table) texts(key string) map[string]string {
	inner, texts := t.table(key), map[string]string{}
	for _, name := range inner.keys() {
		texts[name], _ = value[string](inner, name, "a string in quotes")
	}
	return texts
}

// tables returns an array of tables. Their keys have the lines of their own table.
func (t *table) tables(key string) (tables []*table) {
	want := "written as [[" + t.prefix + key + "]], with two brackets"
	items, _ := value[[]any](t, key, want)
	for i, item := range items {
		values, ok := item.(map[string]any)
		if !ok {
			t.refuse(key, "must be "+want)
		}
		tables = append(tables, &table{file: t.file, prefix: fmt.Sprintf("%s%s.%d.", t.prefix, key, i+1), values: values})
	}
	return tables
}

// refuseOthers refuses the keys that nothing asked for.
func (t *table) refuseOthers() {
	for _, key := range t.keys() {
		if !slices.Contains(t.known, key) {
			t.refuse(key, "is not a setting; "+t.suggest(key))
		}
	}
}

func (t *table) suggest(key string) string {
	if key == "api_key" {
		return "keep the key out of this file, and name it with api_key_env or api_key_file under [providers.NAME]"
	}
	if near := spelling.Near(key, t.known); len(near) > 0 {
		return "did you mean " + near[0] + "?"
	}
	return "the settings here are " + strings.Join(t.known, ", ")
}
