package runner

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// homeToolchains are where installers put programs and libraries, and the files that choose their versions.
const homeToolchains = `go/bin sdk .goenv .gvm/gos .rustup .cargo/bin
	.pyenv .python-version .local/bin .local/lib .local/pipx/venvs .local/pipx/shared .local/share/pipx/venvs .local/share/pipx/shared
	.local/share/uv/python .local/share/uv/tools .local/share/pypoetry/venv Library/Python
	.nvm .nvmrc .node-version .volta .fnm .local/share/fnm .local/share/pnpm .bun/bin .deno/bin .npm-global/bin .npm-global/lib
	.rbenv .ruby-version .gem/ruby .local/share/gem/ruby .sdkman/candidates .jdks .ghcup .opam
	.asdf .tool-versions .local/share/mise .nix-profile`

// homeCaches hold code that the user's own builds run. A root that holds them doesn't make them writable.
const homeCaches = "go/pkg .cargo .cache .npm .m2 .gradle Library/Caches"

// Credentials are the places where the user's keys and tokens are kept. No command or tool reaches one, even
// inside a root or a toolchain, unless it is a root itself or holds that root. They need not exist.
func Credentials() []string {
	paths := []string{
		filepath.Join(cargoHome(), "credentials.toml"), filepath.Join(cargoHome(), "credentials"),
		filepath.Join(configHome(), "git/credentials"), filepath.Join(configHome(), "gh"),
	}
	for name := range strings.FieldsSeq(`.ssh .gnupg .aws .kube .docker .netrc .git-credentials .npmrc .nvm/.npmrc .pypirc .gem/credentials
		.m2/settings.xml .gradle/gradle.properties .local/share/keyrings .local/share/kwalletd .local/share/python_keyring
		.local/share/uv/credentials .password-store Library/Keychains`) {
		paths = append(paths, home(name))
	}
	if runtime.GOOS == "windows" { // Browsers and Windows itself keep theirs there.
		paths = append(paths, home("AppData"))
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) }) // There may be no home.
}

// credentials are those that the owner didn't make a root.
func (c *Command) credentials() []string {
	return slices.DeleteFunc(Credentials(), func(path string) bool {
		return slices.Contains(c.Roots, resolve(path)) || c.server != nil && slices.Contains(resolveAll(c.server.Read), resolve(path))
	})
}

// systemSecrets are the devices, and for root, whom file modes don't stop, what /etc keeps from other users.
func systemSecrets() []string {
	if os.Geteuid() != 0 {
		return []string{"/dev"}
	}
	return append(privateFiles(resolve("/etc")), "/dev")
}

func privateFiles(folder string) (paths []string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink != 0 {
			return nil //nolint:nilerr // What root can't read, its commands can't either.
		}
		if info, err := entry.Info(); err == nil && info.Mode()&0o004 == 0 {
			paths = append(paths, path)
			if entry.IsDir() {
				return fs.SkipDir
			}
		}
		return nil
	})
	return paths
}

// offerSystem lets the command read the operating system and the user's toolchains.
func (j *job) offerSystem(c Command) {
	paths := append(strings.Fields(settingFolders), toolchains(c)...)
	if !j.Namespaces {
		paths = append(paths, cargoSettingsIfHarmless())
	}
	j.offer(paths, c)
}

// toolchains are the system's programs, the user's, and the packages that those have downloaded.
func toolchains(c Command) []string {
	paths := append(strings.Fields(programFolders), goModules(), filepath.Join(cargoHome(), "registry/src"))
	for name := range strings.FieldsSeq(homeToolchains) {
		paths = append(paths, home(name))
	}
	for name := range strings.FieldsSeq(homeCaches) {
		if Within(resolve(home(name)), c.Roots...) {
			paths = append(paths, home(name))
		}
	}
	for _, d := range downloads() {
		paths = append(paths, d.from)
	}
	// What the environment names inside a root, such as a virtualenv, stays the project's to change.
	for _, path := range namedByEnvironment(c.Network) {
		if !Within(path, c.Roots...) && !Within(resolve(path), c.Roots...) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (j *job) offer(paths []string, c Command) {
	userHome := resolve(home(""))
	if userHome != "" {
		j.Links[home("")] = userHome
	}
	for _, path := range paths {
		target := resolve(path)
		if target == "" || target == "/" || Within(userHome, target) || Within(path, c.Hidden...) || Within(target, c.Hidden...) {
			continue
		}
		if path = filepath.Clean(path); path != target {
			if !Within(target, c.Roots...) && linksThrough(path, c.Roots, maxLinks) {
				continue // An earlier command may have chosen where it leads.
			}
			j.Links[path] = target
		}
		j.View[target] = readable
	}
}

const maxLinks = 40

// linksThrough reports whether the way to path follows a link that lies in one of roots.
func linksThrough(path string, roots []string, budget int) bool {
	for _, step := range append(ancestors(path), path) {
		target, err := os.Readlink(step)
		if err != nil {
			continue
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(step), target)
		}
		return budget == 0 || Within(step, roots...) || linksThrough(filepath.Join(target, strings.TrimPrefix(path, step)), roots, budget-1)
	}
	return false
}

func namedByEnvironment(network bool) (paths []string) {
	names := toolchainVariables
	if network {
		names += " " + caVariables
	}
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, filepath.SplitList(os.Getenv(name))...)
	}
	for _, folder := range filepath.SplitList(SearchPath()) {
		paths = append(paths, installation(filepath.Clean(folder))...)
	}
	return paths
}

// installation lists what the programs in a PATH entry need, and nothing else that lies beside it.
func installation(entry string) []string {
	prefix, userHome := filepath.Dir(entry), resolve(home(""))
	general := []string{home(".local"), home(".local/share"), home(".config"), home(".cache"), home("Library"), "/tmp", "/var", "/run"}
	switch {
	case slices.Contains(general, entry):
		return nil
	case filepath.Base(entry) != "bin" || Within(userHome, resolve(prefix)) || slices.Contains(general, prefix):
		return []string{entry}
	}
	paths := []string{entry}
	for name := range strings.FieldsSeq("lib lib64 libexec include share ssl pyvenv.cfg conda-meta") {
		paths = append(paths, filepath.Join(prefix, name))
	}
	// A Go or Java release needs its whole tree.
	for _, marker := range []string{"pkg/tool", "lib/modules"} {
		if resolve(filepath.Join(prefix, marker)) != "" {
			paths = append(paths, prefix)
		}
	}
	return paths
}
