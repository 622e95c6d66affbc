package setup

import (
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/ordered"
	"github.com/glmflow/glmflow/internal/process/sandbox"
)

// Some clients hide variables from their servers. An entry then names those that glmflow needs, and
// never holds a value.

func certificateVariables() []string { return strings.Fields(sandbox.CertificateVariables) }

// neededVariables names all that a server must inherit to use the same keys, settings, journal, network and
// toolchains as the terminal.
func neededVariables(settings config.Settings) (names []string) {
	ordered.AddOnce(&names, slices.Concat(
		[]string{"GLMFLOW_HOME", "GLMFLOW_MODEL", "XDG_STATE_HOME", "ALL_PROXY", "all_proxy"},
		settings.ProviderVariables(),
		settings.PassedVariables(),
		config.MachineVariables(),
		config.ProxyVariables(),
		certificateVariables(),
	)...)
	for _, agent := range settings.Agents {
		ordered.AddOnce(&names, agent.PassEnv...)
	}
	for _, server := range settings.ToolServers {
		ordered.AddOnce(&names, server.PassEnv...)
		ordered.AddOnce(&names, server.TokenEnv)
	}
	slices.Sort(names)
	return names
}

// WithoutBlanks returns a server's environment without the empty variables that Gemini CLI's entry makes of
// those that are not set. Many programs take an empty path of certificates to mean that none is trusted.
func WithoutBlanks(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return value == "" && slices.Contains(certificateVariables(), name)
	})
}
