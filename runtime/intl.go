package runtime

import (
	"encoding/json"
	"math"
	"time"

	"github.com/dop251/goja"

	"github.com/glmflow/glmflow/internal/script/intl"
)

// installIntl supplies Intl and the methods that take a locale, which goja lacks.
func (s *Script) installIntl() {
	namespace := s.vm.NewObject()
	must(s.vm.Set("Intl", namespace))
	locales := func(call goja.FunctionCall) goja.Value {
		tags, err := intl.Canonical(s.localeList(call.Argument(0)))
		s.checkRange(err)
		return s.codec.value(tags)
	}
	s.defineMethod(namespace, "getCanonicalLocales", locales)
	s.defineMethod(namespace, "supportedValuesOf", func(call goja.FunctionCall) goja.Value {
		values, err := intl.SupportedValues(call.Argument(0).String())
		s.checkRange(err)
		return s.codec.value(values)
	})
	// bind adds the methods of one instance, and returns its resolved options.
	class := func(name string, bind func(this *goja.Object, locale, options goja.Value) any) {
		constructor := s.defineClass(namespace, name, func(call goja.ConstructorCall) {
			resolved := bind(call.This, call.Argument(0), call.Argument(1))
			s.defineMethod(call.This, "resolvedOptions", func(goja.FunctionCall) goja.Value {
				return s.codec.value(resolved)
			})
		})
		s.defineMethod(constructor, "supportedLocalesOf", locales)
	}
	class("Collator", func(this *goja.Object, locale, options goja.Value) any {
		collator := s.newCollator(locale, options)
		s.defineMethod(this, "compare", func(call goja.FunctionCall) goja.Value {
			return s.vm.ToValue(collator.Compare(call.Argument(0).String(), call.Argument(1).String()))
		})
		return collator
	})
	class("PluralRules", func(this *goja.Object, locale, options goja.Value) any {
		rules := configure(s, &intl.PluralRules{}, locale, options)
		s.defineMethod(this, "select", func(call goja.FunctionCall) goja.Value {
			return s.vm.ToValue(rules.Select(call.Argument(0).ToFloat()))
		})
		return rules
	})
	class("NumberFormat", func(this *goja.Object, locale, options goja.Value) any {
		format := configure(s, &intl.NumberFormat{}, locale, options)
		s.defineFormat(this, "format", func(call goja.FunctionCall) intl.Parts {
			return format.Parts(s.numeral(call.Argument(0)))
		})
		return format
	})
	class("ListFormat", func(this *goja.Object, locale, options goja.Value) any {
		format := configure(s, &intl.ListFormat{}, locale, options)
		s.defineFormat(this, "format", func(call goja.FunctionCall) intl.Parts {
			return format.Parts(s.strings(call.Argument(0)))
		})
		return format
	})
	class("DateTimeFormat", func(this *goja.Object, locale, options goja.Value) any {
		format := configure(s, &intl.DateTimeFormat{ShowDate: true}, locale, options)
		s.defineFormat(this, "format", func(call goja.FunctionCall) intl.Parts {
			return format.Parts(s.instant(call.Argument(0)))
		})
		s.defineFormat(this, "formatRange", func(call goja.FunctionCall) intl.Parts {
			return format.RangeParts(s.instant(call.Argument(0)), s.instant(call.Argument(1)))
		})
		return format
	})
	s.installLocaleMethods()
}

func (s *Script) installLocaleMethods() {
	// Sorting calls localeCompare many times with the same settings, and a collator is dear.
	collators := map[string]*intl.Collator{}
	s.defineMethod(s.prototypeOf("String"), "localeCompare", func(call goja.FunctionCall) goja.Value {
		locale, options := call.Argument(1), call.Argument(2)
		key := locale.String() + string(s.codec.encode(options))
		if collators[key] == nil {
			collators[key] = s.newCollator(locale, options)
		}
		return s.vm.ToValue(collators[key].Compare(call.This.String(), call.Argument(0).String()))
	})
	for _, class := range []string{"Number", "BigInt"} {
		s.defineMethod(s.prototypeOf(class), "toLocaleString", func(call goja.FunctionCall) goja.Value {
			format := configure(s, &intl.NumberFormat{}, call.Argument(0), call.Argument(1))
			return s.vm.ToValue(format.Parts(s.numeral(call.This)).String())
		})
	}
	for name, shown := range map[string]intl.DateTimeFormat{
		"toLocaleString":     {ShowDate: true, ShowTime: true},
		"toLocaleDateString": {ShowDate: true},
		"toLocaleTimeString": {ShowTime: true},
	} {
		s.defineMethod(s.prototypeOf("Date"), name, func(call goja.FunctionCall) goja.Value {
			format := configure(s, new(shown), call.Argument(0), call.Argument(1))
			return s.formatDate(call.This, func(t time.Time) string { return format.Parts(t).String() })
		})
	}
}

func (s *Script) newCollator(locale, options goja.Value) *intl.Collator {
	collator := configure(s, &intl.Collator{}, locale, options)
	if s.program.BuiltIns == 0 {
		collator.CaseFirst, collator.IgnorePunctuation = "", false
	}
	return collator
}

// correctLocaleCase has the two methods heed their locale, which goja ignores.
func (s *Script) correctLocaleCase() {
	for name, convert := range map[string]func(text, locale string) string{
		"toLocaleUpperCase": intl.UpperCase,
		"toLocaleLowerCase": intl.LowerCase,
	} {
		var original nativeFunc
		original = s.replaceMethod(s.prototypeOf("String"), name, func(call goja.FunctionCall) goja.Value {
			locales := s.localeList(call.Argument(0))
			if len(locales) == 0 {
				return original(call)
			}
			return s.vm.ToValue(convert(call.This.String(), locales[0]))
		})
	}
}

// configure fills a formatter from a script's locale and options.
func configure[F interface{ Resolve(locales []string) error }](s *Script, formatter F, locale, options goja.Value) F {
	if data := s.codec.encode(options); data != nil {
		s.checkRange(json.Unmarshal(data, formatter))
	}
	s.checkRange(formatter.Resolve(s.localeList(locale)))
	return formatter
}

// defineFormat adds the method name, and its twin that gives the parts.
func (s *Script) defineFormat(this *goja.Object, name string, parts func(goja.FunctionCall) intl.Parts) {
	s.defineMethod(this, name, func(call goja.FunctionCall) goja.Value { return s.vm.ToValue(parts(call).String()) })
	s.defineMethod(this, name+"ToParts", func(call goja.FunctionCall) goja.Value { return s.codec.value(parts(call)) })
}

func (s *Script) checkRange(err error) {
	if err != nil {
		panic(s.newError("RangeError", "%v", err))
	}
}

func (s *Script) localeList(value goja.Value) []string {
	if goja.IsString(value) {
		return []string{value.String()}
	}
	return s.strings(value)
}

func (s *Script) strings(iterable goja.Value) (list []string) {
	if !goja.IsUndefined(iterable) {
		s.vm.ForOf(iterable, func(item goja.Value) bool {
			list = append(list, item.String())
			return true
		})
	}
	return list
}

func (s *Script) instant(date goja.Value) time.Time {
	if goja.IsUndefined(date) {
		panic(s.clockError())
	}
	millis := date.ToFloat()
	if math.IsNaN(millis) {
		panic(s.newError("RangeError", "Invalid time value"))
	}
	return time.UnixMilli(int64(millis))
}

// numeral returns a number as JavaScript writes it, which keeps every digit of a BigInt.
func (s *Script) numeral(value goja.Value) string {
	if goja.IsBigInt(value) {
		return value.String()
	}
	number := value.ToNumber()
	if s.program.BuiltIns > 0 && number.SameAs(s.vm.ToValue(math.Copysign(0, -1))) {
		return "-0"
	}
	return number.String()
}
