// Package intl is the part of ECMAScript's Intl that scripts use for sorting and for reports.
//
// Order, plural forms and the separators of numbers follow the locale. Words are English, the
// default locale is en-US and the default time zone is UTC, whatever the machine's settings.
//
// A formatter's exported fields are the options of its JavaScript namesake. Fill them, call
// Resolve once, and then use it from one goroutine.
package intl

import (
	"fmt"
	"strings"

	"golang.org/x/text/language"
)

// A Part is a piece of formatted text, as formatToParts gives it.
type Part struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

// Parts is formatted text in pieces.
type Parts []Part

func (p Parts) String() string {
	var text strings.Builder
	for _, part := range p {
		text.WriteString(part.Value)
	}
	return text.String()
}

// add appends a part, unless it is empty.
func (p *Parts) add(kind, value string) {
	if value != "" {
		*p = append(*p, Part{kind, value})
	}
}

// Canonical returns the usual spelling of each locale.
func Canonical(locales []string) ([]string, error) {
	tags := []string{}
	for _, locale := range locales {
		tag, err := language.Parse(locale)
		if err != nil {
			return nil, fmt.Errorf("%q is not a locale; write one like en-US", locale)
		}
		tags = append(tags, tag.String())
	}
	return tags, nil
}

// SupportedValues lists what the formatters know of an option, as Intl.supportedValuesOf does.
func SupportedValues(key string) ([]string, error) {
	values, ok := map[string][]string{
		"calendar": {"gregory"}, "collation": {}, "numberingSystem": {"latn"}, "timeZone": {"UTC"},
		"currency": sortedKeys(currencySymbols()), "unit": sortedKeys(unitSymbols()),
	}[key]
	if !ok {
		return nil, fmt.Errorf("%q is not a key of Intl.supportedValuesOf", key)
	}
	return values, nil
}

// localized is the locale that a formatter resolved.
type localized struct {
	Locale string `json:"locale"`
	tag    language.Tag
}

func (l *localized) resolve(locales []string) error {
	if len(locales) == 0 || locales[0] == "default" {
		locales = []string{"en-US"}
	}
	tags, err := Canonical(locales[:1])
	if err == nil {
		l.Locale, l.tag = tags[0], language.Make(tags[0])
	}
	return err
}
