package doctor

import (
	"path/filepath"
	"testing"

	"github.com/glmflow/glmflow/internal/view"
)

func TestFreeSpaceIsGraded(t *testing.T) {
	for free, want := range map[float64]string{0: view.GradeProblem, 5e8: view.GradeWarning, 2e9: view.GradeOK} {
		if got := diskFinding(free, nil); got.Grade != want {
			t.Errorf("%g bytes: %+v", free, got)
		}
	}
	if got := diskFinding(freeBytes(filepath.Join(t.TempDir(), "missing"))); got.Grade != view.GradeSkipped {
		t.Errorf("a missing folder: %+v", got)
	}
}
