package facade_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
)

func TestEveryOperationIsDeclared(t *testing.T) {
	seen := map[string]bool{}
	for _, operation := range facade.Operations() {
		if len(operation.Names) == 0 || operation.Op.Operation().Names[0] != operation.Names[0] {
			t.Errorf("%s has no name, or two rows", operation.Op)
		}
		for _, name := range operation.Names {
			pattern := `(?m)^declare function ` + name + `[<(]`
			if owner, method, isMethod := strings.Cut(name, "."); isMethod {
				pattern = `(?m)^(declare )?(const|interface) ` + owner + `\b.*\n(\s.*\n)*?\s+` + method + `[<(]`
			}
			if seen[name] || !regexp.MustCompile(pattern).MatchString(facade.Declarations()) {
				t.Errorf("%s is used twice, or facade.d.ts does not declare it", name)
			}
			seen[name] = true
		}
	}
}
