package estimate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/ordered"
	"github.com/glmflow/glmflow/internal/view"
)

// caveats says what an estimate could not know. A floor has no earlier runs and no groups.
func caveats(e *view.Estimate, plan Plan, earlier []Earlier, groups []group) (found []string) {
	add := func(applies bool, text string) {
		if applies {
			found = append(found, text)
		}
	}
	at := func(sites []string, text string) { add(sites != nil, plan.lines(sites)+": "+text) }
	some := func(applies func(Earlier) bool, text string) {
		n := 0
		for _, run := range earlier {
			if applies(run) {
				n++
			}
		}
		if len(earlier) == 1 {
			add(n > 0, "the earlier run "+text)
		} else {
			add(n > 0, fmt.Sprintf("%d of the earlier runs %s", n, text))
		}
	}

	add(e.CostUSD == nil, "a model's price is unknown, so this gives only tokens; glmflow models lists the prices")
	add(!plan.IsWhole, "the rehearsal ended early, so a real run may make more asks")
	if earlier == nil {
		add(true, "replies and later turns come on top, and an agent that uses tools often costs many times this")
		add(plan.NotReached != nil || slices.ContainsFunc(plan.Trace.sites, func(s *site) bool { return s.followsAnswer }),
			"placeholders stood in for answers, and real ones may lead to more asks or fewer")
		return found
	}

	var unsure, unseen []string
	for _, g := range groups {
		if g.asks.Low != g.asks.High {
			ordered.AddOnce(&unsure, g.site)
		}
		if g.isNew {
			ordered.AddOnce(&unseen, g.site)
		}
	}
	uncounted := slices.DeleteFunc(slices.Clone(plan.NotReached), func(id string) bool { return slices.Contains(unsure, id) })
	at(unsure, "answers may decide how many asks there are, so the range covers the rehearsal and the earlier runs")
	at(unseen, "no earlier run finished such an ask, so it is taken to be like the others")
	at(uncounted, "neither the rehearsal nor an earlier run is known to have asked there, so that is left out")
	some(func(run Earlier) bool { return run.run.Launch.Model != plan.Model.String() },
		"had another model, which may need more tokens and time, or less")
	some(func(run Earlier) bool { return run.isEdited }, "had another version of the script")
	some(func(run Earlier) bool { return run.hasOtherArgs }, "had other arguments")
	some(func(run Earlier) bool { return !run.isWhole }, "did not complete, or had too many events to read them all")
	add(e.Seconds == nil, "the earlier asks were reused or resumed, so their time is unknown")
	return found
}

// lines names the first few sites by their lines. One in a child workflow keeps its id.
func (p Plan) lines(sites []string) string {
	const most = 5
	var places []string
	for _, id := range sites {
		place := id
		if s := p.Input.Program.Site(id); s != nil && !strings.Contains(id, "/") {
			place = fmt.Sprint("line ", s.Line)
		}
		ordered.AddOnce(&places, place)
	}
	if len(places) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(places[:most], ", "), len(places)-most)
	}
	return strings.Join(places, ", ")
}
