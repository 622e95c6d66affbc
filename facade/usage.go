package facade

// Usage counts what model requests consumed.
type Usage struct {
	// InputTokens counts all that the model read, with CachedTokens and CacheWriteTokens.
	InputTokens int64 `json:"inputTokens,omitempty"`
	// CachedTokens were read from the provider's cache.
	CachedTokens int64 `json:"cachedTokens,omitempty"`
	// CacheWriteTokens were written to that cache.
	CacheWriteTokens int64 `json:"cacheWriteTokens,omitempty"`
	// OutputTokens counts all that the model wrote, with its thinking.
	OutputTokens int64 `json:"outputTokens,omitempty"`
	// CostUSD covers the tokens that have a price.
	CostUSD float64 `json:"costUsd,omitempty"`
	// CacheSavingUSD is how much more they would have cost with no cache. Writing to one may cost extra,
	// so it can be below zero.
	CacheSavingUSD float64 `json:"cacheSavingUsd,omitempty"`
	// Unpriced says that some tokens have none.
	Unpriced bool `json:"unpriced,omitempty"`
	// Estimated says that a server did not report some of the counts, which were taken from the size of the text.
	Estimated bool `json:"estimated,omitempty"`
}

// Add returns the sum of two usages.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		InputTokens:      u.InputTokens + v.InputTokens,
		CachedTokens:     u.CachedTokens + v.CachedTokens,
		CacheWriteTokens: u.CacheWriteTokens + v.CacheWriteTokens,
		OutputTokens:     u.OutputTokens + v.OutputTokens,
		CostUSD:          u.CostUSD + v.CostUSD,
		CacheSavingUSD:   u.CacheSavingUSD + v.CacheSavingUSD,
		Unpriced:         u.Unpriced || v.Unpriced,
		Estimated:        u.Estimated || v.Estimated,
	}
}
