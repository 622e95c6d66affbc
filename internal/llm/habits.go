package llm

import (
	"bytes"
	"cmp"
	"net/http"

	"github.com/glmflow/glmflow/internal/config"
)

// habits are what a server has shown, by refusing requests, of how it wants them for one model.
// The zero value is what glmflow assumes. They last as long as the process: learning one again
// costs a refused request, which is free.
type habits struct {
	// protocol replaces the one that the model would get. noResponses says that the server lacks that API.
	protocol    string
	noResponses bool
	// efforts are the levels that it takes, if knowsEfforts is set.
	efforts      []string
	knowsEfforts bool
	// otherLimitField says that it wants the other of max_tokens and max_completion_tokens.
	otherLimitField bool
	// wantsReasoning says that every assistant message needs reasoning_content, and wantsSignatures
	// that calls need Gemini's signature.
	wantsReasoning, wantsSignatures bool
	// tools holds the form of those that it refused, by toolKey. It is never changed in place.
	tools map[string]toolForm

	// The rest each name something that it refuses.
	noStreamUsage, noCacheMarks, noEagerTools, noGLMFields, noBearer bool
	noReasoningSummary, noEncryptedReasoning, noReasoningBack        bool
	onlyKnownAttachments                                             bool
}

// withHabits returns the model with what has been learned of its server so far.
func (m Model) withHabits() Model {
	m.provider.mu.Lock()
	defer m.provider.mu.Unlock()
	m.habits = m.provider.habits[m.id]
	return m
}

// keepHabits shares the model's habits with later requests. Call it only once a request with them
// has been served, since a refusal may have had another cause than the one that was guessed.
func (m Model) keepHabits() {
	m.provider.mu.Lock()
	defer m.provider.mu.Unlock()
	m.provider.habits[m.id] = m.habits
}

// A remedy is a change to a request that may cure a refusal.
type remedy struct {
	// fits says that the refusal points to it.
	fits bool
	// change tells people what it does, after the word "retry".
	change string
	apply  func(h *habits, omit *extras)
}

// remedies lists all that can be tried after a refusal, the likelier first. Each can be applied
// only a bounded number of times before it changes nothing, so retrying ends.
func (o outgoing) remedies(f *fault) []remedy {
	m := o.request.Model
	protocol, mayChoose := m.protocol(), !m.provider.ProtocolChosen
	says := func(phrases ...string) bool { return f.class == classInvalid && f.mentions(phrases...) }
	misses := says("missing", "must be passed back", "is required", "lacks")
	return []remedy{
		{
			fits:   mayChoose && protocol == config.ProtocolOpenAI && !m.habits.noResponses && f.pointsToResponses(),
			change: "through the Responses API",
			apply:  func(h *habits, _ *extras) { h.protocol = config.ProtocolResponses },
		}, {
			fits:   mayChoose && protocol == config.ProtocolResponses && f.lacksResponses(m.provider),
			change: "through chat completions",
			apply:  func(h *habits, _ *extras) { h.protocol, h.noResponses = config.ProtocolOpenAI, true },
		}, {
			fits:   (f.class == classAuth || f.class == classInvalid) && f.mentions("authorization") && f.mentions("x-api-key"),
			change: "with the key in x-api-key alone",
			apply:  func(h *habits, _ *extras) { h.noBearer = true },
		}, {
			fits:   misses && says("reasoning_content"),
			change: "with reasoning_content in every reply",
			apply:  func(h *habits, _ *extras) { h.wantsReasoning = true },
		}, {
			fits:   misses && says("thought_signature", "thought signature"),
			change: "with a stand-in for the signatures that it lacks",
			apply:  func(h *habits, _ *extras) { h.wantsSignatures = true },
		}, {
			fits:   !misses && says("reasoning_content", "property 'reasoning'", ".reasoning:", "reasoning_text"),
			change: "without the earlier reasoning",
			apply:  func(h *habits, _ *extras) { h.noReasoningBack = true },
		}, {
			fits:   says("max_tokens", "max_completion_tokens") && says("unsupported", "not supported", "unknown", "unrecognized", "not permitted", "extra"),
			change: "with the other name for the output limit",
			apply:  func(h *habits, _ *extras) { h.otherLimitField = true },
		}, {
			fits:   says("stream_options", "include_usage"),
			change: "without stream_options",
			apply:  func(h *habits, _ *extras) { h.noStreamUsage = true },
		}, {
			fits:   says("cache_control") || says("content") && says("string") && protocol == config.ProtocolOpenAI,
			change: "without cache marks",
			apply:  func(h *habits, _ *extras) { h.noCacheMarks = true },
		}, {
			fits:   says("eager_input_streaming"),
			change: "without eager_input_streaming",
			apply:  func(h *habits, _ *extras) { h.noEagerTools = true },
		}, {
			fits:   says("tool_stream", "clear_thinking") || says("thinking") && says("unknown", "unrecognized", "unsupported"),
			change: "without Z.ai's fields",
			apply:  func(h *habits, _ *extras) { h.noGLMFields = true },
		}, {
			fits:   says("reasoning.summary", "reasoning summar"),
			change: "without summaries of the reasoning",
			apply:  func(h *habits, _ *extras) { h.noReasoningSummary = true },
		}, {
			fits:   says("encrypted content is not supported", "'include'"),
			change: "without encrypted reasoning",
			apply:  func(h *habits, _ *extras) { h.noEncryptedReasoning = true },
		}, {
			fits: says("signature", "`thinking`", "redacted_thinking", "thinking block", "thinking_blocks", "encrypted",
				"reasoning_details", "extra_content", "type 'reasoning'", "'reasoning' item", "'rs_"),
			change: "without the earlier thinking",
			apply:  func(_ *habits, omit *extras) { omit.Thinking = true },
		}, {
			// Z.ai's message may be in Chinese, and names only the parameter.
			fits:   says("image", "vision", "multimodal", "multi-modal", "content.type", "图片"),
			change: "without the images",
			apply:  func(_ *habits, omit *extras) { omit.Images = true },
		}, {
			fits:   says("effort", "reasoning value", "think value", "support thinking", "thinking level", "'reasoning'"),
			change: "with " + describeEffort(m, f),
			apply:  func(h *habits, _ *extras) { h.efforts, h.knowsEfforts = m.effortsOffered(f.message), true },
		}, {
			fits:   f.class == classInvalid,
			change: "without the fields that it had added to its own replies",
			apply:  func(h *habits, _ *extras) { h.onlyKnownAttachments = true },
		},
		o.toolRemedy(f),
	}
}

func describeEffort(m Model, f *fault) string {
	if m.effort == "" {
		return "no effort"
	}
	if level := nearestEffort(m.effort, m.effortsOffered(f.message)); level != "" {
		return "the effort " + level
	}
	return "no effort"
}

// pointsToResponses reports whether a server has refused a chat completion because the model needs the Responses API.
func (f *fault) pointsToResponses() bool {
	refused := f.class == classInvalid || f.class == classNoEndpoint || f.class == classNoModel
	return refused && f.mentions("/responses", "responses api", "responses endpoint", "chatcompletion operation does not work")
}

// lacksResponses reports whether a server has refused a request because it has no Responses API.
// Gateways say that in many ways.
func (f *fault) lacksResponses(p *provider) bool {
	if f.class == classNoEndpoint {
		return true
	}
	isRefused := f.status == http.StatusNotFound || f.status == http.StatusForbidden || f.class == classInvalid && f.mentions("responses") ||
		f.status == http.StatusInternalServerError && f.mentions("not implemented", "not support", "unsupported")
	return isRefused && f.class != classQuota && p.host() != "api.openai.com"
}

// adjusted returns the request with the first remedy for the fault that changes it, and says what
// that is. It reports false if there is none.
func (o outgoing) adjusted(f *fault) (next outgoing, change string, ok bool) {
	for _, r := range o.remedies(f) {
		if !r.fits {
			continue
		}
		request, omit := o.request, o.memo.Omitted
		r.apply(&request.Model.habits, &omit)
		next, err := encodeRequest(request, omit)
		before, after := o.request.Model, request.Model
		if err == nil && (!bytes.Equal(next.body, o.body) || after.sendsBearer() != before.sendsBearer()) {
			next.learned = true
			return next, r.change, true
		}
	}
	return o, "", false
}

// protocol returns the one in which the model is asked.
func (m Model) protocol() string {
	if m.habits.protocol == "" && !m.provider.ProtocolChosen && m.needsResponses() {
		return config.ProtocolResponses
	}
	return cmp.Or(m.habits.protocol, m.provider.Protocol)
}
