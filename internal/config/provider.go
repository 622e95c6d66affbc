package config

import (
	"net/url"
	"slices"
	"strings"
	"time"
)

// The built-in providers. Custom is the server at GLMFLOW_BASE_URL.
const (
	Custom    = "custom"
	ZAI       = "zai"
	OpenAI    = "openai"
	Anthropic = "anthropic"
)

// The protocols: OpenAI's chat completions and responses, and Anthropic's messages.
const (
	ProtocolOpenAI    = "openai"
	ProtocolResponses = "responses"
	ProtocolAnthropic = "anthropic"
)

// ACP takes the place of a provider in the names of installed coding agents.
const ACP = "acp"

// The values of Z.ai's plan and region.
const (
	PlanPayAsYouGo = "pay-as-you-go"
	PlanCoding     = "coding"
	RegionGlobal   = "global"
	RegionChina    = "china"
)

// CodingPlanCaution goes with every mention of the setting that turns the Coding Plan on.
const CodingPlanCaution = "Z.ai restricts the Coding Plan to tools on its own list, which glmflow is not on, and may suspend an account that uses others"

const maxKeyBytes = 16 << 10

// A Provider is a server of models, with the key that belongs to it.
type Provider struct {
	Name string
	// Declared says that the user tried to set the provider up. Problem is empty if it can be
	// used, and otherwise says what to add or change.
	Declared bool
	Problem  string
	// Preset says that it is Gemini, Ollama or another of their kind, at its usual address.
	// Implicit says that the settings have no table for it either.
	Preset, Implicit bool
	// Vendor is the built-in provider or the preset whose API it has, if any.
	Vendor string
	// Protocol is one of the three. Unless ProtocolChosen is set, a model may need another.
	Protocol       string
	ProtocolChosen bool
	// BaseURL may hold credentials. AddressSource is the variable that moved it from the usual one, if any.
	BaseURL       string
	AddressSource string
	// AuthHeader names the header that carries the key. Empty leaves that to the protocol.
	AuthHeader string
	// Headers go with every request, and may hold credentials.
	Headers map[string]string
	// Key is empty for a server that needs none. KeySource is its variable or file.
	Key       string
	KeySource string
	// Plan and Region are set for Z.ai only.
	Plan   string
	Region string
	// Models lists the ids that the provider serves. Empty means that the user gave no list.
	Models []string
	// MaxTokens limits one reply. Zero leaves that to the server.
	MaxTokens int
	// Capabilities hold for all of its models, except where PerModel, which goes by the id in
	// small letters, says otherwise.
	Capabilities
	PerModel map[string]Capabilities
	// NoStreamUsage is for servers that refuse a request for token counts.
	NoStreamUsage bool
	// NoWarmCache sends the requests of a fan-out at once, though the text that they share is not cached yet.
	NoWarmCache bool
	// IdleTimeout and RetryTimeout are zero for the client's defaults.
	IdleTimeout  time.Duration
	RetryTimeout time.Duration
	// Prices are the user's own, by the model's id in small letters.
	Prices map[string]Price

	keyEnv string
	// headerVariables holds the variable that gives a header's value, by the header's name.
	headerVariables map[string]string
}

// Capabilities say what a model takes. A zero field leaves that to what glmflow knows of the model.
type Capabilities struct {
	// ContextWindow is in tokens.
	ContextWindow int
	Images        *bool
}

// Caution returns the risk that using the provider as it is set up may bring, if any.
func (p Provider) Caution() string {
	switch {
	case p.Plan == PlanCoding:
		return CodingPlanCaution
	case p.Name == ZAI && p.Protocol == ProtocolAnthropic:
		return "this endpoint serves the Coding Plan too, and may charge a plan that the account has. " + CodingPlanCaution
	}
	return ""
}

// A providerTable is what the user's file says of one provider.
type providerTable struct {
	Provider
	keyFile string
}

func readProvider(providers *table, name string) providerTable {
	t := named(providers, name)
	p := providerTable{Provider: Provider{Declared: name != Custom}}
	// The address of the custom provider comes from the environment, so its key must too.
	if name != Custom {
		p.BaseURL, p.keyEnv, p.keyFile = t.text("base_url"), t.text("api_key_env"), t.text("api_key_file")
	}
	if name == ZAI {
		p.Plan, p.Region = t.choice("plan", PlanPayAsYouGo, PlanCoding), t.choice("region", RegionGlobal, RegionChina)
	}
	switch name {
	case Anthropic:
	case OpenAI:
		p.Protocol = t.choice("protocol", ProtocolOpenAI, ProtocolResponses)
	case ZAI:
		p.Protocol = t.choice("protocol", ProtocolOpenAI, ProtocolAnthropic)
	default:
		p.Protocol = t.choice("protocol", ProtocolOpenAI, ProtocolAnthropic, ProtocolResponses)
	}
	p.ProtocolChosen = t.values["protocol"] != nil
	readHeaders(t, &p)
	p.Models, p.MaxTokens = t.list("models"), t.count("max_tokens")
	p.IdleTimeout, p.RetryTimeout = t.duration("idle_timeout"), t.duration("retry_timeout")
	p.NoStreamUsage = !t.flag("stream_usage", true)
	p.NoWarmCache = !t.flag("warm_cache", true)
	p.Capabilities, p.PerModel = readCapabilities(t), readPerModel(t.table("per_model"))
	p.Prices = readPrices(t)
	t.refuseOthers()

	if name == ACP {
		providers.refuse(name, "needs another name, because acp/NAME stands for an installed coding agent")
	}
	if p.BaseURL == "" && t.values != nil && !isBuiltIn(name) && !IsPreset(name) {
		providers.refuse(name, `needs a base_url, such as "http://localhost:11434/v1"`)
	}
	if p.BaseURL != "" && !IsServerURL(p.BaseURL) {
		t.refuse("base_url", wantServerURL)
	}
	if p.keyEnv != "" && !isVariableName(p.keyEnv) {
		t.refuse("api_key_env", `must be the name of a variable, such as "MY_API_KEY", not the key itself`)
	}
	if p.keyEnv != "" && p.keyFile != "" {
		t.refuse("api_key_file", "cannot be set together with api_key_env")
	}
	return p
}

func readCapabilities(t *table) Capabilities {
	c := Capabilities{ContextWindow: t.count("context_window")}
	if images := t.flag("images", false); t.values["images"] != nil {
		c.Images = &images
	}
	return c
}

func readPerModel(models *table) map[string]Capabilities {
	perModel := map[string]Capabilities{}
	for _, id := range models.keys() {
		t := models.table(id)
		if holdsTable(t) {
			models.refuse(id, `holds a table; write an id that has a dot in quotes, as in per_model."glm-5.3"`)
			continue
		}
		perModel[strings.ToLower(id)] = readCapabilities(t)
		t.refuseOthers()
	}
	return perModel
}

func onlyOf(text, alphabet string) bool { return text != "" && strings.Trim(text, alphabet) == "" }

func isBuiltIn(name string) bool {
	return slices.Contains([]string{Custom, ZAI, OpenAI, Anthropic}, name)
}

const wantServerURL = "must be an address that starts with http:// or https://, such as http://localhost:11434/v1"

// IsServerURL reports whether a provider or an MCP server may have this address.
func IsServerURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}
