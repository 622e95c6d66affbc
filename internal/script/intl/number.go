package intl

import (
	"cmp"
	"errors"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/currency"
	"golang.org/x/text/message"
	"golang.org/x/text/number"
)

// A NumberFormat writes numbers.
type NumberFormat struct {
	localized
	NumberingSystem string `json:"numberingSystem"`
	Style           string `json:"style"`
	Notation        string `json:"notation"`
	SignDisplay     string `json:"signDisplay"`
	CompactDisplay  string `json:"compactDisplay,omitempty"`
	Currency        string `json:"currency,omitempty"`
	CurrencyDisplay string `json:"currencyDisplay,omitempty"`
	Unit            string `json:"unit,omitempty"`
	UseGrouping     any    `json:"useGrouping,omitempty"`
	MinInteger      int    `json:"minimumIntegerDigits"`
	MinFraction     *int   `json:"minimumFractionDigits,omitempty"`
	MaxFraction     *int   `json:"maximumFractionDigits,omitempty"`
	MinSignificant  int    `json:"minimumSignificantDigits,omitempty"`
	MaxSignificant  int    `json:"maximumSignificantDigits,omitempty"`

	group, decimal string
	// brief is the compact notation's own rounding: whole numbers, with at least two digits.
	brief bool
}

func currencySymbols() map[string]string {
	return map[string]string{"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "CNY": "CN¥", "INR": "₹", "KRW": "₩", "VND": "₫"}
}

func unitSymbols() map[string]string {
	return map[string]string{
		"byte": "byte", "kilobyte": "kB", "megabyte": "MB", "gigabyte": "GB", "terabyte": "TB",
		"millisecond": "ms", "second": "sec", "minute": "min", "hour": "hr", "meter": "m", "kilometer": "km",
	}
}

func sortedKeys(m map[string]string) []string { return slices.Sorted(maps.Keys(m)) }

// Resolve fills in the defaults, and refuses options that contradict each other.
func (f *NumberFormat) Resolve(locales []string) error {
	const mostDigits = 100
	if err := f.resolve(locales); err != nil {
		return err
	}
	f.NumberingSystem, f.MinInteger = "latn", max(f.MinInteger, 1)
	f.Style, f.Notation, f.SignDisplay = cmp.Or(f.Style, "decimal"), cmp.Or(f.Notation, "standard"), cmp.Or(f.SignDisplay, "auto")
	f.brief = f.Notation == "compact" && f.MinFraction == nil && f.MaxFraction == nil
	least, most := 0, 3
	switch {
	case f.Notation == "compact", f.Style == "percent":
		most = 0
	case f.Style == "currency":
		unit, err := currency.ParseISO(f.Currency)
		if err != nil {
			return errors.New(`the currency style needs a currency code, such as "USD"`)
		}
		least, _ = currency.Standard.Rounding(unit)
		most = least
	}
	if f.MaxFraction == nil {
		f.MinFraction = cmp.Or(f.MinFraction, &least)
		f.MaxFraction = new(max(most, *f.MinFraction))
	}
	f.MinFraction = cmp.Or(f.MinFraction, new(min(least, *f.MaxFraction)))
	if f.MinSignificant > 0 {
		f.MaxSignificant = cmp.Or(f.MaxSignificant, 21)
	}
	if *f.MinFraction < 0 || *f.MinFraction > *f.MaxFraction || f.MinSignificant > f.MaxSignificant ||
		max(*f.MaxFraction, f.MaxSignificant, f.MinInteger) > mostDigits {
		return errors.New("a number of digits is out of range")
	}
	sample := message.NewPrinter(f.tag).Sprint(number.Decimal(1234567.5))
	f.group, f.decimal = ",", "."
	if marks := strings.FieldsFunc(sample, unicode.IsDigit); len(marks) > 1 {
		f.group, f.decimal = marks[0], marks[len(marks)-1]
	}
	return nil
}

// Parts formats a number that is given as JavaScript writes it. Rounding starts from that
// decimal form, so 1.005 rounds up as people expect.
func (f *NumberFormat) Parts(numeral string) Parts {
	magnitude, negative := strings.CutPrefix(numeral, "-")
	value, finite := new(big.Rat).SetString(magnitude)
	var body Parts
	switch {
	case finite:
		body = f.digits(value)
	case magnitude == "Infinity":
		body.add("infinity", "∞")
	default:
		body.add("nan", "NaN")
	}
	var parts Parts
	zero := !strings.ContainsAny(body.String(), "123456789∞")
	switch {
	case f.SignDisplay == "never", zero && (f.SignDisplay == "exceptZero" || f.SignDisplay == "negative"):
	case negative:
		parts.add("minusSign", "-")
	case f.SignDisplay == "always", f.SignDisplay == "exceptZero":
		parts.add("plusSign", "+")
	}
	if f.Style == "currency" {
		code := strings.ToUpper(f.Currency)
		if symbol := currencySymbols()[code]; symbol != "" && f.CurrencyDisplay != "code" {
			parts.add("currency", symbol)
		} else {
			parts = append(parts, Part{"currency", code}, Part{"literal", "\u00a0"})
		}
	}
	parts = append(parts, body...)
	switch f.Style {
	case "percent":
		parts.add("percentSign", "%")
	case "unit":
		parts = append(parts, Part{"literal", " "}, Part{"unit", cmp.Or(unitSymbols()[f.Unit], f.Unit)})
	}
	return parts
}

func (f *NumberFormat) digits(value *big.Rat) Parts {
	if f.Style == "percent" {
		value = shift(value, 2)
	}
	// Rounding may carry into the next power, as 999,999 does into 1M.
	power := f.power(value)
	rounded, _ := f.round(shift(value, -power))
	power = f.power(shift(rounded, power))
	rounded, least := f.round(shift(value, -power))

	places, _ := rounded.FloatPrec()
	whole, fraction, _ := strings.Cut(rounded.FloatString(max(places, least)), ".")
	whole = strings.Repeat("0", max(0, f.MinInteger-len(whole))) + whole
	var parts Parts
	for f.UseGrouping != false && len(whole) > 3 {
		head := (len(whole)-1)%3 + 1
		parts, whole = append(parts, Part{"integer", whole[:head]}, Part{"group", f.group}), whole[head:]
	}
	parts.add("integer", whole)
	if fraction != "" {
		parts = append(parts, Part{"decimal", f.decimal}, Part{"fraction", fraction})
	}
	switch {
	case f.Notation == "scientific", f.Notation == "engineering":
		parts = append(parts, Part{"exponentSeparator", "E"}, Part{"exponentInteger", strconv.Itoa(power)})
	case f.CompactDisplay == "long":
		parts.add("compact", []string{"", " thousand", " million", " billion", " trillion"}[power/3])
	default:
		parts.add("compact", []string{"", "K", "M", "B", "T"}[power/3])
	}
	return parts
}

// power is the power of ten that the notation takes out of value.
func (f *NumberFormat) power(value *big.Rat) int {
	exponent := exponentOf(value)
	thousands := exponent - (exponent%3+3)%3
	return map[string]int{"scientific": exponent, "engineering": thousands, "compact": min(max(thousands, 0), 12)}[f.Notation]
}

// round rounds halves away from zero, and says how many decimal places must show.
func (f *NumberFormat) round(value *big.Rat) (rounded *big.Rat, least int) {
	places, least := *f.MaxFraction, *f.MinFraction
	if f.MaxSignificant > 0 {
		places, least = f.MaxSignificant-1-exponentOf(value), max(0, f.MinSignificant-1-exponentOf(value))
	} else if f.brief {
		places = max(0, 1-exponentOf(value))
	}
	rounded, _ = new(big.Rat).SetString(shift(value, places).FloatString(0))
	return shift(rounded, -places), least
}

// exponentOf is the power of ten of a decimal's first digit.
func exponentOf(value *big.Rat) int {
	places, _ := value.FloatPrec()
	return len(shift(value, places).Num().String()) - 1 - places
}

// shift multiplies by a power of ten.
func shift(value *big.Rat, power int) *big.Rat {
	factor, _ := new(big.Rat).SetString("1e" + strconv.Itoa(power))
	return factor.Mul(factor, value)
}
