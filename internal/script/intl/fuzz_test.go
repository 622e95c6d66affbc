package intl

import (
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func configured[F interface{ Resolve([]string) error }](formatter F, locale, options string) (F, bool) {
	return formatter, json.Unmarshal([]byte(options), formatter) == nil && formatter.Resolve([]string{locale}) == nil
}

func FuzzLocale(f *testing.F) {
	f.Add("en-us", `{"numeric": true}`, "a10", "a9")
	f.Add("zh_Hant-TW-u-co-pinyin", `{"sensitivity": "base", "type": "ordinal"}`, "é", "E")
	f.Add("x", `{}`, "", "0")
	f.Fuzz(func(t *testing.T, locale, options, a, b string) {
		if c, ok := configured(&Collator{}, locale, options); ok {
			if _, err := Canonical([]string{c.Locale}); err != nil {
				t.Errorf("the resolved locale is refused: %v", err)
			}
			if c.Compare(a, a) != 0 || c.Compare(a, b) != -c.Compare(b, a) {
				t.Error("the order contradicts itself")
			}
		}
		if p, ok := configured(&PluralRules{}, locale, options); ok && !slices.Contains(p.Categories, p.Select(float64(len(a)))) {
			t.Errorf("%q is not among %q", p.Select(float64(len(a))), p.Categories)
		}
	})
}

func FuzzNumberFormat(f *testing.F) {
	f.Add("de", `{"minimumFractionDigits": 2, "minimumIntegerDigits": 5}`, 1234.005)
	f.Add("en", `{"notation": "compact", "compactDisplay": "long"}`, 999999.0)
	f.Add("fr", `{"notation": "engineering", "maximumSignificantDigits": 2}`, -0.000999)
	f.Add("ja", `{"style": "currency", "currency": "JPY", "useGrouping": false}`, 1e21)
	f.Add("ar", `{"style": "percent", "notation": "scientific", "useGrouping": []}`, 0.0)
	f.Fuzz(func(t *testing.T, locale, options string, n float64) {
		format, ok := configured(&NumberFormat{}, locale, options)
		if !ok || math.IsNaN(n) || math.IsInf(n, 0) {
			return
		}
		numeral := strconv.FormatFloat(n, 'g', -1, 64)
		parts, text := format.Parts(numeral), map[string]string{}
		for _, part := range parts {
			text[part.Type] += part.Value
		}
		// What is shown is the number, to half a unit of the last digit that may show.
		power, _ := strconv.Atoi(text["exponentInteger"])
		if suffix := text["compact"]; suffix != "" {
			power = 3 + 3*max(strings.Index("KMBT", suffix), slices.Index([]string{" thousand", " million", " billion", " trillion"}, suffix))
		}
		shown, ok := new(big.Rat).SetString(text["integer"] + "." + text["fraction"] + "0e" + strconv.Itoa(power))
		exact, _ := new(big.Rat).SetString(strings.TrimPrefix(numeral, "-"))
		if format.Style == "percent" {
			exact = shift(exact, 2)
		}
		slack := shift(big.NewRat(1, 2), power-*format.MaxFraction)
		if format.MaxSignificant > 0 {
			slack = shift(new(big.Rat).Mul(exact, big.NewRat(1, 2)), 1-format.MaxSignificant)
		}
		if !ok || shown.Abs(shown.Sub(shown, exact)).Cmp(slack) > 0 {
			t.Errorf("%s is shown as %s", numeral, parts)
		}
	})
}

func FuzzDateTimeFormat(f *testing.F) {
	f.Add("en-US", `{"dateStyle": "short", "timeStyle": "long"}`, int32(1709528767))
	f.Add("de", `{"day": "2-digit", "month": "long", "hour": "numeric", "hour12": true, "timeZone": "Asia/Kolkata"}`, int32(-1))
	f.Add("ja", `{"timeZone": "Local"}`, int32(0))
	f.Fuzz(func(t *testing.T, locale, options string, seconds int32) {
		format, ok := configured(&DateTimeFormat{ShowDate: true}, locale, options)
		if !ok {
			return
		}
		at := time.Unix(int64(seconds), 0).In(format.zone)
		fields := map[string][]int{
			"year": {at.Year(), at.Year() % 100}, "month": {int(at.Month())}, "day": {at.Day()},
			"hour": {at.Hour(), (at.Hour()+11)%12 + 1}, "minute": {at.Minute()}, "second": {at.Second()},
		}
		parts := format.Parts(at.UTC())
		for _, part := range parts {
			if n, err := strconv.Atoi(part.Value); err == nil && fields[part.Type] != nil && !slices.Contains(fields[part.Type], n) {
				t.Errorf("%s is shown as %s", at, parts)
			}
		}
		if len(parts) > 0 && (parts[0].Type == "literal" || parts[len(parts)-1].Type == "literal") {
			t.Errorf("%q has a stray separator", parts)
		}
	})
}
