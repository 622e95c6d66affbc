package llm

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/config"
)

// The versions of GLM at which its API changed, as glmVersion gives them.
const (
	glmThinking     = 405
	glmToolStream   = 406
	glmEffortLevels = 502
	glmAlwaysThinks = 503
	glmSees         = 504
)

// isGLM goes by Z.ai's own ids. A host that renames a model, as in z-ai/glm-5.3, has an API of
// its own too.
func isGLM(id string) bool { return strings.HasPrefix(strings.ToLower(id), "glm-") }

// glmVersion gives 503 for glm-5.3-flash, and 0 for an id with no version.
func glmVersion(id string) int { return leadingVersion(id[len("glm-"):]) }

// leadingVersion gives 503 for a text that starts with 5.3, and 0 for one that starts with no number.
func leadingVersion(text string) int {
	digits := text[:len(text)-len(strings.TrimLeft(text, "0123456789."))]
	first, second, _ := strings.Cut(digits, ".")
	major, _ := strconv.Atoi(first)
	minor, _ := strconv.Atoi(second)
	return major*100 + minor
}

// isGLMVision takes an id in small letters, and knows the models with a v after the version.
func isGLMVision(id string) bool {
	rest := id[len("glm-"):]
	return glmVersion(id) > 0 && strings.HasPrefix(strings.TrimLeft(rest, "0123456789."), "v")
}

// glmEffort maps a level to the nearest one that the model takes. The default, which is high,
// comes back empty. The version decides for a model that the catalogue lacks.
func glmEffort(m Model, level string) string {
	if facts, known := m.facts(); known && level != "" {
		if level = nearestEffort(level, facts.Efforts); level == "high" {
			return ""
		}
		return level
	}
	version := glmVersion(m.id)
	switch {
	case version >= glmAlwaysThinks && (level == "off" || level == "minimal" || level == "low"):
		return "low"
	case version >= glmThinking && level == "off":
		return "off"
	case version >= glmEffortLevels && (level == "xhigh" || level == "max"):
		return "max"
	}
	return ""
}

// addGLMFields asks Z.ai to keep earlier reasoning, which its cache needs, and to stream tool
// arguments, without which writing a long file looks like a stall.
func addGLMFields(body *chatRequest, m Model) {
	version := glmVersion(m.id)
	body.ToolStream = version >= glmToolStream && len(body.Tools) > 0
	switch {
	case m.effort == "off":
		body.Thinking = &thinkingSwitch{Type: "disabled", Clear: new(false)}
	case version >= glmThinking:
		body.Thinking = &thinkingSwitch{Type: "enabled", Clear: new(false)}
		if version >= glmEffortLevels {
			body.ReasoningEffort = cmp.Or(m.effort, "high")
		}
	}
}

func (m Model) hasZAICodes() bool { return isGLM(m.id) || m.provider.Name == config.ZAI }

// zaiCodeIn finds the code in a message of Z.ai's Anthropic endpoint: [code][text][request id].
func zaiCodeIn(message string) string {
	return strings.Trim(regexp.MustCompile(`^\[\d{4}\]`).FindString(message), "[]")
}

// zaiClass goes by the code alone: messages may be in Chinese, and status 429 stands for rate
// limits, spent quotas and expired plans alike.
func zaiClass(code string) (class, bool) {
	switch code {
	case "1000", "1001", "1002", "1003", "1004", "1005", "1110", "1111", "1112", "1121", "1220", "1315":
		return classAuth, true
	case "1113", "1304", "1308", "1309", "1310", "1313", "1314", "1316", "1317", "1318", "1319", "1320", "1321":
		return classQuota, true
	case "1211", "1212", "1221", "1222", "1311":
		return classNoModel, true
	case "1210", "1213", "1214", "1215":
		return classInvalid, true
	case "1261":
		return classOverflow, true
	case "1300", "1301":
		return classFiltered, true
	case "1302", "1303", "1305", "1312":
		return classThrottled, true
	case "1120", "1200", "1230", "1234":
		return classPassing, true
	}
	return 0, false
}

// zaiResetTime reads the time in a quota message, which is China's. It is zero if there is none,
// or if it is too far from now to be a reset.
func zaiResetTime(message string, now time.Time) time.Time {
	const day = 24 * time.Hour
	stamp := regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`).FindString(message)
	at, err := time.ParseInLocation(time.DateTime, stamp, time.FixedZone("", 8*60*60))
	if err != nil || at.Before(now.Add(-day)) || at.After(now.Add(maxResetAhead)) {
		return time.Time{}
	}
	return at.UTC()
}
