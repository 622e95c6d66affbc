package config

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Tag returns a short word that tells this state folder from others, and does not give its path away.
func (s Settings) Tag() string {
	folder, err := filepath.EvalSymlinks(s.StateDir)
	if err != nil {
		folder = s.StateDir
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(folder)))
}

// FolderVariables returns, as NAME=value, what leads any process to the same state and settings, whatever
// its other variables say.
func (s Settings) FolderVariables() []string {
	if s.environ.get("GLMFLOW_HOME") != "" {
		return []string{"GLMFLOW_HOME=" + s.StateDir}
	}
	return []string{
		"GLMFLOW_HOME=", "XDG_STATE_HOME=" + filepath.Dir(s.StateDir), "XDG_CONFIG_HOME=" + filepath.Dir(s.ConfigDir),
	}
}

// ProxyVariables returns the names of those that may hold the address of a proxy.
func ProxyVariables() []string {
	return []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"}
}

// MachineVariables returns the names of those that say who the user is, where things are, and what a script may use.
func MachineVariables() []string {
	return strings.Fields(`PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE LD_LIBRARY_PATH
		XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME SSL_CERT_FILE SSL_CERT_DIR NO_PROXY no_proxy
		XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS DISPLAY WAYLAND_DISPLAY
		GOPATH GOROOT JAVA_HOME CARGO_HOME RUSTUP_HOME VIRTUAL_ENV CONDA_PREFIX
		GLMFLOW_SCRIPT_SECONDS GLMFLOW_SCRIPT_MIB ` + NoProjectVariable)
}

// LastingVariables returns, as NAME=value, the part of the environment that is stored for work which the
// system's scheduler starts: the MachineVariables, proxies and folders. It holds no key and no password.
func (s Settings) LastingVariables() []string {
	var kept []string
	for _, name := range slices.Concat(MachineVariables(), ProxyVariables()) {
		value := s.environ.get(name)
		hasPassword := slices.Contains(ProxyVariables(), name) && len(urlCredentials(value)) > 0
		if value != "" && !hasPassword {
			kept = append(kept, name+"="+value)
		}
	}
	return append(kept, s.FolderVariables()...)
}

// PassedVariables returns the names that pass_env lists.
func (s Settings) PassedVariables() []string { return slices.Clone(s.passEnv) }
