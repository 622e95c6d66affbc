package typecheck

import (
	"embed"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/microsoft/typescript-go/shim/ast"
	"github.com/microsoft/typescript-go/shim/compiler"
)

// libraries gives the files that declare ES2022, by name. They take most of the time of a first
// check and never change once bound, so all checks in a process share them.
var libraries = sync.OnceValues(loadLibraries)

// maxLoaders bounds the goroutines that parse libraries. One file is half of the work, so more
// would only wait for it.
const maxLoaders = 4

func loadLibraries() (map[string]*ast.SourceFile, error) {
	bundle := compiler.NewHost(embed.FS{})
	// The largest goes first, so that the rest are parsed beside it.
	names := []string{"lib.es5.d.ts", "lib.decorators.d.ts", "lib.decorators.legacy.d.ts"}
	for _, name := range compiler.LibNames() {
		if name >= "lib.es2015" && name < "lib.es2023" && !strings.Contains(name, ".full.") {
			names = append(names, name)
		}
	}

	files := make([]*ast.SourceFile, len(names))
	errs := make([]error, min(runtime.GOMAXPROCS(0), maxLoaders))
	var next atomic.Int32
	var loaders sync.WaitGroup
	for loader := range errs {
		loaders.Go(func() {
			defer func() {
				if r := recover(); r != nil {
					errs[loader] = fmt.Errorf("load TypeScript's libraries: %v", r)
				}
			}()
			for i := int(next.Add(1)) - 1; i < len(names); i = int(next.Add(1)) - 1 {
				files[i] = bundle.GetSourceFile(parseOptions(bundle.DefaultLibraryPath() + "/" + names[i]))
				compiler.BindSourceFile(files[i])
			}
		})
	}
	loaders.Wait()
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}

	byName := make(map[string]*ast.SourceFile, len(files))
	for _, file := range files {
		byName[file.FileName()] = file
	}
	return byName, nil
}

func parseOptions(path string) ast.SourceFileParseOptions {
	return ast.SourceFileParseOptions{FileName: path, Path: compiler.Path(path)}
}

func parse(path, text string) *ast.SourceFile {
	return compiler.ParseSourceFile(parseOptions(path), text)
}

// host serves files that are already parsed, over an empty file system.
type host struct {
	compiler.Host
	libraries      map[string]*ast.SourceFile
	facade, script *ast.SourceFile
}

func (h host) GetSourceFile(opts ast.SourceFileParseOptions) *ast.SourceFile {
	switch opts.FileName {
	case facadePath:
		return h.facade
	case scriptPath:
		return h.script
	}
	return h.libraries[opts.FileName]
}

func newProgram(facade, script *ast.SourceFile) (*compiler.Program, error) {
	libs, err := libraries()
	if err != nil {
		return nil, err
	}
	options := &compiler.Options{
		Strict:       compiler.True,
		Target:       compiler.ScriptTargetES2022,
		Module:       compiler.ModuleKindESNext,
		Lib:          []string{"lib.es2022.d.ts"},
		Types:        []string{},
		NoEmit:       compiler.True,
		SkipLibCheck: compiler.True,
	}
	return compiler.NewProgram(compiler.ProgramOptions{
		Host:   host{compiler.NewHost(embed.FS{}), libs, facade, script},
		Config: compiler.NewCommandLine(options, []string{facadePath, scriptPath}),
		// One checker, on the caller's goroutine, where a panic can be recovered.
		SingleThreaded: compiler.True,
	}), nil
}
