package schedule

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/workflow"
)

// pins holds the digests of a script, of the workflows that it runs and of its roles, by what messages call each.
type pins map[string]string

// pinsOf takes the digests from a launch that is prepared, so they are those of what runs, whatever happens
// to the files.
func pinsOf(input workflow.Input) pins {
	if input.Program == nil {
		return nil
	}
	digest := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	p := pins{"script " + input.Program.Name: digest(input.Program.Source)}
	for name, child := range input.Program.Children {
		p["workflow "+name] = digest(child.Source)
	}
	for name, role := range input.Roles {
		if role.Problem == "" {
			p["role "+name] = digest(plainjson.Text(role))
		}
	}
	return p
}

// differences names, in order, what has changed, come or gone.
func (p pins) differences(now pins) []string {
	all := pins{}
	maps.Copy(all, p)
	maps.Copy(all, now)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return p[name] == now[name] })
}
