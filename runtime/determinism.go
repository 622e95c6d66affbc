package runtime

import (
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/dop251/goja"
)

// installDeterminism takes away all that could differ between a run and its replay: the clock,
// randomness, the machine's time zone, the garbage collector's timing and the edition of the built-ins.
func (s *Script) installDeterminism() {
	s.vm.SetTimeSource(func() time.Time { panic(s.clockError()) })
	s.vm.SetRandSource(func() float64 {
		panic(s.newError("Error", "Math.random() is not available, because a resumed script must repeat itself; "+
			"use an index, or take a seed from args"))
	})
	s.pinDatesToUTC()

	s.defineClass(s.vm.GlobalObject(), "WeakRef", func(call goja.ConstructorCall) {
		target := call.Argument(0)
		s.defineMethod(call.This, "deref", func(goja.FunctionCall) goja.Value { return target })
	})
	s.defineClass(s.vm.GlobalObject(), "FinalizationRegistry", func(call goja.ConstructorCall) {
		// The standard lets an engine never collect, and so never call back.
		tokens := map[goja.Value]bool{}
		s.defineMethod(call.This, "register", func(call goja.FunctionCall) goja.Value {
			tokens[call.Argument(2)] = true
			return goja.Undefined()
		})
		s.defineMethod(call.This, "unregister", func(call goja.FunctionCall) goja.Value {
			defer delete(tokens, call.Argument(0))
			return s.vm.ToValue(tokens[call.Argument(0)])
		})
	})
	s.installEdition()
}

func (s *Script) clockError() *goja.Object {
	return s.newError("Error", "the clock is not available, because a resumed script must repeat itself; "+
		`take the time from args, or from world.run("date", ["-u", "+%%FT%%TZ"])`)
}

// pinDatesToUTC makes UTC the local time. goja would use the zone of the process.
func (s *Script) pinDatesToUTC() {
	date := s.vm.Get("Date").ToObject(s.vm)
	prototype := date.Get("prototype").ToObject(s.vm)
	for _, field := range []string{"FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"} {
		must(prototype.Set("get"+field, prototype.Get("getUTC"+field)))
		must(prototype.Set("set"+field, prototype.Get("setUTC"+field)))
	}
	must(prototype.Set("getDay", prototype.Get("getUTCDay")))
	s.defineMethod(prototype, "getTimezoneOffset", func(call goja.FunctionCall) goja.Value {
		if s.program.BuiltIns > 0 && math.IsNaN(call.This.ToFloat()) {
			return goja.NaN()
		}
		return s.vm.ToValue(0)
	})
	const day, clock = "Mon Jan 02 2006", "15:04:05 GMT+0000 (Coordinated Universal Time)"
	for name, layout := range map[string]string{
		"toString":     day + " " + clock,
		"toDateString": day,
		"toTimeString": clock,
	} {
		s.defineMethod(prototype, name, func(call goja.FunctionCall) goja.Value {
			return s.formatDate(call.This, func(t time.Time) string { return t.Format(layout) })
		})
	}

	utc, localParse := s.callable(date.Get("UTC")), s.callable(date.Get("parse"))
	parse := func(text goja.Value) goja.Value {
		if s.program.BuiltIns == 0 {
			return s.invoke(localParse, s.vm.ToValue(withZone(text.String())))
		}
		return s.vm.ToValue(parseDate(text.String()))
	}
	construct, _ := goja.AssertConstructor(date)
	pinned := s.vm.ToValue(func(call goja.ConstructorCall) *goja.Object {
		args := call.Arguments
		if len(args) > 1 {
			args = []goja.Value{s.invoke(utc, args...)}
		} else if len(args) == 1 {
			if object, ok := args[0].(*goja.Object); ok && object.ClassName() != "Date" {
				args = []goja.Value{s.primitiveOf(object)}
			}
			if goja.IsString(args[0]) {
				args = []goja.Value{parse(args[0])}
			}
		}
		object, err := construct(call.NewTarget, args...)
		must(err)
		return object
	}).ToObject(s.vm)
	s.defineMethod(pinned, "parse", func(call goja.FunctionCall) goja.Value { return parse(call.Argument(0)) })
	for _, name := range []string{"name", "prototype", "UTC", "now"} {
		must(pinned.DefineDataProperty(name, date.Get(name), goja.FLAG_NOT_SET, goja.FLAG_NOT_SET, goja.FLAG_FALSE))
	}
	must(prototype.Set("constructor", pinned))
	must(s.vm.Set("Date", pinned))
}

// primitiveOf returns the number or the text that an object stands for as the argument of new Date.
func (s *Script) primitiveOf(object *goja.Object) goja.Value {
	if s.program.BuiltIns > 0 {
		// Only the operator + converts an object with no preference for either.
		const code = `(function (object) { const sum = object + 0; return typeof sum === "string" ? sum.slice(0, -1) : sum; })`
		return s.runInstaller(code, object)
	}
	if object.ClassName() == "Number" {
		return object
	}
	return object.ToString()
}

var (
	zonedDate = regexp.MustCompile(
		`(?i)^(\d{4}|[+-]\d{6})(-\d\d){0,2}$|\dZ$|\b(Z|UTC?|GMT|[ECMP][SD]T)\b|:\d\d(\.\d+)?\s*[+-]\d\d`)
	dateComment = regexp.MustCompile(`\([^)]*\)`)
	isoDateTime = regexp.MustCompile(`\dT\d`)
)

// withZone adds UTC to the text of a date that goja would read as local time. Only edition 0 uses it.
func withZone(text string) string {
	switch text = strings.TrimSpace(dateComment.ReplaceAllString(text, "")); {
	case zonedDate.MatchString(text):
		return text
	case isoDateTime.MatchString(text):
		return text + "Z"
	default:
		return text + " UTC"
	}
}

// formatDate formats a Date, or a number of milliseconds.
func (s *Script) formatDate(date goja.Value, format func(time.Time) string) goja.Value {
	millis := date.ToFloat()
	if math.IsNaN(millis) {
		return s.vm.ToValue("Invalid Date")
	}
	return s.vm.ToValue(format(time.UnixMilli(int64(millis)).UTC()))
}

// defineMethod adds a method that, like a built-in one, is not enumerable.
func (s *Script) defineMethod(object *goja.Object, name string, method nativeFunc) {
	must(object.DefineDataProperty(name, s.function(method), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
}

func (s *Script) defineClass(holder *goja.Object, name string, construct func(goja.ConstructorCall)) *goja.Object {
	class := s.vm.ToValue(func(call goja.ConstructorCall) *goja.Object {
		construct(call)
		return call.This
	}).ToObject(s.vm)
	must(holder.DefineDataProperty(name, class, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return class
}
