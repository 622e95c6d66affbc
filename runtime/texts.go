package runtime

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/plainjson"
)

const (
	// maxTexts bounds the arguments that are watched.
	maxTexts = 1000
	// tellingAsks is how many asks in a row must spell the start of a text.
	tellingAsks = 5
)

// argumentTexts watches the texts among a script's arguments. JavaScript goes through a text as it does through
// a list, so a script that wants a list of files and gets "a.go,b.go" would pay an agent for each character.
type argumentTexts struct {
	// all holds those of two characters or more.
	all []string
	// walked holds those that a loop is going through just now.
	walked []string
	// prompts holds the first ones of each site.
	prompts map[*facade.Site][]string
}

// add watches the texts in the arguments of the script, or of a workflow that it runs.
func (t *argumentTexts) add(s *Script, args json.RawMessage) {
	var value any
	if s.program.BuiltIns == 0 || json.Unmarshal(args, &value) != nil {
		return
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

// watchLoops keeps walked up to date.
func (t *argumentTexts) watchLoops(s *Script) {
	const source = `(function (begin, end) {
  const own = String.prototype[Symbol.iterator];
  function* watched(text) {
    try {
      yield* own.call(text);
    } finally {
      end(text);
    }
  }
  String.prototype[Symbol.iterator] = function () {
    return begin(this) ? watched(this) : own.call(this);
  };
})`
	begin := func(text string) bool {
		isWatched := slices.Contains(t.all, text)
		if isWatched {
			t.walked = append(t.walked, text)
		}
		return isWatched
	}
	end := func(text string) {
		i := slices.Index(t.walked, text)
		t.walked = slices.Delete(t.walked, i, i+1)
	}
	install, err := s.vm.RunScript(codeName, source)
	must(err)
	s.invoke(s.callable(install), s.vm.ToValue(begin), s.vm.ToValue(end))
}

// checkAsk ends the script if an ask is one of those for each character of a text.
func (t *argumentTexts) checkAsk(s *Script, site *facade.Site, prompt json.RawMessage) {
	if t.prompts == nil {
		return
	}
	taken := t.walked
	if len(t.prompts[site]) < tellingAsks {
		text, _ := plainjson.Unquote(prompt)
		t.prompts[site] = append(t.prompts[site], text)
		if i := slices.IndexFunc(t.all, func(text string) bool { return spell(t.prompts[site], text) }); i >= 0 {
			taken = t.all[i:]
		}
	}
	if len(taken) == 0 {
		return
	}
	// No catch may go on to the next character, and the asks of this step must not start.
	s.calls = slices.DeleteFunc(s.calls, func(call facade.Call) bool { return call.Site == site.ID })
	failure := facade.Failf(facade.DriverError, "the script starts an agent for each character of the argument %.80q, "+
		`which it takes for a list; give a JSON list, as in --args '["a", "b"]' or --args '{"files": ["a", "b"]}'`, taken[0])
	s.vm.Interrupt(failure)
	panic(s.workflowError(failure, site))
}

// spell reports whether the prompts have the first characters of a text at one place, each in its turn. That is how
// a text shows once it has been spread into a list, split, or read by an index.
func spell(prompts []string, text string) bool {
	var start []rune
	for _, r := range text {
		if start = append(start, r); len(start) == tellingAsks {
			break
		}
	}
	// A count, or a few letters, may well be the labels of a fan-out.
	isLabels := strings.Contains("0123456789 abcde ABCDE", string(start))
	if len(prompts) != len(start) || len(start) < 3 || isLabels || strings.Count(string(start), string(start[0])) == len(start) {
		return false
	}
	letters := make([][]rune, len(prompts))
	for i, prompt := range prompts {
		letters[i] = []rune(prompt)
	}
	for place := range letters[0] {
		spelt := 0
		for spelt < len(start) && place < len(letters[spelt]) && letters[spelt][place] == start[spelt] {
			spelt++
		}
		if spelt == len(start) {
			return true
		}
	}
	return false
}
