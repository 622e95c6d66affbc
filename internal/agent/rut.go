package agent

import (
	"encoding/json"
	"hash/maphash"
	"regexp"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/facade"
)

const (
	// rutMemory is for how many turns a call and its result are remembered, and so the
	// longest circle that is noticed.
	rutMemory = 12
	// toldOfRut is by how many turns a rut grows before the agent is told of it, and told again.
	toldOfRut = 4
	// maxRut is the length at which the ask ends.
	maxRut = 20
)

// A rut is a run of turns that bring nothing new: each of their calls was made shortly before, and
// gave the same result. An agent that lets time pass between its looks is polling, and is not in one.
type rut struct {
	// length counts the turns before the current one.
	length int
	// madeIn holds the last turn in which each call gave each result, by their hash.
	madeIn map[uint64]int
	// seed is that of those hashes.
	seed maphash.Seed
	// fresh says that the current turn has brought something new, or has waited.
	fresh bool
	// call is the newest.
	call facade.ToolCall
}

// note takes in the result of one call of a turn. last says that the turn has no more calls.
func (r *rut) note(turn int, call facade.ToolCall, result facade.Turn, last bool) {
	if r.madeIn == nil {
		r.madeIn = map[uint64]int{}
		r.seed = maphash.MakeSeed()
	}
	var hash maphash.Hash
	hash.SetSeed(r.seed)
	// What the agent was told of its rut is no part of the result.
	output, _, _ := strings.Cut(result.Text, rutPreface)
	if call.Name == exploreName { // A model words the same answer differently each time.
		output = ""
	}
	for _, text := range []string{call.Name, call.Arguments, output} {
		_, _ = hash.WriteString(text) // A hash takes all.
	}
	for _, image := range result.Images {
		_, _ = hash.Write(image.Data)
	}
	earlier, known := r.madeIn[hash.Sum64()]
	isRepeat := known && turn-earlier <= rutMemory
	r.fresh = r.fresh || !isRepeat || result.Mark == facade.MarkInterrupted || hasWaited(call, result)
	r.madeIn[hash.Sum64()] = turn
	r.call = call
	if !last {
		return
	}
	r.length++
	if r.fresh {
		r.length = 0
		r.fresh = false
	}
}

// isTimeToTell reports whether the agent is to be told now.
func (r *rut) isTimeToTell() bool {
	return r.length > 0 && r.length < maxRut && r.length%toldOfRut == 0
}

// waiting matches a command line that lets time pass on purpose, by a program or by an option.
var waiting = sync.OnceValue(func() *regexp.Regexp {
	const commandStart = `(^|[;&|(\n'"]|\b(do|then)\s)\s*`
	const aWhile = `[ (]+(-\S+ )*(0*\.?0*[1-9]|["$])`
	const programs = `(\S*[-./])?sleep` + aWhile + `|timeout` + aWhile +
		`|(wait|watch|inotifywait)\s|(docker|kubectl|gh run) (wait|watch)\s`
	return regexp.MustCompile(`(?i)` + commandStart + `(` + programs + `)|\s--(wait|watch)\b`)
})

// hasWaited reports whether a call that ran has let time pass, whatever its exit code.
func hasWaited(call facade.ToolCall, result facade.Turn) bool {
	if call.Name != "shell" || result.Failed {
		return result.Mark == facade.MarkWaited
	}
	var args struct{ Command string }
	_ = json.Unmarshal([]byte(unwrapped(call.Arguments)), &args) // It has run, so they are valid.
	return waiting().MatchString(args.Command)
}
