package view

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// What an Estimate rests on.
const (
	// FromHistory is for a range from earlier runs.
	FromHistory = "history"
	// FromPrompts is for a floor: the first request of each ask, with no reply.
	FromPrompts = "prompts"
)

// A Range holds the least and the most that is expected. High is zero in a floor.
type Range struct {
	Low  float64 `json:"low"`
	High float64 `json:"high,omitempty"`
}

// An Estimate is what a real run of a rehearsed script would take.
type Estimate struct {
	// Basis is FromHistory or FromPrompts.
	Basis string `json:"basis"`
	Asks  Range  `json:"asks"`
	// Tokens counts input and output.
	Tokens Range `json:"tokens"`
	// CostUSD is nil if a model has no price.
	CostUSD *Range `json:"costUsd,omitempty"`
	// UncachedUSD is, in a floor, what the same requests cost if the provider caches none of them.
	UncachedUSD float64 `json:"uncachedUsd,omitempty"`
	// Seconds is nil if no earlier ask was timed. It holds for Concurrency asks at once.
	Seconds     *Range `json:"seconds,omitempty"`
	Concurrency int    `json:"concurrency"`
	// Models are those that the real run would ask.
	Models []string `json:"models,omitempty"`
	// Runs holds the ids of the earlier runs that it rests on, newest first. They finished EarlierAsks asks, and had
	// EarlierModels as their own.
	Runs          []string `json:"runs,omitempty"`
	EarlierAsks   int      `json:"earlierAsks,omitempty"`
	EarlierModels []string `json:"earlierModels,omitempty"`
	// Caveats say what it could not know.
	Caveats []string `json:"caveats,omitempty"`
}

// Text is for a terminal. That of nil is empty.
func (e *Estimate) Text() string {
	if e == nil {
		return ""
	}
	var b strings.Builder
	amounts := e.Tokens.text(whole) + " tokens"
	if e.CostUSD != nil {
		amounts = e.CostUSD.text(dollars) + " for " + amounts
	}
	asks := e.Asks.text(whole) + " asks"
	if asks == "1 asks" {
		asks = "1 ask"
	}
	if e.Models != nil {
		asks += " of " + Line(strings.Join(e.Models, ", "), lineWidth)
	}
	if e.Basis == FromPrompts {
		fmt.Fprintf(&b, "estimate: at least %s, in %s\n", amounts, asks)
		b.WriteString("  That is only the first request of each ask, since no earlier run of this workflow here tells more.\n")
		if e.CostUSD != nil && dollars(e.UncachedUSD) != dollars(e.CostUSD.Low) {
			fmt.Fprintf(&b, "  If the provider caches nothing, those cost %s.\n", dollars(e.UncachedUSD))
		}
	} else {
		fmt.Fprintf(&b, "estimate: %s, in %s\n", amounts, asks)
		if e.Seconds != nil {
			fmt.Fprintf(&b, "  It takes %s, with up to %s at once.\n", e.Seconds.text(seconds), count(e.Concurrency, "ask"))
		}
		fmt.Fprintf(&b, "  That rests on %s in %s", count(e.EarlierAsks, "ask"), count(len(e.Runs), "earlier run"))
		if e.EarlierModels != nil {
			b.WriteString(" with " + Line(strings.Join(e.EarlierModels, ", "), lineWidth))
		}
		fmt.Fprintf(&b, "; the latest is %s.\n", ShortID(e.Runs[0]))
	}
	for _, caveat := range e.Caveats {
		fmt.Fprintf(&b, "  - %s\n", Line(caveat, 2*lineWidth))
	}
	return b.String()
}

func (r Range) text(format func(float64) string) string {
	if r.High == 0 || format(r.Low) == format(r.High) {
		return format(r.Low)
	}
	return format(r.Low) + " to " + format(r.High)
}

func whole(n float64) string { return fmt.Sprint(int64(math.Round(n))) }

func seconds(n float64) string { return duration(time.Duration(n * float64(time.Second))) }

// dollars gives cents, and more digits for an amount that those would hide.
func dollars(amount float64) string {
	if amount > 0 && amount < 0.1 {
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}
