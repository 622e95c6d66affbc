package llm

import "github.com/glmflow/glmflow/facade"

// imageBytes is the text that would cost about as much as an image.
const imageBytes = 5000

// TokensIn estimates the tokens of a text. Code and prose take about 3.5 bytes a token.
func TokensIn(bytes int) int { return bytes * 2 / 7 }

// BytesIn is the inverse of TokensIn.
func BytesIn(tokens int) int { return tokens * 7 / 2 }

// BytesOf returns the size of a turn as text, with what a server puts around it.
func BytesOf(turn facade.Turn) int {
	const framing = 30
	size := framing + len(turn.Text) + len(turn.Reasoning) + imageBytes*len(turn.Images)
	for _, call := range turn.ToolCalls {
		size += 2*framing + len(call.Name) + len(call.Arguments)
	}
	return size
}

// Bytes returns the size of the whole request as text.
func (r Request) Bytes() int {
	size := len(r.System)
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, turn := range r.Turns {
		size += BytesOf(turn)
	}
	return size
}
