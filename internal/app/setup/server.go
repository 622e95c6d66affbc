package setup

import (
	"fmt"
	"strings"

	"github.com/glmflow/glmflow/internal/config"
)

const (
	// timeoutSeconds leaves a minute beyond the longest wait that a tool allows.
	timeoutSeconds = 660
	timeoutMs      = timeoutSeconds * 1000
)

// A server is what an entry tells a client about glmflow. The functions here write it in each client's form.
type server struct {
	// command starts it.
	command string
	// settings reads the user's. Only an entry that depends on them calls it, so broken settings hinder no other.
	settings func() (config.Settings, error)
}

// stdioEntry gives the form that most clients share. An empty timeoutKey means that the client has none.
func stdioEntry(timeoutKey string) func(server) (string, error) {
	return func(s server) (string, error) {
		entry := `{"type":"stdio","command":` + quote(s.command) + `,"args":["mcp"]`
		if timeoutKey != "" {
			entry += fmt.Sprintf(",%s:%d", quote(timeoutKey), timeoutMs)
		}
		return entry + "}", nil
	}
}

func openCodeEntry(s server) (string, error) {
	return fmt.Sprintf(`{"type":"local","command":[%s,"mcp"],"timeout":%d}`, quote(s.command), timeoutMs), nil
}

func qwenEntry(s server) (string, error) {
	return fmt.Sprintf(`{"command":%s,"args":["mcp"],"timeout":%d}`, quote(s.command), timeoutMs), nil
}

// geminiEntry refers to the paths of certificates, which Gemini CLI would hide as secrets. It must not refer to a
// key, or to a proxy that may have a password: "gemini mcp add" saves the project's file with the values filled in.
func geminiEntry(s server) (string, error) {
	var members []string
	for _, name := range certificateVariables() {
		members = append(members, quote(name)+":"+quote("${"+name+":-}"))
	}
	return fmt.Sprintf(`{"command":%s,"args":["mcp"],"timeout":%d,"env":{%s}}`,
		quote(s.command), timeoutMs, strings.Join(members, ",")), nil
}

// codexEntry names every variable that matters, since Codex passes on few others.
func codexEntry(s server) (string, error) {
	settings, err := s.settings()
	if err != nil {
		return "", err
	}
	var names []string
	for _, name := range neededVariables(settings) {
		names = append(names, quote(name))
	}
	return fmt.Sprintf("command = %s\nargs = [\"mcp\"]\ntool_timeout_sec = %d\nenv_vars = [%s]\n",
		quote(s.command), timeoutSeconds, strings.Join(names, ", ")), nil
}
