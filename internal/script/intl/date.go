package intl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A DateTimeFormat writes dates and times. Numeric dates follow the locale's order where it is
// known, and are otherwise written as in ISO 8601.
type DateTimeFormat struct {
	localized
	// ShowDate and ShowTime say what to write when no option names a field.
	ShowDate bool `json:"-"`
	ShowTime bool `json:"-"`

	TimeZone     string `json:"timeZone"`
	DateStyle    string `json:"dateStyle,omitempty"`
	TimeStyle    string `json:"timeStyle,omitempty"`
	Weekday      string `json:"weekday,omitempty"`
	Year         string `json:"year,omitempty"`
	Month        string `json:"month,omitempty"`
	Day          string `json:"day,omitempty"`
	Hour         string `json:"hour,omitempty"`
	Minute       string `json:"minute,omitempty"`
	Second       string `json:"second,omitempty"`
	TimeZoneName string `json:"timeZoneName,omitempty"`
	HourCycle    string `json:"hourCycle,omitempty"`
	Hour12       *bool  `json:"hour12,omitempty"`

	zone   *time.Location
	custom dateCustom
}

// A dateCustom is how a locale writes a numeric date.
type dateCustom struct {
	order, separator string
	padded, hour12   bool
	// joiner stands between the date and the time.
	joiner string
}

func (f *DateTimeFormat) resolveCustom() {
	base, _ := f.tag.Base()
	region, _ := f.tag.Region()
	switch lang := base.String(); {
	case lang == "en" && region.String() == "US":
		f.custom = dateCustom{"mdy", "/", false, true, ", "}
	case lang == "en" && region.String() == "CA":
		f.custom = dateCustom{"ymd", "-", true, true, ", "}
	case lang == "en" || lang == "fr" || lang == "pt":
		f.custom = dateCustom{"dmy", "/", true, false, ", "}
	case lang == "de" || lang == "ru":
		f.custom = dateCustom{"dmy", ".", lang == "ru", false, ", "}
	case lang == "zh" || lang == "ja":
		f.custom = dateCustom{"ymd", "/", false, false, " "}
	default:
		f.custom = dateCustom{"ymd", "-", true, false, " "}
	}
	if f.Hour12 != nil {
		f.custom.hour12 = *f.Hour12
	} else if f.HourCycle != "" {
		f.custom.hour12 = strings.HasPrefix(f.HourCycle, "h1")
	}
}

// Resolve fills in the defaults, and refuses an unknown time zone.
func (f *DateTimeFormat) Resolve(locales []string) (err error) {
	const numeric = "numeric"
	if err := f.resolve(locales); err != nil {
		return err
	}
	f.resolveCustom()
	f.TimeZone = cmp.Or(f.TimeZone, "UTC")
	if f.zone, err = time.LoadLocation(f.TimeZone); err != nil || f.zone == time.Local {
		return fmt.Errorf("%q is not a time zone; write one like Europe/Berlin", f.TimeZone)
	}
	if f.DateStyle != "" {
		f.Weekday = map[string]string{"full": "long"}[f.DateStyle]
		f.Month = map[string]string{"full": "long", "long": "long", "medium": "short", "short": numeric}[f.DateStyle]
		if f.Year, f.Day = numeric, numeric; f.DateStyle == "short" && f.custom.order == "mdy" {
			f.Year = "2-digit"
		}
	}
	if f.TimeStyle != "" {
		f.TimeZoneName = map[string]string{"full": "short", "long": "short"}[f.TimeStyle]
		if f.Hour, f.Minute = numeric, numeric; f.TimeStyle != "short" {
			f.Second = numeric
		}
	}
	if f.Weekday+f.Year+f.Month+f.Day+f.Hour+f.Minute+f.Second == "" {
		if f.ShowDate {
			f.Year, f.Month, f.Day = numeric, numeric, numeric
		}
		if f.ShowTime {
			f.Hour, f.Minute, f.Second = numeric, numeric, numeric
		}
	}
	return nil
}

// Parts formats an instant.
func (f *DateTimeFormat) Parts(t time.Time) Parts {
	t = t.In(f.zone)
	w := dateWriter{time: t}
	w.field("", "weekday", map[string]string{"long": "Monday", "short": "Mon", "narrow": "Mon"}[f.Weekday])
	f.writeDate(&w)

	hour := layout(f.Hour, "15", "15", false)
	if f.custom.hour12 {
		hour = layout(f.Hour, "3", "03", false)
	}
	w.field(f.custom.joiner, "hour", hour)
	w.field(":", "minute", layout(f.Minute, "04", "04", false))
	w.field(":", "second", layout(f.Second, "05", "05", false))
	if f.custom.hour12 {
		w.field(" ", "dayPeriod", layout(f.Hour, "PM", "PM", false))
	}
	w.field(" ", "timeZoneName", layout(f.TimeZoneName, "MST", "MST", false))
	return w.parts
}

func (f *DateTimeFormat) writeDate(w *dateWriter) {
	year := layout(f.Year, "2006", "06", false)
	if month := map[string]string{"long": "January", "short": "Jan", "narrow": "Jan"}[f.Month]; month != "" {
		day := layout(f.Day, "2", "02", false)
		if f.custom.order == "dmy" {
			w.field(", ", "day", day)
			w.field(" ", "month", month)
			w.field(" ", "year", year)
			return
		}
		w.field(", ", "month", month)
		w.field(" ", "day", day)
		w.field(cmp.Or(layout(f.Day, ", ", ", ", false), " "), "year", year)
		return
	}
	fields := map[rune]Part{
		'y': {"year", year},
		'm': {"month", layout(f.Month, "1", "01", f.custom.padded)},
		'd': {"day", layout(f.Day, "2", "02", f.custom.padded)},
	}
	separator := ", "
	for _, letter := range f.custom.order {
		if field := fields[letter]; field.Value != "" {
			w.field(separator, field.Type, field.Value)
			separator = f.custom.separator
		}
	}
}

// RangeParts formats both ends of a span in full.
func (f *DateTimeFormat) RangeParts(from, to time.Time) Parts {
	start, end := f.Parts(from), f.Parts(to)
	if slices.Equal(start, end) {
		return start
	}
	return slices.Concat(start, Parts{{"literal", " – "}}, end)
}

// layout picks the layout of a field by its option. Empty means that the field is left out.
func layout(option, plain, twoDigits string, padded bool) string {
	switch {
	case option == "":
		return ""
	case option == "2-digit" || padded:
		return twoDigits
	default:
		return plain
	}
}

type dateWriter struct {
	time  time.Time
	parts Parts
}

func (w *dateWriter) field(separator, kind, layout string) {
	if layout == "" {
		return
	}
	if len(w.parts) > 0 {
		w.parts.add("literal", separator)
	}
	w.parts.add(kind, w.time.Format(layout))
}
