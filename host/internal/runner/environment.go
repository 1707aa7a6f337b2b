package runner

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The host's variables that commands keep, by purpose.
const (
	localeVariables = "TERM LANG LC_ALL LC_CTYPE TZ"
	// Each of these names a toolchain's folder.
	toolchainVariables = `GOROOT RUSTUP_HOME PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX NVM_DIR FNM_DIR VOLTA_HOME RBENV_ROOT GEM_HOME
		ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR SDKMAN_DIR JAVA_HOME MAVEN_HOME DOTNET_ROOT DEVELOPER_DIR SDKROOT`
	// These choose a version, or say where a cache is until the sandbox moves it.
	versionVariables = "GOTOOLCHAIN RUSTUP_TOOLCHAIN PYENV_VERSION RBENV_VERSION GOPATH GOMODCACHE GOCACHE CARGO_HOME"
	proxyVariables   = "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy"
	// Each of these names a file or folder of certificates.
	caVariables = `SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS
		GIT_SSL_CAINFO PIP_CERT CARGO_HTTP_CAINFO`

	// unattended keeps programs from waiting for a person.
	unattended = `PAGER=cat GIT_PAGER=cat EDITOR=false VISUAL=false GIT_EDITOR=true GIT_TERMINAL_PROMPT=0
		PIP_NO_INPUT=1 DEBIAN_FRONTEND=noninteractive npm_config_update_notifier=false`
)

// inherit starts the job's environment with what is harmless in the host's.
func (j *job) inherit(network bool, proxy []string) {
	j.Env = slices.Concat(hostVariables(localeVariables, userVariables, toolchainVariables, versionVariables), strings.Fields(unattended))
	if network {
		j.Env = slices.Concat(j.Env, proxy, hostVariables(caVariables))
	}
	j.setenv("PATH", SearchPath())
	j.setenv("PWD", j.Dir)
	for name := range strings.FieldsSeq(tempVariables) {
		j.setenv(name, j.Temp)
	}
}

func (r *Runner) proxy() []string {
	if r.opts.Proxy != nil {
		return r.opts.Proxy
	}
	return hostVariables(proxyVariables)
}

func hostVariables(lists ...string) (pairs []string) {
	for name := range strings.FieldsSeq(strings.Join(lists, " ")) {
		if value, ok := os.LookupEnv(name); ok {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

// SearchPath is the PATH that commands get: the host's, without relative entries.
func SearchPath() string {
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return !filepath.IsAbs(folder) })
	if len(folders) == 0 {
		return systemPath // To a shell, an empty PATH means the working folder.
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}

// trustedProgram finds a program where no command could have put it, or returns "".
func trustedProgram(name string, roots []string) string {
	for _, folder := range slices.Concat(filepath.SplitList(systemPath), filepath.SplitList(SearchPath())) {
		path, err := exec.LookPath(filepath.Join(folder, name))
		if err == nil && (Within(folder, "/usr", "/bin") || !Within(path, roots...) && !Within(resolve(path), roots...)) {
			return path
		}
	}
	return ""
}

// inHome returns the path that a variable names, or else one under the home folder, or "" if there is neither.
func inHome(variable, fallback string) string {
	if path := os.Getenv(variable); filepath.IsAbs(path) {
		return path
	}
	if home, _ := os.UserHomeDir(); filepath.IsAbs(home) {
		return filepath.Join(home, fallback)
	}
	return ""
}

func home(path string) string { return inHome("", path) }
func cargoHome() string       { return inHome("CARGO_HOME", ".cargo") }
func configHome() string      { return inHome("XDG_CONFIG_HOME", ".config") }
