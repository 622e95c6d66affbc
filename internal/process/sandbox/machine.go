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
	// read holds the system's folders and the user's tools.
	read []string
	// caches holds the folders that builds write to.
	caches []string
	// secrets is left out of both.
	secrets []string
}

// below returns the paths in dir of the names, which are parted by spaces. An empty dir has none.
func below(dir string, names ...string) (paths []string) {
	if dir == "" {
		return nil
	}
	for name := range strings.FieldsSeq(strings.Join(names, " ")) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// An environment gives the value of each of the user's variables.
type environment func(name string) string

func (e environment) home() string { return e("HOME") }

func (e environment) configDir() string {
	return cmp.Or(e("XDG_CONFIG_HOME"), filepath.Join(e.home(), ".config"))
}

func (e environment) cacheDir() string {
	return cmp.Or(e("XDG_CACHE_HOME"), filepath.Join(e.home(), ".cache"))
}

// paths returns all that the variables list. Their names are parted by spaces.
func (e environment) paths(names ...string) (paths []string) {
	for name := range strings.FieldsSeq(strings.Join(names, " ")) {
		paths = append(paths, filepath.SplitList(e(name))...)
	}
	return paths
}

// Secrets returns the usual places of credentials, and the private ones. They are part of no policy, unless
// its Grant names a path that holds or lies in one.
func Secrets(getenv func(string) string, private ...string) []string {
	env := environment(getenv)
	return resolved(slices.Concat(
		private,
		below("/etc", "shadow gshadow shadow- gshadow- ssl/private"),
		below(env.home(),
			".ssh .aws .azure .gnupg .kube .docker .netrc .git-credentials .pypirc .password-store",
			".claude .claude.json .codex .gemini .zcode",
			".cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties",
			".local/share/keyrings .local/share/opencode .local/share/uv/credentials"),
		below(env.configDir(), "gh gcloud op git/credentials"),
	))
}

// Survey finds the system's folders, the user's tools and the build caches. private lists further secrets.
func Survey(getenv func(string) string, private ...string) Machine {
	return Machine{secrets: Secrets(getenv, private...), read: findTools(getenv), caches: findCaches(getenv)}
}

// findTools returns what programs need to read in order to run.
func findTools(env environment) []string {
	home := env.home()
	// These hold too much else to be allowed just because they have a bin folder on the PATH.
	wide := slices.Concat([]string{home, os.TempDir()}, below(home, ".local"))
	return slices.Concat(
		below("/",
			"usr bin sbin lib lib32 lib64 libx32 etc opt nix gnu snap proc sys",
			"run/current-system etc/resolv.conf var/lib/dpkg home/linuxbrew"),
		below(home,
			".gitconfig .gitignore .gitignore_global .tool-versions go sdk",
			".nvm .volta .bun .deno .asdf .pyenv .rbenv .rustup .cargo .sdkman .local/bin .local/lib"),
		below(home+"/.local/share", "uv pipx pnpm mise fnm"),
		below(env.configDir(), "git go/env mise"),
		env.paths(
			"GOROOT GOPATH JAVA_HOME CARGO_HOME RUSTUP_HOME NVM_DIR PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX",
			"NODE_PATH PYTHONPATH LD_LIBRARY_PATH GIT_CONFIG_GLOBAL",
			"SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT"),
		withoutCredentials(slices.Concat(
			below(home, ".npmrc .yarnrc .yarnrc.yml .pip/pip.conf"),
			below(env.configDir(), "pip/pip.conf uv/uv.toml"),
		)),
		installations(resolved(env.paths("PATH")), resolved(wide)),
	)
}

// findCaches returns the folders that builds write to. It makes those of Go and npm if they are missing.
func findCaches(env environment) []string {
	home := env.home()
	goPath := cmp.Or(append(env.paths("GOPATH"), filepath.Join(home, "go"))...)
	ofGo := slices.Concat(below(env.cacheDir(), "go-build"), below(goPath, "pkg"))
	ofNPM := below(home, ".npm")
	makeCaches(env, "go", ofGo)
	makeCaches(env, "npm", ofNPM)
	return slices.Concat(
		ofGo,
		ofNPM,
		env.paths("GOCACHE GOMODCACHE npm_config_cache NPM_CONFIG_CACHE PIP_CACHE_DIR UV_CACHE_DIR CCACHE_DIR"),
		goCaches(filepath.Join(env.configDir(), "go", "env")),
		below(env.cacheDir(),
			"golangci-lint staticcheck gopls goimports pip uv pypoetry",
			"yarn pnpm node node-gyp typescript deno ccache sccache zig"),
		below(home,
			".cargo/registry .cargo/git .cargo/.package-cache .cargo/.package-cache-mutate .cargo/.global-cache",
			".m2/repository .gradle/caches .bun/install/cache .local/share/pnpm/store"),
		[]string{"/dev/shm"},
	)
}

// makeCaches makes the folders of a program that is installed, since only what exists can be allowed.
func makeCaches(env environment, program string, dirs []string) {
	if !hasProgram(env.paths("PATH"), program) {
		return
	}
	for _, dir := range dirs {
		if filepath.IsAbs(dir) {
			_ = os.MkdirAll(dir, 0o755) // If it cannot be made, the program could not make it either.
		}
	}
}

func hasProgram(folders []string, name string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}

// installations returns the folders of the PATH. For one named bin it returns the parent, which holds
// the libraries too. It never returns a folder that is, or holds, one of the wide ones.
func installations(folders, wide []string) (paths []string) {
	holdsWide := func(dir string) bool {
		return slices.ContainsFunc(wide, func(other string) bool { return Holds(dir, other) })
	}
	for _, folder := range folders {
		parent := filepath.Dir(folder)
		if filepath.Base(folder) == "bin" && !holdsWide(parent) {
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

// goCaches returns the caches that go env -w has written to a file.
func goCaches(file string) (paths []string) {
	data, _ := os.ReadFile(file) // Most people have none.
	setting := regexp.MustCompile(`(?m)^(GOCACHE|GOMODCACHE|GOPATH)=(.+)$`)
	for _, found := range setting.FindAllStringSubmatch(string(data), -1) {
		name, dir := found[1], found[2]
		if name == "GOPATH" {
			dir = filepath.Join(dir, "pkg")
		}
		paths = append(paths, filepath.Clean(dir))
	}
	return paths
}

// A Grant is what one kind of process is given besides what the Machine needs.
type Grant struct {
	// Read may be read, with any secrets in it.
	Read []string
	// Write may be read and written, with any secrets in it.
	Write []string
	// Around may be read, but for the secrets in it.
	Around []string
	// Guarded must not become writable by lying in a cache.
	Guarded []string
	// NoTCP refuses to connect and to listen.
	NoTCP bool
}

// Policy returns the policy for a grant.
func (m Machine) Policy(grant Grant) *Policy {
	notWritable := slices.Concat(m.secrets, resolved(grant.Guarded))
	return &Policy{
		Read:  append(without(slices.Concat(m.read, grant.Around), m.secrets), resolved(grant.Read)...),
		Write: append(without(m.caches, notWritable), resolved(grant.Write)...),
		// The sockets answer for the names of hosts and users.
		Devices: resolved(strings.Fields("/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx " +
			"/run/nscd/socket /run/systemd/resolve/io.systemd.Resolve")),
		NoTCP: grant.NoTCP,
	}
}
