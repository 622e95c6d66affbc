package runtime

import (
	_ "embed"

	"github.com/dop251/goja"

	"github.com/glmflow/glmflow/internal/script/dialect"
)

//go:embed builtins.js
var builtInsCode string

// installEdition gives a program the built-ins that it was compiled for, so that a stored run replays as
// it began. Edition 0 has goja's. Edition 1 corrects and completes those where Node's differ.
func (s *Script) installEdition() {
	edition := s.program.BuiltIns
	if edition > dialect.BuiltIns {
		panic(s.newError("Error", "it needs edition %d of JavaScript's built-ins, and this glmflow has %d; upgrade glmflow",
			edition, dialect.BuiltIns))
	}
	if edition == 0 {
		return
	}
	s.correctSorting()
	s.correctNumbers()
	s.correctRegExp()
	s.correctJSON()
	s.correctLocaleCase()
	s.runInstaller(builtInsCode)
}

// runInstaller runs code that is one function, and calls that with args.
func (s *Script) runInstaller(code string, args ...goja.Value) goja.Value {
	install, err := s.vm.RunScript(codeName, code)
	must(err)
	return s.invoke(s.callable(install), args...)
}

func (s *Script) prototypeOf(class string) *goja.Object {
	return s.vm.Get(class).ToObject(s.vm).Get("prototype").ToObject(s.vm)
}

// replaceMethod puts method in the place of a built-in one, with the same name and length. It returns the old one.
func (s *Script) replaceMethod(holder *goja.Object, name string, method nativeFunc) nativeFunc {
	old := holder.Get(name).ToObject(s.vm)
	s.defineMethod(holder, name, method)
	for _, key := range []string{"name", "length"} {
		replaced := holder.Get(name).ToObject(s.vm)
		must(replaced.DefineDataProperty(key, old.Get(key), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	return asFunction(old)
}

// asFunction returns nil for a value that is no function. A call of the result throws into the script.
func asFunction(value goja.Value) nativeFunc {
	if _, ok := goja.AssertFunction(value); !ok {
		return nil
	}
	function, _ := value.Export().(nativeFunc)
	return function
}
