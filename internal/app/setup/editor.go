package setup

import (
	"os"
	"path/filepath"

	"github.com/glmflow/glmflow/facade"
)

// tsconfig has the options of the check. With moduleDetection, each script has a scope of its own
// and may await at the top level.
const tsconfig = `{
  "compilerOptions": {
    "strict": true,
    "noEmit": true,
    "target": "es2022",
    "lib": ["es2022"],
    "module": "esnext",
    "moduleDetection": "force",
    "types": []
  },
  "include": ["facade.d.ts", "workflows/*.ts", "../.zcode/workflows/*.ts"]
}
`

// zcodeTSConfig is needed because an editor looks for a tsconfig.json only in the folders above a script.
const zcodeTSConfig = `{ "extends": "../../.glmflow/tsconfig.json" }
`

func editorFiles(root string) []wantedFile {
	files := []wantedFile{
		{path: ".glmflow/facade.d.ts", revise: func(existing) ([]byte, string, error) {
			return []byte(facade.Declarations()), "types for editors", nil
		}},
		unlessFound(".glmflow/tsconfig.json", tsconfig),
	}
	if info, err := os.Stat(filepath.Join(root, ".zcode", "workflows")); err == nil && info.IsDir() {
		files = append(files, unlessFound(".zcode/workflows/tsconfig.json", zcodeTSConfig))
	}
	return files
}

func unlessFound(path, text string) wantedFile {
	return wantedFile{path: path, revise: func(old existing) ([]byte, string, error) {
		if old.found && !old.holds([]byte(text)) {
			return nil, "it has your own settings", nil
		}
		return []byte(text), "settings for editors", nil
	}}
}
