package app

import (
	"cmp"
	"context"
	"sync"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/app/estimate"
	"github.com/glmflow/glmflow/internal/executor/host"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
	"github.com/glmflow/glmflow/workflow"
)

// A quote follows a rehearsal, and then says what a real run would take.
type quote struct {
	app *App
	// launch is the one that the real run would have.
	launch journal.Launch
	// host knows what an agent is sent.
	host *host.Executor
	// plan is completed as the rehearsal goes.
	plan estimate.Plan

	// mu guards openings, which holds the size of each ask's first request, by its node.
	mu       sync.Mutex
	openings map[string]estimate.Opening
}

func (a *App) newQuote(input workflow.Input, launch journal.Launch, host *host.Executor) *quote {
	plan := estimate.Plan{Input: input, Trace: &estimate.Trace{}}
	return &quote{app: a, launch: launch, host: host, plan: plan, openings: map[string]estimate.Opening{}}
}

// observe takes the rehearsal's next event.
func (q *quote) observe(event journal.Event) { q.plan.Trace.Apply(event) }

// measure is the rehearsal's workflow.Options.Around.
func (q *quote) measure(ctx context.Context, task facade.Task, next workflow.Executor) (facade.Outcome, error) {
	if task.Ask != nil {
		asReal := task
		asReal.Access = q.launch.Access
		shared, own, err := q.host.OpeningTokens(ctx, asReal)
		if err != nil {
			return facade.Outcome{}, err
		}
		q.mu.Lock()
		q.openings[task.Call.Node] = estimate.Opening{Shared: int64(shared), Own: int64(own)}
		q.mu.Unlock()
	}
	return next.Execute(ctx, task)
}

// estimate is for when the rehearsal has ended, as run.
func (q *quote) estimate(r *view.Rehearsal, run journal.Run) *view.Estimate {
	models, plan := q.app.env.Models, q.plan
	plan.Model, _ = models.Resolve(q.launch.Model) // The rehearsal has noted a model that is not set up.
	plan.Concurrency = cmp.Or(q.launch.Concurrency, run.Launch.Concurrency)
	plan.IsWhole = run.Status == journal.Completed
	for _, step := range r.Asks {
		model, _ := models.Resolve(step.Model)
		plan.Asks = append(plan.Asks, estimate.Ask{Node: step.Node, Model: model, Opening: q.openings[step.Node]})
	}
	for _, ask := range r.AsksNotReached {
		plan.NotReached = append(plan.NotReached, ask.Site)
	}
	if plan.Asks == nil && plan.NotReached == nil {
		return nil
	}
	earlier, err := q.earlierRuns(plan)
	e := estimate.Of(plan, earlier)
	if e != nil && err != nil {
		e.Caveats = append(e.Caveats, "earlier runs could not be read: "+err.Error())
	}
	return e
}

func (q *quote) earlierRuns(plan estimate.Plan) ([]estimate.Earlier, error) {
	j, err := q.app.journalIfAny()
	if j == nil {
		return nil, err
	}
	return estimate.Read(j, plan)
}
