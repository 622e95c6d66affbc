package runtime

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/script/saved"
)

const (
	// maxTexts bounds the arguments that are watched.
	maxTexts = 1000
	// tellingAsks is how many asks must spell the start of a text. A shorter text needs fewestAsks characters.
	tellingAsks, fewestAsks = 5, 3
	// maxAsksPerItem is how many asks a site may make for each character, and still be found out.
	maxAsksPerItem = 6
)

// argumentTexts watches the texts among a script's arguments. JavaScript goes through a text as it does through
// a list, so a script that wants a list of files and gets "a.go,b.go" would pay an agent for each character.
type argumentTexts struct {
	// all holds those of two characters or more.
	all []string
	// begun holds those at whose first character a loop is just now. A loop that asks only later is a parser's.
	begun []string
	// prompts holds the latest ones of each site.
	prompts map[*facade.Site][]string
}

// add watches the texts in the arguments of the script, or of a workflow that it runs, but for those that its header
// declares as strings.
func (t *argumentTexts) add(s *Script, in scope) {
	var value any
	if s.program.BuiltIns == 0 || json.Unmarshal(in.args, &value) != nil {
		return
	}
	if named, isObject := value.(map[string]any); isObject {
		header, _, _ := saved.Parse(in.program.Source) // It has passed the check.
		maps.DeleteFunc(named, func(name string, _ any) bool { return header.Args[name].Type == "string" })
	}
	if t.collect(value); t.all != nil && t.prompts == nil {
		t.prompts = map[*facade.Site][]string{}
		t.watchLoops(s)
	}
}

// collect leaves out the texts in lists, which are the items that a script wants.
func (t *argumentTexts) collect(value any) {
	switch value := value.(type) {
	case string:
		if utf8.RuneCountInString(value) > 1 && len(t.all) < maxTexts && !slices.Contains(t.all, value) {
			t.all = append(t.all, value)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			t.collect(value[key])
		}
	}
}

// watchLoops keeps begun up to date.
func (t *argumentTexts) watchLoops(s *Script) {
	const source = `(function (isWatched, begin, end) {
  const own = String.prototype[Symbol.iterator];
  function* watched(text) {
    const characters = own.call(text);
    begin(text);
    try {
      yield characters.next().value;
    } finally {
      end(text);
    }
    yield* characters;
  }
  String.prototype[Symbol.iterator] = function () {
    return isWatched(this) ? watched(this) : own.call(this);
  };
})`
	isWatched := func(text string) bool { return slices.Contains(t.all, text) }
	begin := func(text string) { t.begun = append(t.begun, text) }
	end := func(text string) {
		i := slices.Index(t.begun, text)
		t.begun = slices.Delete(t.begun, i, i+1)
	}
	s.runInstaller(source, s.vm.ToValue(isWatched), s.vm.ToValue(begin), s.vm.ToValue(end))
}

// checkAsk ends the script if an ask is one of those for each character of a text.
func (t *argumentTexts) checkAsk(s *Script, site *facade.Site, prompt json.RawMessage) {
	if t.prompts == nil {
		return
	}
	text, _ := plainjson.Unquote(prompt)
	prompts := append(t.prompts[site], strings.ReplaceAll(text, `\"`, `"`)) // A quote may come as JSON.
	t.prompts[site] = prompts[max(0, len(prompts)-tellingAsks*maxAsksPerItem):]
	taken := slices.Concat(t.begun, t.speltBy(prompts))
	if len(taken) == 0 {
		return
	}
	// No catch may go on to the next character, and the asks of this step must not start.
	s.calls = slices.DeleteFunc(s.calls, func(call facade.Call) bool { return call.Site == site.ID })
	failure := facade.Failf(facade.DriverError, "the script starts an agent for each character of the argument %.80q, "+
		`which it takes for a list; give a JSON list, as in --args '["a", "b"]' or --args '{"files": ["a", "b"]}'`, taken[0])
	failure.Line, failure.Column = site.Line, site.Column
	s.vm.Interrupt(failure)
	panic(s.workflowError(failure, site))
}

// speltBy returns the texts whose start the latest prompts spell, or every second of them, or every third, and so on.
// That is how a text shows once it has been spread into a list, split, or read by an index.
func (t *argumentTexts) speltBy(prompts []string) (texts []string) {
	for stride := 1; stride <= maxAsksPerItem; stride++ {
		var row []string
		for i := len(prompts) - 1; i >= 0 && len(row) < tellingAsks; i -= stride {
			if row = slices.Insert(row, 0, prompts[i]); len(row) < fewestAsks {
				continue
			}
			word := spelling(row)
			// A few capitals may well be the labels of a fan-out.
			if word == "" || strings.HasPrefix("ABCDE", word) {
				continue
			}
			for _, text := range t.all {
				if text == word || len(row) == tellingAsks && strings.HasPrefix(text, word) {
					texts = append(texts, text)
				}
			}
		}
	}
	return texts
}

// spelling returns the one character in which the prompts differ, from each in turn. They may differ in numbers
// too. If they differ in more, any word may be found in them by chance, and it returns "".
func spelling(prompts []string) (word string) {
	rest := slices.Clone(prompts)
	column := make([]rune, len(rest))
	for rest[0] != "" {
		for i := range rest {
			r, size := utf8.DecodeRuneInString(rest[i])
			column[i], rest[i] = r, rest[i][size:]
		}
		isSame := !slices.ContainsFunc(column, func(r rune) bool { return r != column[0] })
		isNumber := !slices.ContainsFunc(column, func(r rune) bool { return r < '0' || r > '9' })
		if isSame || isNumber {
			continue
		}
		if word != "" && word != string(column) {
			return ""
		}
		word = string(column)
	}
	if strings.Join(rest, "") != "" {
		return ""
	}
	return word
}
