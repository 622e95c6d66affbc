package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Machine is what confined processes need of this machine, whatever they work on.
type Machine struct {
	read, caches []string
	secrets      []string
}

// below returns the paths of names, which are parted by spaces.
func below(dir, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		if dir != "" {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// Secrets returns the usual places of credentials, and the private ones. They are part of no policy, unless
// its Grant names a path that holds or lies in one.
func Secrets(getenv func(string) string, private ...string) []string {
	home := getenv("HOME")
	config := cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	return resolved(slices.Concat(private, below("/etc", "shadow gshadow shadow- gshadow- ssl/private"),
		below(home, ".ssh .aws .azure .gnupg .kube .docker .netrc .git-credentials .pypirc .password-store .claude .claude.json .codex .gemini .zcode "+
			".cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties .local/share/keyrings "+
			".local/share/opencode .local/share/uv/credentials"),
		below(config, "gh gcloud op git/credentials")))
}

// Survey finds the system's folders, the user's tools and the build caches. private lists further secrets.
func Survey(getenv func(string) string, private ...string) Machine {
	home := getenv("HOME")
	named := func(names string) (paths []string) {
		for name := range strings.FieldsSeq(names) {
			paths = append(paths, filepath.SplitList(getenv(name))...)
		}
		return paths
	}
	config, cache := cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), cmp.Or(getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	m := Machine{secrets: Secrets(getenv, private...)}

	m.read = slices.Concat(
		below("/", "usr bin sbin lib lib32 lib64 libx32 etc opt nix gnu snap proc sys run/current-system etc/resolv.conf var/lib/dpkg home/linuxbrew"),
		below(home, ".gitconfig .gitignore .gitignore_global .tool-versions go sdk .nvm .volta .bun .deno .asdf .pyenv .rbenv .rustup .cargo .sdkman .local/bin .local/lib"),
		below(home+"/.local/share", "uv pipx pnpm mise fnm"), below(config, "git go/env mise"),
		named("GOROOT GOPATH JAVA_HOME CARGO_HOME RUSTUP_HOME NVM_DIR PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX NODE_PATH PYTHONPATH LD_LIBRARY_PATH GIT_CONFIG_GLOBAL "+
			"SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT"),
		withoutCredentials(slices.Concat(below(home, ".npmrc .yarnrc .yarnrc.yml .pip/pip.conf"), below(config, "pip/pip.conf uv/uv.toml"))),
		installations(resolved(named("PATH")), resolved(slices.Concat([]string{home, os.TempDir()}, below(home, ".local")))))

	goPath := cmp.Or(append(named("GOPATH"), filepath.Join(home, "go"))...)
	usual := slices.Concat(below(cache, "go-build"), below(goPath, "pkg"), below(home, ".npm"))
	for _, dir := range usual {
		if filepath.IsAbs(dir) && hasProgram(named("PATH"), map[bool]string{true: "npm", false: "go"}[filepath.Base(dir) == ".npm"]) {
			_ = os.MkdirAll(dir, 0o755) // Only what exists can be allowed.
		}
	}
	m.caches = slices.Concat(usual, named("GOCACHE GOMODCACHE npm_config_cache NPM_CONFIG_CACHE PIP_CACHE_DIR UV_CACHE_DIR CCACHE_DIR"), goCaches(filepath.Join(config, "go", "env")),
		below(cache, "golangci-lint staticcheck gopls goimports pip uv pypoetry yarn pnpm node node-gyp typescript deno ccache sccache zig"),
		below(home, ".cargo/registry .cargo/git .cargo/.package-cache .cargo/.package-cache-mutate .cargo/.global-cache .m2/repository .gradle/caches "+
			".bun/install/cache .local/share/pnpm/store"), []string{"/dev/shm"})
	return m
}

func hasProgram(folders []string, name string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}

// installations returns the folders of the PATH, and for a bin what lies beside it, unless that would be one of the wide folders.
func installations(folders, wide []string) (paths []string) {
	holdsWide := func(dir string) bool {
		return slices.ContainsFunc(wide, func(other string) bool { return Holds(dir, other) })
	}
	for _, folder := range folders {
		if parent := filepath.Dir(folder); filepath.Base(folder) == "bin" && !holdsWide(parent) {
			paths = append(paths, parent)
		} else if !holdsWide(folder) {
			paths = append(paths, folder)
		}
	}
	return paths
}

// withoutCredentials returns those of a package manager's settings that hold no token or password.
func withoutCredentials(files []string) []string {
	credential := regexp.MustCompile(`(?i)auth|token|password|://[^/\s]+@`)
	return slices.DeleteFunc(files, func(file string) bool {
		data, err := os.ReadFile(file)
		return err != nil || credential.Match(data)
	})
}

// goCaches returns those that go env -w has set.
func goCaches(file string) (paths []string) {
	data, _ := os.ReadFile(file) // Most people have none.
	for _, found := range regexp.MustCompile(`(?m)^(GOCACHE|GOMODCACHE|GOPATH)=(.+)$`).FindAllStringSubmatch(string(data), -1) {
		paths = append(paths, filepath.Join(found[2], map[string]string{"GOPATH": "pkg"}[found[1]]))
	}
	return paths
}

// A Grant is what one kind of process is given besides what the Machine needs.
type Grant struct {
	// Read and Write are allowed as they are, secrets and all.
	Read, Write []string
	// Around is readable but for the secrets in it.
	Around []string
	// Guarded must not become writable by lying in a cache.
	Guarded []string
	NoTCP   bool
}

// Policy returns the policy for a grant.
func (m Machine) Policy(grant Grant) *Policy {
	return &Policy{
		Read:  append(without(slices.Concat(m.read, grant.Around), m.secrets), resolved(grant.Read)...),
		Write: append(without(m.caches, slices.Concat(m.secrets, resolved(grant.Guarded))), resolved(grant.Write)...),
		// The sockets answer for the names of hosts and users.
		Devices: resolved(strings.Fields("/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx " +
			"/run/nscd/socket /run/systemd/resolve/io.systemd.Resolve")),
		NoTCP: grant.NoTCP,
	}
}
