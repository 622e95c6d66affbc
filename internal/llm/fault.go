package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/textfile"
)

const maxMessageBytes = 2000

// A class says what can be done about a fault.
type class int

const (
	// These are retried.
	classPassing class = iota + 1
	classThrottled
	classUnreachable
	// classOffline is a fault of this machine's network, not of the server.
	classOffline
	// classGarbled is a reply that makes no sense. It is retried only a few times, because a
	// wrong address is the likelier cause.
	classGarbled

	// classBotched is a tool call that the model wrote so badly that the server could not parse it.
	// The reply then counts as a turn with nothing in it, and the model is told.
	classBotched

	// These fail the ask.
	classOverflow
	classFiltered

	// These stop the run.
	classAuth
	classQuota
	classNoModel
	classNoEndpoint
	classInvalid
	classTooLarge
)

func (c class) isRetried() bool { return c <= classGarbled }

// A fault is the reason that one attempt gave no reply.
type fault struct {
	// class is zero until settle, for an error that the server described.
	class  class
	status int
	// code and kind are the server's own code and type of error.
	code, kind string
	// detail is what else the server said of it, such as the parameter at fault. It is not shown.
	detail  string
	message string
	// broken says that the connection failed, which is also how a stall shows.
	broken     bool
	retryAfter time.Duration
	resetAt    time.Time
	// serverLag is how far the clock that resetAt goes by is behind this machine's.
	serverLag time.Duration
}

// errorFields cover the shapes of an error: nested under "error" or flat, with a code that is a
// string or a number.
type errorFields struct {
	Error   json.RawMessage `json:"error"`
	Code    looseText       `json:"code"`
	Type    looseText       `json:"type"`
	Msg     looseText       `json:"msg"`
	Message looseText       `json:"message"`
	Detail  looseText       `json:"detail"`
	Details json.RawMessage `json:"details"`
	Param   looseText       `json:"param"`
	// Metadata is where OpenRouter passes on the error of the provider behind it.
	Metadata json.RawMessage `json:"metadata"`
}

// isErrorEvent serves the protocols whose events have a type.
func isErrorEvent(data []byte) bool {
	var e errorFields
	return json.Unmarshal(data, &e) == nil && (e.hasError() || e.Type == "error" || e.Type == "" && e.hasErrorCode())
}

// isErrorList recognizes Gemini's errors, which come in a list of one.
func isErrorList(data []byte) bool {
	var list []errorFields
	return json.Unmarshal(data, &list) == nil && len(list) > 0 && list[0].hasError()
}

func (e errorFields) hasError() bool {
	return !slices.Contains([]string{"", "null", "false", `""`, "{}"}, string(e.Error))
}

func (e errorFields) hasErrorCode() bool { return e.Code != "" && e.Code != "0" && e.Code != "200" }

func (e errorFields) fault() *fault {
	var inner errorFields
	if e.hasError() && json.Unmarshal(e.Error, &inner) != nil {
		_ = json.Unmarshal(e.Error, &inner.Detail) // Any value is a looseText.
	}
	var details struct {
		Code looseText `json:"error_code"`
	}
	_ = json.Unmarshal(inner.Details, &details) // Only Anthropic's have this shape.
	f := &fault{
		code:    string(cmp.Or(inner.Code, e.Code, details.Code)),
		kind:    string(cmp.Or(inner.Type, e.Type)),
		message: string(cmp.Or(inner.Message, inner.Msg, e.Message, e.Msg, inner.Detail, e.Detail)),
		detail:  string(inner.Details),
	}
	if param := cmp.Or(inner.Param, e.Param); param != "" {
		f.detail += " '" + string(param) + "'"
	}
	f.addUpstream(inner.Metadata)
	return f
}

// addUpstream adds the words of the provider behind a gateway, whose own message says only that there was an error.
func (f *fault) addUpstream(metadata json.RawMessage) {
	var upstream struct {
		Raw      looseText `json:"raw"`
		Provider looseText `json:"provider_name"`
	}
	if json.Unmarshal(metadata, &upstream) != nil || upstream.Raw == "" || len(upstream.Raw) > maxErrorBytes {
		return
	}
	cause := parseFault([]byte(upstream.Raw))
	f.message = strings.TrimPrefix(f.message+": ", ": ")
	if upstream.Provider != "" {
		f.message += string(upstream.Provider) + ": "
	}
	f.message += cause.message
	f.detail += " " + cause.code + " " + cause.kind + " " + cause.detail
}

func parseFault(body []byte) *fault {
	f := &fault{}
	var fields errorFields
	var list []errorFields
	if json.Unmarshal(body, &fields) == nil {
		f = fields.fault()
	} else if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		f = list[0].fault()
	}
	f.message = cmp.Or(f.message, string(body))
	return f
}

// settle classifies the fault, and makes its text fit to show: one short line with no key in it.
func (f *fault) settle(m Model, now time.Time) {
	if f.code == "" && m.hasZAICodes() {
		f.code = zaiCodeIn(f.message)
	}
	if f.class == 0 {
		f.class = f.classify(m)
	}
	if f.class == classQuota && m.hasZAICodes() {
		f.resetAt = zaiResetTime(f.message, now)
	}
	if f.retryAfter > 0 && f.resetAt.IsZero() {
		f.resetAt, f.serverLag = now.Add(f.retryAfter).UTC().Truncate(time.Second), 0
	}
	f.code, f.message = m.provider.scrub(f.code), m.provider.scrub(f.message)
}

func (p *provider) scrub(text string) string {
	// Dropping bytes may join the halves of a key or of a control character, so it comes first.
	text = strings.ToValidUTF8(text, "")
	for _, secret := range p.Credentials() {
		// Anything shorter is a placeholder, and would match inside ordinary words.
		if len(secret) >= 4 {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || r >= 0x7f && r < 0xa0 }), " ")
	return strings.ToValidUTF8(text[:min(len(text), maxMessageBytes)], "")
}

// text returns the start of all that the server said, in small letters.
func (f *fault) text() string {
	start := func(text string) string { return text[:min(len(text), 4*maxMessageBytes)] }
	return strings.ToLower(start(f.code) + " " + start(f.kind) + " " + start(f.message) + " " + start(f.detail))
}

// mentions takes phrases in small letters.
func (f *fault) mentions(phrases ...string) bool {
	text := f.text()
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func (f *fault) classify(m Model) class {
	if class, ok := zaiClass(f.code); ok && m.hasZAICodes() {
		return class
	}
	// These quote the model's own words, in which anything may stand.
	if f.code == "tool_use_failed" || f.mentions("error parsing tool call", "failed to parse input at pos", "failed to parse tool call") {
		return classBotched
	}
	// An error inside a stream has status 200, and often the real status as its code.
	status := f.status
	if code, err := strconv.Atoi(f.code); err == nil && status/100 == 2 && code >= 400 && code < 600 {
		status = code
	}
	switch {
	case status == http.StatusPaymentRequired || f.mentions("insufficient_quota", "credit_balance_exhausted", "spend_limit", "usage_limit", "billing_hard_limit",
		"billing_error", "api usage limits", "credit balance is too low", "exceeded_current_quota",
		"insufficient balance", "insufficient credits", "key limit exceeded", "budget_exceeded", "credits are depleted",
		"available credits", "out of credits", "spending limit", "usage limit", "insufficient_user_quota", "arrearage", "余额不足"):
		return classQuota
	// Gemini has one message for all its limits, and names the period in the details.
	case status == http.StatusTooManyRequests && f.mentions("perday", "models-per-day"):
		return classQuota
	case status == http.StatusUnauthorized || f.mentions("invalid_api_key", "authentication_error", "api_key_invalid", "api key not valid", "pass a valid api key"):
		return classAuth
	// A request that is larger than the limit for a whole minute would never get through.
	case f.mentions("request too large"):
		return classOverflow
	// Rate limits come first, because their messages speak of too many tokens as well.
	case status == http.StatusTooManyRequests || f.mentions("rate_limit", "rate limit", "too many requests", "overloaded", "throttl"):
		return classThrottled
	case f.saysTooLong(status):
		return classOverflow
	case f.mentions("content_filter", "content_policy_violation"):
		return classFiltered
	case f.mentions("model_not_found") || status == http.StatusNotFound && f.mentions("model"):
		return classNoModel
	case status == http.StatusForbidden || status == http.StatusProxyAuthRequired || f.kind == "permission_error":
		return classAuth
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented:
		return classNoEndpoint
	case status >= 500 || status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooEarly:
		return classPassing
	case status >= 400 || f.mentions("invalid_request"):
		return classInvalid
	}
	return classPassing
}

// retryAfter returns the wait that the server asks for, or zero.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if at, err := http.ParseTime(value); err == nil {
		return max(0, at.Sub(now.Add(-serverLag(header, now))))
	}
	return cmp.Or(parseWait(header.Get("Retry-After-Ms"), time.Millisecond), parseWait(value, time.Second))
}

// parseWait reads a plain number of units, and gives zero for anything else.
func parseWait(text string, unit time.Duration) time.Duration {
	const longest = 10 * 365 * 24 * time.Hour
	count, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "0123456789.") != "" {
		return 0
	}
	return time.Duration(min(count*float64(unit), float64(longest)))
}

// serverLag returns how far the server's clock is behind, where that is more than its Date
// header's rounding explains and little enough to be believed. A wait by this machine's clock
// would end that much too soon.
func serverLag(header http.Header, now time.Time) time.Duration {
	date, err := http.ParseTime(header.Get("Date"))
	if lag := now.Sub(date); err == nil && lag > 2*time.Second && lag < time.Hour {
		return lag
	}
	return 0
}

func (f *fault) String() string {
	var tags []string
	if f.status >= 300 {
		tags = append(tags, "HTTP "+strconv.Itoa(f.status))
	}
	if f.code != "" && !strings.Contains(f.message, f.code) {
		tags = append(tags, "code "+f.code)
	}
	const shown = 500
	message := textfile.Clip(cmp.Or(f.message, http.StatusText(f.status)), shown)
	if len(tags) == 0 {
		return message
	}
	return message + " (" + strings.Join(tags, ", ") + ")"
}
