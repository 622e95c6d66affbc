package llm

import (
	"cmp"
	"fmt"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
)

// NotConfigured turns an error of Resolve into the stop of a run that needs the model.
func NotConfigured(name string, err error) *facade.Stop {
	return &facade.Stop{
		Reason:   facade.StopProvider,
		Message:  err.Error(),
		Provider: &facade.ProviderFault{Kind: "not_configured", ModelID: name},
	}
}

// giveUp turns the last fault of a request into an error that names the cause and the next step.
func (c *Client) giveUp(m Model, f *fault, attempts int) error {
	switch f.class {
	case classOverflow:
		failure := facade.Failf(facade.ContextLimit, "the conversation no longer fits the context window of %s: %s; give the work to several roles, or ask for less at once", m, f)
		if advice := m.served().advice(); advice != "" {
			failure.Message += ". " + advice
		}
		return failure
	case classFiltered:
		return facade.Failf(facade.DriverError, "the content filter of %s refused the conversation: %s", m, f)
	}
	kind, cause, advice := c.explain(m, f, attempts)
	stop := &facade.Stop{
		Reason:   facade.StopProvider,
		Message:  fmt.Sprintf("%s: %s %s: %s\n%s", m, m.provider.host(), cause, f, advice),
		Provider: f.exported(m, kind),
	}
	if f.isUnexplained() {
		return unexplained{stop}
	}
	return stop
}

// explain serves the faults that stop a run. cause says what the server did.
func (c *Client) explain(m Model, f *fault, attempts int) (kind, cause, advice string) {
	p := m.provider
	kind = "other"
	switch f.class {
	case classOverflow, classFiltered, classBotched:
	case classAuth:
		kind, cause, advice = "auth", "refused the key", c.keyAdvice(p, f)
		if len(p.Credentials()) == 0 {
			cause = "wants a key"
		}
	case classQuota:
		kind, cause, advice = "quota", "has no quota left", c.quotaAdvice(p, f)
	case classNoModel:
		kind, cause = "model_unavailable", "does not serve the model"
		advice = "Check the model's id, and that your account or plan includes it."
		if p.Vendor == config.Ollama {
			advice = "Get it with: ollama pull " + m.id
		}
	case classNoEndpoint:
		kind, cause, advice = "not_configured", "has no chat API at that address", c.addressAdvice(p)
	case classInvalid:
		kind, cause = "invalid_request", "refused the request"
		advice = "Check that the model takes tools and the chosen effort, and the settings under " + c.table(p) + "."
		if f.pointsToResponses() {
			advice = `The model needs a server that has the Responses API, and protocol = "responses" under ` + c.table(p) + "."
		}
	case classTooLarge:
		cause, advice = "sent too much", "Set max_tokens under "+c.table(p)+"."
	case classUnreachable:
		cause = fmt.Sprintf("could not be reached in %d attempts", attempts)
		advice = "Check the network, and that the server is running. " + c.addressAdvice(p)
	case classOffline:
		cause, advice = fmt.Sprintf("could not be reached for %.0f hours", maxOffline.Hours()), "Resume when the network is back."
	case classGarbled:
		cause, advice = fmt.Sprintf("gave no usable reply in %d attempts", attempts), c.addressAdvice(p)
	case classThrottled, classPassing:
		cause = fmt.Sprintf("still failed after %d attempts", attempts)
		advice = fmt.Sprintf("Resume later, or raise retry_timeout (now %s) under %s.", p.RetryTimeout, c.table(p))
		if f.class == classThrottled {
			advice += " A lower concurrency may help."
		}
		if f.retryAfter > p.RetryTimeout {
			cause, advice = "asks for a long wait", "Resume after "+localTime(f.resetAt)+"."
			if f.class == classThrottled {
				kind = "quota"
			}
		}
	}
	return kind, cause, advice
}

func (f *fault) exported(m Model, kind string) *facade.ProviderFault {
	return &facade.ProviderFault{
		Kind: kind, ProviderID: m.provider.Name, ModelID: m.id, ProviderCode: f.code, RawMessage: f.message, ResetAt: f.resetAt,
	}
}

func quotaWait(c *closure) *facade.Wait {
	cause := "has no quota left"
	if c.fault.class != classQuota {
		cause = "asks for a long wait"
	}
	return &facade.Wait{
		Reason:   facade.WaitQuota,
		Message:  fmt.Sprintf("%s: %s %s: %s", c.model, c.model.provider.host(), cause, c.fault),
		Until:    c.until,
		Provider: c.fault.exported(c.model, "quota"),
	}
}

// networkWait leaves the fault out of the message, because its text differs between attempts.
func networkWait(m Model, f *fault) *facade.Wait {
	return &facade.Wait{
		Reason:   facade.WaitNetwork,
		Message:  m.provider.host() + " cannot be reached: the network seems to be down",
		Provider: f.exported(m, "other"),
	}
}

func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") }

func (c *Client) table(p *provider) string {
	return fmt.Sprintf("[providers.%s] in %s", p.Name, c.settingsFile)
}

func (c *Client) addressAdvice(p *provider) string {
	setting := "base_url under " + c.table(p)
	if p.Name == config.Custom {
		setting = "GLMFLOW_BASE_URL"
	}
	setting = cmp.Or(p.AddressSource, setting)
	switch {
	case p.Preset && p.Vendor == config.Ollama:
		return "Start it with ollama serve, or put its address in OLLAMA_HOST."
	case p.speaksMessages():
		return "Check " + setting + ", and the protocol: requests go to that address plus /v1/messages."
	case p.Protocol == config.ProtocolResponses:
		return "Check " + setting + ", and the protocol: requests go to that address plus /responses."
	}
	return "Check " + setting + ": requests go to that address plus /chat/completions, so it often ends in /v1."
}

func (c *Client) keyAdvice(p *provider, f *fault) string {
	switch {
	case p.Key == "" && p.Name == config.Custom:
		return "Give it one: export GLMFLOW_API_KEY=<your key>"
	case p.Key == "":
		return "Set api_key_env or api_key_file under " + c.table(p) + "."
	case f.code == "1315":
		return "The key in " + p.KeySource + " is for another product or plan. " + c.planAdvice(p)
	case p.Name != config.ZAI:
		return "Check the key in " + p.KeySource + "."
	}
	site, region := "bigmodel.cn", config.RegionChina
	if p.Region == config.RegionChina {
		site, region = "z.ai", config.RegionGlobal
	}
	return fmt.Sprintf("Check the key in %s. A key works in its own region only: if this one is from %s, set region = %q under %s.",
		p.KeySource, site, region, c.table(p))
}

func (c *Client) quotaAdvice(p *provider, f *fault) string {
	switch {
	case f.resetAt.After(time.Now()):
		return "Resume after it resets, at " + localTime(f.resetAt) + "."
	case !f.resetAt.IsZero():
		return "It was to reset at " + localTime(f.resetAt) + ", and has not. Resume later."
	case f.code == "1113":
		return "Either the account has no balance, or the key is for another plan. " + c.planAdvice(p)
	case f.code == "1309" || f.code == "1314":
		return "The plan has expired, so renew it or change it. " + c.planAdvice(p)
	case f.code == "1313":
		return "The account is on hold under the fair-use policy. " + config.CodingPlanCaution + "."
	}
	return "Add credit or wait for the quota to return, then resume."
}

func (c *Client) planAdvice(p *provider) string {
	table := "[providers.zai] in " + c.settingsFile
	if p.Name == config.ZAI && p.speaksMessages() {
		return `For a pay-as-you-go key, try it without protocol = "anthropic" and plan = "coding" under ` + table + ". " + config.CodingPlanCaution + "."
	}
	if p.Plan == config.PlanCoding {
		return `For a pay-as-you-go key, remove plan = "coding" from ` + table + "."
	}
	steps := `set plan = "coding" under ` + table
	if p.Name != config.ZAI {
		steps = "use provider zai with ZAI_API_KEY, and " + steps
	}
	return "For a Coding Plan key, " + steps + "; but " + config.CodingPlanCaution + "."
}
