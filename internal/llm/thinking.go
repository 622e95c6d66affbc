package llm

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/plainjson"
)

// The types of block in Anthropic's protocol that a model's turn is made of.
const (
	blockText     = "text"
	blockThinking = "thinking"
	blockRedacted = "redacted_thinking"
	blockToolUse  = "tool_use"
)

const minThinkingBudget = 1024

type thinkingMode struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
}

// thinkingFor returns the thinking and the effort to ask for in Anthropic's protocol. Either may
// be left to the server.
func thinkingFor(m Model) (*thinkingMode, string) {
	version, level := claudeVersion(m.id), m.effort
	// A budget of tokens can stand for any level, so only a server's refusal changes that.
	if version >= claudeAdaptive || m.habits.knowsEfforts {
		level = m.level()
	}
	if version >= claudeAdaptive {
		level = claudeEffort(version, level)
	}
	budgets := map[string]int{"minimal": minThinkingBudget, "low": 4000, "medium": 8000, "": 16_000, "high": 16_000, "xhigh": 32_000, "max": 32_000}
	budget := min(budgets[level], m.outputLimit()/2)
	switch {
	case level == "off":
		return &thinkingMode{Type: "disabled"}, ""
	// Hidden thinking is silent, and a long silence looks like a stall.
	case version >= claudeHidesThinking:
		return &thinkingMode{Type: "adaptive", Display: "summarized"}, level
	case version >= claudeAdaptive:
		return &thinkingMode{Type: "adaptive"}, level
	case isGLM(m.id) && glmVersion(m.id) >= glmEffortLevels:
		return &thinkingMode{Type: "enabled", Budget: budget}, cmp.Or(level, "high")
	case isGLM(m.id) && glmVersion(m.id) >= glmThinking, level != "" && budget >= minThinkingBudget:
		return &thinkingMode{Type: "enabled", Budget: budget}, ""
	}
	return nil, ""
}

// A keptBlock is one block of a model's turn. Its words are the next Bytes of the turn's text or
// reasoning, or its next tool call, so they are stored and redacted only once.
type keptBlock struct {
	Type  string `json:"type"`
	Bytes int    `json:"bytes,omitempty"`
	// Signature is the data of a redacted block.
	Signature string `json:"signature,omitempty"`
}

func (b keptBlock) isThinking() bool { return b.Type == blockThinking || b.Type == blockRedacted }

// seal digests a turn. A signature does not hold for one that has changed, as by the redaction of a key.
func seal(turn facade.Turn, blocks []keptBlock) string {
	sum := sha256.New()
	_, _ = fmt.Fprintf(sum, "%q %q %v", turn.Text, turn.Reasoning, blocks) // A hash takes all.
	for _, call := range turn.ToolCalls {
		_, _ = fmt.Fprintf(sum, " %q %q", call.Name, call.Arguments)
	}
	return digest(sum)
}

// sealOfItems is seal for a turn of the Responses API.
func sealOfItems(turn facade.Turn, items []keptItem) string {
	layout := make([]keptBlock, len(items))
	for i, item := range items {
		layout[i] = keptBlock{Type: item.Type, Bytes: item.Bytes}
	}
	return seal(turn, layout)
}

func digest(sum hash.Hash) string { return hex.EncodeToString(sum.Sum(nil)[:12]) }

// A prefix digests a request as far as it is written. The newest models sign their thinking
// together with all that came before it, and refuse it after anything else. Leaving out just the
// blocks whose prefix differs needs no help from the server, and what the model thinks from then
// on is valid again. A nil prefix is that of a model which does not bind its thinking.
type prefix struct {
	sum hash.Hash
	// added counts the messages in sum.
	added int
}

func newPrefix(m Model, body *messagesRequest) *prefix {
	if version := claudeVersion(m.id); version < claudeBindsThinking && (version > 0 || !m.provider.isAnthropic()) {
		return nil
	}
	p := &prefix{sum: sha256.New()}
	p.add([]any{body.Tools, body.System})
	return p
}

func (p *prefix) add(value any) {
	data, _ := plainjson.Marshal(value) // The whole request fails in the same way.
	p.sum.Write(data)
}

// after returns the digest up to the end of messages, which must have only grown since the last call.
func (p *prefix) after(messages []message) string {
	if p == nil {
		return ""
	}
	for ; p.added < len(messages); p.added++ {
		p.add(messages[p.added])
	}
	return digest(p.sum)
}

// layout returns the blocks of a model's turn, with its thinking if that is valid after the prefix.
func (t pastTurn) layout(m Model, prefix string) []keptBlock {
	kept := t.memo
	if !t.noThinking && kept.isFrom(m) && kept.Blocks != nil && kept.Prefix == prefix && kept.Seal == seal(t.Turn, kept.Blocks) {
		return kept.Blocks
	}
	var blocks []keptBlock
	// GLM wants all earlier reasoning back, and takes it unsigned.
	if !t.noThinking && isGLM(m.id) && t.Reasoning != "" {
		blocks = append(blocks, keptBlock{Type: blockThinking, Bytes: len(t.Reasoning)})
	}
	blocks = append(blocks, keptBlock{Type: blockText, Bytes: len(t.Text)})
	for range t.ToolCalls {
		blocks = append(blocks, keptBlock{Type: blockToolUse})
	}
	return blocks
}
