package acp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/textfile"
)

// maxFaultBytes bounds what is shown of an agent's error, and leaves room for the end of its standard error.
const maxFaultBytes = 3000

// wordsOf returns an agent's error as text.
func wordsOf(refusal *sdk.RequestError) string {
	details := textOf(withBytesAsText(refusal.Data))
	switch {
	case refusal.Message == "":
		return cmp.Or(details, fmt.Sprint("error ", refusal.Code))
	case strings.Contains(refusal.Message, details):
		return refusal.Message
	}
	return refusal.Message + ": " + details
}

// refusalOf reads an error of any shape.
func refusalOf(fault json.RawMessage) *sdk.RequestError {
	fields := fieldsOf(fault)
	if fields["message"] == nil {
		fields = map[string]json.RawMessage{"code": fields["code"], "data": fault}
	}
	refusal := &sdk.RequestError{Message: textOf(withBytesAsText(fields["message"])), Data: fields["data"]}
	if json.Unmarshal(fields["code"], &refusal.Code) != nil && fields["message"] != nil && fields["code"] != nil {
		refusal.Message += " (" + textOf(fields["code"]) + ")"
	}
	return refusal
}

// aboutLogin matches the words of an error that asks for a login.
var aboutLogin = regexp.MustCompile(`(?i)auth|\b(log|sign)(g?ed)?[ -]?(in|out)\b|credential|api[ _-]?key|expired`)

// asksForLogin goes by the words too, since the protocol's code for that is also JSON-RPC's for any server's error.
func asksForLogin(refusal *sdk.RequestError) bool {
	const codeAuthenticate = -32000
	return refusal.Code == codeAuthenticate && aboutLogin.MatchString(wordsOf(refusal))
}

// withBytesAsText puts a text in the place of each list of bytes, and each Buffer of Node's, that holds one.
func withBytesAsText(data json.RawMessage) json.RawMessage {
	fields, items := fieldsOf(data), itemsOf(data)
	var octets []byte
	isControl := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) && r != '\x1b' }
	switch {
	case valueOf(fields["type"]) == "Buffer" && fields["data"] != nil:
		return withBytesAsText(fields["data"])
	case fields != nil:
		for name, value := range fields {
			fields[name] = withBytesAsText(value)
		}
		return json.RawMessage(plainjson.Text(fields))
	case len(items) == 0:
		return data
	case json.Unmarshal(data, &octets) == nil && utf8.Valid(octets) && !bytes.ContainsFunc(octets, isControl):
		return json.RawMessage(plainjson.Text(string(octets)))
	}
	for i, item := range items {
		items[i] = withBytesAsText(item)
	}
	return json.RawMessage(plainjson.Text(items))
}

// textOf returns a text as it is, also if an object only wraps it, and other values as JSON.
func textOf(data json.RawMessage) string {
	switch value := valueOf(data).(type) {
	case nil:
		return ""
	case string:
		return value
	case map[string]any:
		if len(value) == 0 {
			return ""
		}
		for _, name := range []string{"details", "message", "error", "output"} {
			if text, isText := value[name].(string); isText && len(value) == 1 {
				return text
			}
		}
	}
	var text bytes.Buffer
	_ = json.Compact(&text, data) // It has been decoded.
	return text.String()
}

// A falseStart is the fault of an agent that ran, and opened no session.
type falseStart struct{ error }

// describe returns what the user is told of an agent's fault. Keys are blanked out before it is
// shortened, which could leave a part of one.
func (a *Agents) describe(opts Options, err error) string {
	text := a.clean(err.Error())
	for _, value := range a.settings.PassedToAgent(opts.Name) {
		text = strings.ReplaceAll(text, value, "[redacted]")
	}
	shown := textfile.Clip(text, maxFaultBytes)
	if note := a.explain(opts, text); note != "" {
		return shown + "\n" + note
	}
	// A program that cannot read one of its files often says only that it is missing.
	if _, failed := errors.AsType[falseStart](err); failed && opts.Confine != nil {
		const note = "%s\nacp/%s is confined, and may read little but its program. " +
			"If it needs further files to start, name them in read under [acp.%[2]s] in %s"
		return fmt.Sprintf(note, shown, opts.Name, a.settings.File())
	}
	return shown
}

func (a *Agents) clean(text string) string { return strings.ToValidUTF8(a.redact(text), "\uFFFD") }

// denied matches the words around those by which a program says that it was refused something.
var denied = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b.{0,160}(permission ?denied|\bEACCES\b|read-only file system|bwrap: ).{0,120}`)
})

// explain says what a confined agent seems to have been refused, and how to allow it. The kernel tells no more
// than EACCES, so this goes by the agent's words. It returns "" if there is no sign of a refusal.
func (a *Agents) explain(opts Options, text string) string {
	if opts.Confine == nil {
		return ""
	}
	const searched = 64 << 10
	sign := denied().FindString(text[max(0, len(text)-searched):])
	if sign == "" {
		return ""
	}
	access, writes, wayOut := facade.AccessWorkspace, "in the workspace and ", "confine = false there lifts the limits"
	if opts.Access == facade.AccessReadOnly {
		access, writes, wayOut = opts.Access, "", "writing to the workspace takes a wider --access and persona"
	}
	const note = "%q may be the sandbox: with %s access, acp/%s may write only %sin its own state, " +
		"and read little else. read or write under [acp.%[3]s] in %[5]s allows a path, and %s"
	return fmt.Sprintf(note, strings.TrimSpace(sign), access, opts.Name, writes, a.settings.File(), wayOut)
}
