package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/workspace"
)

// Trust lets the settings of the workspace dir that can run programs or redirect keys take effect,
// as they are now. confirm gets them first, and may refuse. With revoke, it takes that back.
func Trust(environ []string, dir string, revoke bool, confirm func(config.Project) error) (config.Project, error) {
	root, err := workspace.Root(dir)
	if err != nil {
		return config.Project{}, err
	}
	settings, err := config.Load(environ, root)
	project := settings.Project
	if err != nil {
		return project, err
	}
	if revoke {
		if err := os.Remove(project.Record); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return project, err
		}
		project.Trusted = false
		return project, nil
	}
	if project.Text == "" || project.Trusted {
		return project, nil
	}
	if err := confirm(project); err != nil {
		return project, err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(project.Record), 0o700),
		os.WriteFile(project.Record, []byte(project.Digest), 0o600)); err != nil {
		return project, fmt.Errorf("record the trust: %w", err)
	}
	// Only now are they read, and ones with a fault would stop every command.
	if _, err := config.Load(environ, root); err != nil {
		return project, errors.Join(err, os.Remove(project.Record))
	}
	project.Trusted = true
	return project, nil
}
