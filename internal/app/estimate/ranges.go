package estimate

import (
	"math"
	"slices"

	"github.com/glmflow/glmflow/internal/view"
)

func sum(a, b view.Range) view.Range { return view.Range{Low: a.Low + b.Low, High: a.High + b.High} }

func product(a, b view.Range) view.Range {
	return view.Range{Low: a.Low * b.Low, High: a.High * b.High}
}

// extremes needs at least one value.
func extremes(values []float64) view.Range {
	return view.Range{Low: slices.Min(values), High: slices.Max(values)}
}

func mean(values []float64) float64 {
	total := 0.0
	for _, value := range values {
		total += value
	}
	return total / float64(len(values))
}

// likelyMean returns where the mean of so many new asks is likely to lie, given the values of earlier asks, run by
// run. No run may be empty. It is the range of the runs' means, widened for two things: a few asks can differ more
// than many do, and a few runs do not show how much runs differ.
func likelyMean(runs [][]float64, asks float64) view.Range {
	var means, squares []float64
	for _, values := range runs {
		m := mean(values)
		means = append(means, m)
		for _, value := range values {
			squares = append(squares, (value-m)*(value-m))
		}
	}
	r := extremes(means)
	chance := 2 * math.Sqrt(mean(squares)/max(1, asks))
	doubt := 0.25 / float64(len(runs))
	least := slices.Min(slices.Concat(runs...))
	return view.Range{Low: max(least, r.Low-chance) * (1 - doubt), High: (r.High + chance) * (1 + doubt)}
}
