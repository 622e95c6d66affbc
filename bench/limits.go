package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"
)

const (
	crowdRuns, crowdAsks = 20, 10
	crowdReplyTime       = 500 * time.Millisecond
)

// limits has many runs ask one server at once, as the processes of one user, and then each with a state
// folder of its own, so that they share nothing.
func (b *bench) limits() error {
	const replies = crowdRuns * crowdAsks
	for _, room := range []int64{4, 16, replies} {
		refused, seconds, err := b.crowd(room, true)
		if err != nil {
			return err
		}
		refusedApart, secondsApart, err := b.crowd(room, false)
		if err != nil {
			return err
		}
		const cell = "%d refusals, %.1f s"
		b.row(fmt.Sprintf("%d runs, %d replies, room for %d", crowdRuns, replies, room), fmt.Sprintf(cell, refused, seconds),
			"sharing nothing", fmt.Sprintf(cell, refusedApart, secondsApart),
			fmt.Sprintf("%.1f%% of the replies", 100*float64(refused)/replies), verdict(10*refused < replies, 10))
	}
	return nil
}

// crowd starts the runs against a server that takes so many requests at once, and refuses the rest.
func (b *bench) crowd(room int64, sharesState bool) (refusals int64, seconds float64, err error) {
	var refused atomic.Int64
	inside := make(chan struct{}, room)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /chat/completions", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case inside <- struct{}{}:
			time.Sleep(crowdReplyTime)
			<-inside
			_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"done"},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
		default:
			refused.Add(1)
			http.Error(w, "too many requests at once", http.StatusTooManyRequests)
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	var runs []measure
	var p *place
	for range crowdRuns {
		if p == nil || !sharesState {
			script := fmt.Sprintf("const said = await Promise.all(Array.from({ length: %d }, (_, i) => agent().ask(`Task ${i}`)));\n"+
				"return said.filter((text) => text === \"done\").length + \" done\";", crowdAsks)
			if p, err = b.place(script, "GLMFLOW_BASE_URL="+server.URL, "GLMFLOW_MODEL=scripted"); err != nil {
				return 0, 0, err
			}
		}
		runs = append(runs, p.glmflow(0, fmt.Sprint(crowdAsks, " done"), "run", "script.ts", "--concurrency", fmt.Sprint(crowdAsks)))
	}
	errs, start := make([]error, len(runs)), time.Now()
	var all sync.WaitGroup
	for i, run := range runs {
		all.Go(func() { _, errs[i] = run() })
	}
	all.Wait()
	return refused.Load(), time.Since(start).Seconds(), errors.Join(errs...)
}
