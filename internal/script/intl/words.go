package intl

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/collate"
	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"
)

// A Collator orders text.
type Collator struct {
	localized
	Numeric     bool   `json:"numeric"`
	Sensitivity string `json:"sensitivity"`
	// CaseFirst is "upper" to put A before a.
	CaseFirst         string `json:"caseFirst,omitempty"`
	IgnorePunctuation bool   `json:"ignorePunctuation,omitempty"`
	collator          *collate.Collator
}

// Resolve fills in the defaults.
func (c *Collator) Resolve(locales []string) error {
	c.Sensitivity = cmp.Or(c.Sensitivity, "variant")
	options := map[string][]collate.Option{
		"base": {collate.Loose}, "accent": {collate.IgnoreCase}, "case": {collate.IgnoreDiacritics},
	}[c.Sensitivity]
	if c.Numeric {
		options = append(options, collate.Numeric)
	}
	err := c.resolve(locales)
	c.collator = collate.New(c.tag, options...)
	return err
}

// Compare returns -1, 0 or 1.
func (c *Collator) Compare(a, b string) int {
	if c.CaseFirst == "upper" || c.IgnorePunctuation {
		a, b = strings.Map(c.adapt, a), strings.Map(c.adapt, b)
	}
	return c.collator.CompareString(a, b)
}

// adapt changes a character so that the default order gives the one that the options ask for.
func (c *Collator) adapt(r rune) rune {
	switch {
	case c.IgnorePunctuation && (unicode.IsPunct(r) || unicode.IsSpace(r)):
		return -1
	case c.CaseFirst != "upper":
		return r
	case unicode.IsUpper(r):
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

// UpperCase follows the rules of a locale, such as Turkish's for i.
func UpperCase(text, locale string) string { return cases.Upper(language.Make(locale)).String(text) }

// LowerCase follows the rules of a locale.
func LowerCase(text, locale string) string { return cases.Lower(language.Make(locale)).String(text) }

// PluralRules picks a number's grammatical form.
type PluralRules struct {
	localized
	Type       string   `json:"type"`
	Categories []string `json:"pluralCategories"`
}

// Resolve fills in the defaults.
func (p *PluralRules) Resolve(locales []string) error {
	p.Type = cmp.Or(p.Type, "cardinal")
	err := p.resolve(locales)
	// Every language's forms show among the halves up to a hundred.
	p.Categories = nil
	for n := 0.0; n <= 100; n += 0.5 {
		if form := p.Select(n); !slices.Contains(p.Categories, form) {
			p.Categories = append(p.Categories, form)
		}
	}
	return err
}

// Select returns zero, one, two, few, many or other.
func (p *PluralRules) Select(n float64) string {
	rules := plural.Cardinal
	if p.Type == "ordinal" {
		rules = plural.Ordinal
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(math.Abs(n), 'f', 3, 64), ".")
	fraction = strings.TrimRight(fraction, "0")
	i, err := strconv.Atoi(whole)
	if err != nil {
		return "other"
	}
	f, _ := strconv.Atoi(fraction)
	return map[plural.Form]string{
		plural.Zero: "zero", plural.One: "one", plural.Two: "two", plural.Few: "few", plural.Many: "many", plural.Other: "other",
	}[rules.MatchPlural(p.tag, i, len(fraction), len(fraction), f, f)]
}

// A ListFormat joins items as in "a, b, and c".
type ListFormat struct {
	localized
	Type  string `json:"type"`
	Style string `json:"style"`
}

// Resolve fills in the defaults.
func (l *ListFormat) Resolve(locales []string) error {
	l.Type, l.Style = cmp.Or(l.Type, "conjunction"), cmp.Or(l.Style, "long")
	return l.resolve(locales)
}

// Parts formats a list.
func (l *ListFormat) Parts(items []string) Parts {
	word := map[string]string{"long": "and ", "short": "& "}[l.Style]
	if l.Type != "conjunction" {
		word = map[string]string{"disjunction": "or "}[l.Type]
	}
	parts := Parts{}
	for i, item := range items {
		switch {
		case i == 0:
		case i < len(items)-1:
			parts.add("literal", ", ")
		case i == 1 && word != "":
			parts.add("literal", " "+word)
		default:
			parts.add("literal", ", "+word)
		}
		parts = append(parts, Part{"element", item})
	}
	return parts
}
