package settings

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// finish gives paths and addresses their one form, and reports all that is wrong.
func (s *Settings) finish() error {
	var problems []error
	check := func(ok bool, complaint string) {
		if !ok {
			problems = append(problems, errors.New(complaint))
		}
	}
	tidy := func(value *string, flag string, form func(string) (string, error)) {
		if *value == "" {
			return
		}
		var err error
		if *value, err = form(*value); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", flag, err))
		}
	}
	tidy(&s.DataDir, "--data-dir", absolute)
	tidy(&s.XtermDir, "--xterm-dir", absolute)
	tidy(&s.WorkingDir, "--working-dir", absolute)
	tidy(&s.Cert, "--cert", absolute)
	tidy(&s.Key, "--key", absolute)
	tidy(&s.PublicBaseURL, "--public-base-url", Origin)
	tidy(&s.GitHubURL, "--github-url", serviceURL)
	tidy(&s.GitHubAPIURL, "--github-api-url", serviceURL)
	s.NgrokDomain = strings.TrimSuffix(strings.TrimPrefix(s.NgrokDomain, "https://"), "/")

	c := s.Containers
	check(s.Port >= 0 && s.Port <= 65535, "--port must be from 1 to 65535, or 0 for a free one")
	check(s.Bind == "" || net.ParseIP(s.Bind) != nil, "--bind must be an IP address, such as 127.0.0.1")
	check((s.Cert == "") == (s.Key == ""), "--cert and --key go together; give both or neither")
	check((s.NgrokAuthToken == "") == (s.NgrokDomain == ""), "--ngrok-auth-token and --ngrok-domain go together; give both or neither")
	check(s.UsageWindowHours >= 0.1 && s.UsageWindowHours <= 8760, "--usage-window-hours (CLAUDE_SESSION_HOURS) must be from 0.1 to 8760")
	check(c.Engine == "docker" || c.Engine == "podman", "--container-engine must be docker or podman")
	check(c.CPUs >= 0 && c.CPUs <= 4096, "--container-cpus must be from 0 to 4096")
	check(c.IdleMinutes >= 0, "--container-idle-minutes must be 0 or more")
	check(regexp.MustCompile(`(?i)^(\d+(\.\d+)?([kmgt]i?)?b?)?$`).MatchString(c.Memory), "--container-memory must be a size, such as 512m or 4g")
	return errors.Join(problems...)
}

func absolute(path string) (string, error) {
	if rest, tilde := strings.CutPrefix(path, "~"); tilde && (rest == "" || rest[0] == '/') {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return filepath.Abs(path)
}

// Folder gives the path, without links, of a folder that may bound what users pick.
func Folder(path string) (string, error) {
	path, err := absolute(path)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is no folder", path)
	}
	if path, err = filepath.EvalSymlinks(path); path == "/" {
		return "", errors.New("the working folder can't be /, which holds the whole machine")
	}
	return path, err
}

// Origin gives an address of the workbench as a browser would name it.
func Origin(address string) (string, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return "", errors.New("it must be https and a host with no path, such as https://agents.example.com")
	}
	return "https://" + strings.TrimSuffix(strings.ToLower(u.Host), ":443"), nil
}

// serviceURL refuses an address to which secrets would travel in the clear.
func serviceURL(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && (u.Scheme != "http" || !net.ParseIP(u.Hostname()).IsLoopback()) {
		return "", errors.New("it must be an https address, such as https://github.example.com")
	}
	return strings.TrimRight(address, "/"), nil
}
