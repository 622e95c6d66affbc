package catalog

import (
	"regexp"
	"strings"

	"github.com/glmflow/glmflow/internal/config"
)

// snapshotSuffix matches the date or the revision that a host adds to a model's id.
var snapshotSuffix = regexp.MustCompile(`([-@]\d{8}|-\d{4}-\d\d-\d\d)?(-v\d+(:\d+)?)?$`)

// Find returns the facts of a model at a vendor. If the vendor is unknown or does not list the
// model, it returns those at the model's maker, since gateways mostly pass list prices on.
func (c *Catalog) Find(vendor, id string) (Model, bool) {
	id = strings.ToLower(id)
	if model, ok := c.Vendors[vendor][id]; ok {
		return model, true
	}
	own := MakersID(id)
	for _, name := range []string{own, snapshotSuffix.ReplaceAllString(own, "")} {
		for _, maker := range []string{config.ZAI, config.OpenAI, config.Anthropic, config.Gemini, config.DeepSeek, config.Moonshot} {
			if model, ok := c.Vendors[maker][name]; ok {
				return model, true
			}
		}
	}
	return Model{}, false
}

// MakersID takes a host's prefix off an id, and gives the rest in small letters and in its maker's
// spelling: claude-sonnet-5-5 for anthropic/claude-sonnet-5.5 and for us.anthropic.claude-sonnet-5-5.
func MakersID(id string) string {
	id = strings.ToLower(id[strings.LastIndexByte(id, '/')+1:])
	if _, rest, isClaude := strings.Cut(id, "anthropic.claude-"); isClaude {
		id = "claude-" + rest
	}
	if strings.HasPrefix(id, "claude-") {
		return strings.ReplaceAll(id, ".", "-")
	}
	return id
}
