package setup

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Command returns how a client should start this binary: by its plain name if PATH leads to it,
// which suits a file that a team shares, and otherwise by its absolute path.
func Command() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find the path of glmflow: %w", err)
	}
	if found, err := exec.LookPath("glmflow"); err == nil && sameFile(found, self) {
		return "glmflow", nil
	}
	return self, nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// commandWarnings knows the folders of "go run" by their names: go-build, and go-build with digits.
func commandWarnings(command string) []string {
	isBuildFolder := func(name string) bool { return strings.TrimRight(name, "0123456789") == "go-build" }
	if !slices.ContainsFunc(strings.Split(filepath.ToSlash(command), "/"), isBuildFolder) {
		return nil
	}
	return []string{
		command + " was built by go run, and will be deleted; install glmflow, and put its path in the entry",
	}
}
