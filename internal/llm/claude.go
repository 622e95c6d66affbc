package llm

import (
	"strconv"
	"strings"
)

// The versions of Claude at which its API changed, as claudeVersion gives them.
const (
	claudeLongReplies   = 405
	claudeAdaptive      = 406
	claudeHidesThinking = 407
	claudeAlwaysThinks  = 500
	claudeBindsThinking = 501
	claudeNewest        = 9999
)

// claudeVersion gives 405 for claude-opus-4-5-20251101, also under a host's prefix, and 0 for a
// model that is not Claude. A Claude with no version is taken for the newest.
func claudeVersion(id string) int {
	_, rest, ok := strings.Cut(strings.ToLower(id), "claude-")
	if !ok {
		return 0
	}
	var numbers []int
	for part := range strings.FieldsFuncSeq(rest, func(r rune) bool { return strings.ContainsRune("-.@:", r) }) {
		if n, err := strconv.Atoi(part); err == nil && len(part) <= 2 {
			numbers = append(numbers, n)
		} else if numbers != nil {
			break
		}
	}
	if numbers == nil {
		return claudeNewest
	}
	numbers = append(numbers, 0)
	return numbers[0]*100 + numbers[1]
}

// claudeEffort maps a level to the nearest one that a model with adaptive thinking takes. From
// version 5, turning thinking off is either refused or makes tool calls unreliable.
func claudeEffort(version int, level string) string {
	switch {
	case level == "minimal" || level == "off" && version >= claudeAlwaysThinks:
		return "low"
	case level == "xhigh" && version == claudeAdaptive:
		return "max"
	}
	return level
}
