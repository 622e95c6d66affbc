package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CertificateVariables names, between spaces, those that lead programs to the certificates which they trust.
const CertificateVariables = "SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE REQUESTS_CA_BUNDLE " +
	"GIT_SSL_CAINFO PIP_CERT"

// A Machine is what confined processes need of this machine, whatever they work on.
type Machine struct {
	// read holds the system's folders and the user's tools.
	read []string
	// caches holds the folders that builds write to.
	caches []string
	// secrets is left out of both.
	secrets []string
	// linked holds the links on the PATH whose targets lie outside read.
	linked []string
	// env is the user's environment.
	env environment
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

func (e environment) dataDir() string {
	return cmp.Or(e("XDG_DATA_HOME"), filepath.Join(e.home(), ".local", "share"))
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
	return Resolved(slices.Concat(
		private,
		below("/etc", "shadow gshadow shadow- gshadow- ssl/private"),
		below(env.home(),
			".ssh .aws .azure .gnupg .kube .docker .netrc .git-credentials .pypirc .password-store",
			".claude .claude.json .codex .gemini .zcode",
			".cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties",
			".local/share/keyrings .local/share/opencode .local/share/uv/credentials"),
		below(env("CARGO_HOME"), "credentials credentials.toml"),
		below(env.configDir(), "gh gcloud op git/credentials"),
	))
}

// Survey finds the system's folders, the user's tools and the build caches. private lists further secrets.
func Survey(getenv func(string) string, private ...string) Machine {
	m := Machine{secrets: Secrets(getenv, private...), read: findTools(getenv), caches: findCaches(getenv), env: getenv}
	m.linked = linksOutOf(m.env.paths("PATH"), Resolved(m.read))
	return m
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
			".m2/toolchains.xml .nvm .volta .bun .deno .asdf .pyenv .rbenv .rustup .cargo .sdkman .local/bin .local/lib"),
		below(home+"/.local/share", "uv pipx pnpm mise fnm"),
		below(env.configDir(), "git go/env mise"),
		env.paths(
			"GOROOT GOPATH JAVA_HOME CARGO_HOME RUSTUP_HOME NVM_DIR PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX",
			"NODE_PATH PYTHONPATH LD_LIBRARY_PATH GIT_CONFIG_GLOBAL",
			CertificateVariables),
		withoutCredentials(env.packageSettings()),
		toolsOfTheUser(env),
		installations(env.paths("PATH"), Resolved(wide)),
	)
}

// installations returns the folders of the PATH. For one named bin it adds the parent, which holds the
// libraries too. It never returns a folder that is, or holds, one of the wide ones. The paths lead through the
// same links as the PATH does, so that a policy can refuse to follow those.
func installations(folders, wide []string) (paths []string) {
	holdsWide := func(dir string) bool {
		return slices.ContainsFunc(wide, func(other string) bool { return Holds(dir, other) })
	}
	for _, folder := range folders {
		target, err := filepath.EvalSymlinks(folder)
		switch {
		case err != nil:
		case filepath.Base(target) == "bin" && !holdsWide(filepath.Dir(target)):
			paths = append(paths, folder+"/..")
		case !holdsWide(target):
			paths = append(paths, folder)
		}
	}
	return paths
}

// linksOutOf returns the links in some folders that lead to programs outside the readable paths.
func linksOutOf(folders, readable []string) (links []string) {
	var seen []string
	for _, folder := range folders {
		dir, err := filepath.EvalSymlinks(folder)
		if err != nil || slices.Contains(seen, dir) {
			continue
		}
		seen = append(seen, dir)
		entries, _ := os.ReadDir(dir) // What cannot be listed has no tools.
		for _, entry := range entries {
			if entry.Type() != os.ModeSymlink {
				continue
			}
			link := filepath.Join(folder, entry.Name())
			target, err := filepath.EvalSymlinks(link)
			if err == nil && !AnyHolds(readable, target) && isProgram(target) {
				links = append(links, link)
			}
		}
	}
	return links
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o111 != 0
}

// A Grant is what one kind of process is given besides what the Machine needs.
type Grant struct {
	// Read may be read, with any secrets in it.
	Read []string
	// Write may be read and written, with any secrets in it.
	Write []string
	// Around may be read, but for the secrets in it.
	Around []string
	// Guarded is what other agents may write to. It does not become writable by lying in a cache, and as in
	// Write, no link in it is followed.
	Guarded []string
	// Protected is the user's. It does not become writable by lying in a cache either.
	Protected []string
	// NoTCP refuses to connect and to listen.
	NoTCP bool
	// Mounts is as in a Policy.
	Mounts *Mounts
}

// UsesTmp reports whether a grant's processes write to something in /tmp, or read all of it. They then need the real one.
func (m Machine) UsesTmp(grant Grant) bool {
	isInTmp := func(path string) bool { return Holds(Tmp, path) }
	return slices.ContainsFunc(Resolved(slices.Concat(grant.Write, grant.Guarded, m.caches)), isInTmp) ||
		AnyHolds(Resolved(slices.Concat(grant.Write, grant.Read)), Tmp)
}

// Policy returns the policy for a grant.
func (m Machine) Policy(grant Grant) *Policy {
	guarded := Resolved(grant.Guarded)
	writable := slices.Concat(guarded, Resolved(slices.Concat(grant.Write, m.caches)))
	notWritable := slices.Concat(m.secrets, guarded, Resolved(grant.Protected))
	follow := func(paths ...[]string) []string { return resolvedOutside(slices.Concat(paths...), writable) }
	return &Policy{
		Read:  append(without(follow(m.read, m.linked, grant.Around), m.secrets), follow(grant.Read)...),
		Write: append(without(follow(m.caches), notWritable), follow(grant.Write)...),
		// The sockets answer for the names of hosts and users.
		Devices: Resolved(strings.Fields("/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx " +
			"/run/nscd/socket /run/systemd/resolve/io.systemd.Resolve")),
		NoTCP:  grant.NoTCP,
		Mounts: grant.Mounts,
	}
}
