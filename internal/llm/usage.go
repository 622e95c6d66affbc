package llm

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/glmflow/glmflow/facade"
)

const (
	// maxTokenCount keeps a wild count from overflowing a run's sum, which its budget goes by.
	maxTokenCount = 1 << 32
	// maxReportedCost does the same for the dollars of one request.
	maxReportedCost = 1e6
)

// A report is a server's account of one request, as it came. Vendors differ in its names and its
// nesting, and a field that is not understood must not spoil the reply.
type report json.RawMessage

func (r *report) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*r = append(report(nil), data...)
	}
	return nil
}

// figures are the fields of a report.
type figures map[string]any

func (r report) figures() figures {
	var fields figures
	_ = json.Unmarshal(r, &fields) // A report that is missing has none.
	return fields
}

// at returns the value at a path such as "prompt_tokens_details.cached_tokens", or nil.
func (f figures) at(path string) any {
	var value any = map[string]any(f)
	for name := range strings.SplitSeq(path, ".") {
		fields, _ := value.(map[string]any)
		value = fields[name]
	}
	return value
}

// amount returns the largest number at any of the paths, or zero.
func (f figures) amount(paths ...string) float64 {
	var largest float64
	for _, path := range paths {
		number, _ := f.at(path).(float64)
		if text, isText := f.at(path).(string); isText {
			number, _ = strconv.ParseFloat(text, 64)
		}
		if number > largest {
			largest = number
		}
	}
	return largest
}

func (f figures) count(paths ...string) int64 { return int64(min(f.amount(paths...), maxTokenCount)) }

// addUsage takes in a report in either of OpenAI's protocols. It keeps the largest counts, because
// some servers send running totals, and some end with zeros.
func (d *draft) addUsage(r report) {
	if r == nil {
		return
	}
	f := r.figures()
	input := f.count("prompt_tokens", "input_tokens", "promptTokenCount")
	output := f.count("completion_tokens", "output_tokens", "candidatesTokenCount")
	cached := f.count("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens", "cached_tokens",
		"prompt_cache_hit_tokens", "cache_read_input_tokens", "num_cached_tokens", "cachedContentTokenCount")
	written := f.count("prompt_tokens_details.cache_write_tokens", "input_tokens_details.cache_write_tokens",
		"prompt_tokens_details.cache_creation_tokens", "prompt_tokens_details.cache_creation_input_tokens", "cache_creation_input_tokens")
	thinking := f.count("completion_tokens_details.reasoning_tokens", "output_tokens_details.reasoning_tokens", "reasoning_tokens")
	total := f.count("total_tokens", "totalTokenCount")

	// A gateway that passes Anthropic's counts on may leave them out of the input, as Anthropic does.
	if apart := f.count("cache_read_input_tokens") + f.count("cache_creation_input_tokens"); apart > input {
		input += apart
	}
	// Most servers count thinking in the output. Gemini and xAI count it apart, and in the total.
	output += f.count("thoughtsTokenCount")
	if thinking > output {
		output += thinking
	}
	if input > 0 {
		output = max(output, total-input)
	} else {
		input = max(0, total-output)
	}

	u := &d.usage
	u.InputTokens = max(u.InputTokens, input)
	u.OutputTokens = max(u.OutputTokens, output)
	u.CachedTokens = min(u.InputTokens, max(u.CachedTokens, cached))
	u.CacheWriteTokens = min(u.InputTokens-u.CachedTokens, max(u.CacheWriteTokens, written))
	d.addCharge(f)
}

// addTimings takes in the counts that llama.cpp sends even when it was not asked for usage.
func (d *draft) addTimings(r report) {
	if r == nil {
		return
	}
	f, u := r.figures(), &d.usage
	u.InputTokens = max(u.InputTokens, f.count("prompt_n")+f.count("cache_n"))
	u.OutputTokens = max(u.OutputTokens, f.count("predicted_n"))
	u.CachedTokens = min(u.InputTokens-u.CacheWriteTokens, max(u.CachedTokens, f.count("cache_n")))
}

// addMessagesUsage takes in a report in Anthropic's protocol, whose three counts of input do not
// include each other. It takes the latest of them, because some servers learn only at the end how
// much was cached. Others end with zeros, which count for nothing.
func (d *draft) addMessagesUsage(r report) {
	if r == nil {
		return
	}
	f, u := r.figures(), &d.usage
	u.OutputTokens = max(u.OutputTokens, f.count("output_tokens"))
	read, written := u.CachedTokens, u.CacheWriteTokens
	plain, counted := u.InputTokens-read-written, false
	for name, count := range map[string]*int64{"input_tokens": &plain, "cache_read_input_tokens": &read, "cache_creation_input_tokens": &written} {
		if f[name] != nil {
			*count = f.count(name)
			counted = counted || *count > 0
		}
	}
	if counted {
		u.InputTokens, u.CachedTokens, u.CacheWriteTokens = plain+read+written, read, written
	}
	d.addCharge(f)
}

// addCharge notes what the server says that the request cost, in dollars.
func (d *draft) addCharge(f figures) {
	const ticksInDollar = 1e10
	charge := max(f.amount("cost", "cost.total_cost", "estimated_cost"), f.amount("cost_in_usd_ticks")/ticksInDollar)
	// With the user's own key at OpenRouter, its cost is only a fee, and the vendor bills the rest.
	if f["is_byok"] == true {
		upstream := f.amount("cost_details.upstream_inference_cost")
		if upstream == 0 {
			upstream = f.amount("cost_details.upstream_inference_prompt_cost") + f.amount("cost_details.upstream_inference_completions_cost")
		}
		if upstream == 0 {
			return
		}
		charge += upstream
	}
	// Some gateways fill in a zero for a cost that they do not know. OpenRouter means it.
	isFree := f["cost"] == 0.0 && f["is_byok"] == false
	if charge > 0 || isFree {
		d.charge, d.charged = min(max(d.charge, charge), maxReportedCost), true
	}
}

// spent returns what an attempt used. What the server did not report is estimated from the sizes
// of the request and the reply, so that limits still hold.
func (k *call) spent(x *exchange) facade.Usage {
	u := x.usage
	// Some servers fill in ones for counts that they do not have.
	if u.InputTokens == 1 && u.OutputTokens <= 1 {
		u = facade.Usage{}
	}
	// A refusal costs nothing. A server that has taken the request and then gone silent may be at work.
	worked := x.fault == nil || x.size > 0 || x.taken && x.fault.broken
	if worked && u.InputTokens == 0 {
		u.InputTokens, u.Estimated = int64(max(1, TokensIn(k.out.request.Bytes()))), true
	}
	// The count of output comes last, so in a reply that broke off it is at best an early one.
	unfinished := x.fault != nil && x.finish == ""
	if written := int64(TokensIn(x.size)); written > u.OutputTokens && (u.OutputTokens == 0 || unfinished) {
		u.OutputTokens, u.Estimated = written, true
	}
	if x.charged {
		u.CostUSD, u.CacheSavingUSD = x.charge, k.model.Priced(u).CacheSavingUSD
		return u
	}
	return k.model.Priced(u)
}
