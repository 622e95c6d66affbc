package mcp

import "github.com/glmflow/glmflow/internal/view"

// detailsOf returns what a yes to an approval would allow. Past limit characters it says that it is cut, and where
// the rest is.
func detailsOf(open view.Question, limit int) string {
	return cutWithDirections(open.DetailsText(), limit+1,
		`read the part "questions"; your user sees all of it with: glmflow show `+view.ShortID(open.Run))
}
