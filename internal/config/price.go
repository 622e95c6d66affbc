package config

import (
	"math"
	"strings"
)

// A Price is what a model's tokens cost, in US dollars for a million.
type Price struct {
	Input       float64 `json:"input"`
	CachedInput float64 `json:"cachedInput"`
	CacheWrite  float64 `json:"cacheWrite"`
	Output      float64 `json:"output"`
}

// mostDollars bounds a price.
const mostDollars = 1e6

// IsValid reports whether each rate is one that a model could have.
func (p Price) IsValid() bool {
	return min(p.Input, p.CachedInput, p.CacheWrite, p.Output) >= 0 && max(p.Input, p.CachedInput, p.CacheWrite, p.Output) <= mostDollars
}

// CacheWriteFactor is what Anthropic charges for writing to its cache, as a multiple of input.
const CacheWriteFactor = 1.25

// readPrices returns a provider's prices by the model's id in small letters.
func readPrices(provider *table) map[string]Price {
	models := provider.table("prices")
	prices := map[string]Price{}
	for _, id := range models.keys() {
		if _, ok := value[map[string]any](models, id, "a table, such as { input = 1.40, cached_input = 0.26, output = 4.40 }"); !ok {
			continue
		}
		t := models.table(id)
		if holdsTable(t) {
			models.refuse(id, `holds a table; write an id that has a dot in quotes, as in prices."glm-5.3"`)
			continue
		}
		input, hasInput := dollars(t, "input")
		cached, hasCached := dollars(t, "cached_input")
		written, hasWritten := dollars(t, "cache_write")
		output, hasOutput := dollars(t, "output")
		t.refuseOthers()
		if !hasInput || !hasOutput {
			models.refuse(id, "needs both input and output, in US dollars for a million tokens")
		}
		if !hasCached {
			cached = input
		}
		if !hasWritten {
			written = input * CacheWriteFactor
		}
		if _, twice := prices[strings.ToLower(id)]; twice {
			models.refuse(id, "has a price already, under an id that differs only in case")
		}
		prices[strings.ToLower(id)] = Price{Input: input, CachedInput: cached, CacheWrite: written, Output: output}
	}
	return prices
}

func holdsTable(t *table) bool {
	for _, v := range t.values {
		if _, ok := v.(map[string]any); ok {
			return true
		}
	}
	return false
}

// dollars reports whether the key is there, even if it refuses the value.
func dollars(t *table, key string) (float64, bool) {
	raw, present := value[any](t, key, "")
	amount := math.NaN()
	switch number := raw.(type) {
	case int64:
		amount = float64(number)
	case float64:
		amount = number
	}
	if valid := amount >= 0 && amount <= mostDollars; present && !valid {
		t.refuse(key, "must be US dollars for a million tokens: a number from 0 to 1000000, without quotes")
	}
	return amount, present
}
