package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/glmflow/glmflow/internal/workspace"
)

// DefaultQueue is the one that runs and workers use unless they name another.
const DefaultQueue = "glmflow"

// protocols are those by which git may reach a store. The others can run a program.
const protocols = "file:git:http:https:ssh"

// CheckServer says what is wrong with the address of a Temporal server and the name of a queue, or returns nil.
func CheckServer(address, queue string) error {
	host, port, err := net.SplitHostPort(address)
	number, _ := strconv.Atoi(port) // What is no number gives 0.
	if err != nil || host == "" || number < 1 || number > 65535 || strings.ContainsAny(host, "/@ ") {
		return errors.New("the address of the Temporal server must be HOST:PORT, such as localhost:7233; " +
			"a key goes in TEMPORAL_API_KEY")
	}
	if !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._/-]{0,199}$`).MatchString(queue) {
		return errors.New("--queue must be a name of up to 200 letters, digits and . _ / -")
	}
	return nil
}

// ResolveStore returns the address of a store that is given as a URL, a path, or the name of one of
// the workspace's remotes.
func ResolveStore(ctx context.Context, w *workspace.Workspace, store string) (string, error) {
	if isNameOrPath(store) {
		named, err := w.Git(ctx, workspace.Command{Args: []string{"config", "--get", "remote." + store + ".url"}})
		if err == nil {
			store = strings.TrimSpace(named)
		}
	}
	if isNameOrPath(store) {
		if !filepath.IsAbs(store) {
			store = filepath.Join(w.Root(), store)
		}
		if _, err := workspace.Root(store); err != nil {
			return "", fmt.Errorf("the store is neither a remote of this repository nor a folder; "+
				"make one with: git init --bare %s", store)
		}
	}
	return store, checkStore(store)
}

// isNameOrPath reports whether git would take the text neither for a URL nor for an option.
func isNameOrPath(store string) bool {
	return !strings.HasPrefix(store, "-") && !strings.Contains(store, ":")
}

// checkStore says what is wrong with a store's address, or returns nil. It never repeats the
// address, which may hold a key.
func checkStore(store string) error {
	malformed := errors.New("the store must be a git remote: " +
		"an https, ssh or file URL, user@host:path, or an absolute path")
	if strings.ContainsFunc(store, unicode.IsControl) {
		return malformed
	}
	if filepath.IsAbs(store) {
		return nil
	}
	if !strings.Contains(store, "://") {
		if !regexp.MustCompile(`^(\w[\w.-]*@)?\w[\w.-]*:[^-:][^@]*$`).MatchString(store) {
			return malformed
		}
		return nil
	}
	u, err := url.Parse(store)
	if err != nil || !slices.Contains(strings.Split(protocols, ":"), u.Scheme) {
		return malformed
	}
	// ssh would take these for options.
	if strings.HasPrefix(u.Host, "-") || strings.HasPrefix(u.User.Username(), "-") {
		return malformed
	}
	_, hasPassword := u.User.Password()
	if hasPassword || u.User != nil && u.Scheme != "ssh" || strings.ContainsAny(store, "?#") {
		return errors.New("the store's address may hold a key, and would be recorded and sent to workers; " +
			"take the user and any query out, and give the key to a git credential helper")
	}
	return nil
}
