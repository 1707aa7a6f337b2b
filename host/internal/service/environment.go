package service

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/proto/system"
)

const (
	plainVariables = "LANG LC_ALL TZ SSL_CERT_FILE SSL_CERT_DIR NO_PROXY no_proxy REEF_PLUGIN_PATH"
	proxyVariables = "HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy"
)

// Inherited is what a service takes over from this environment: the pairs that anyone may see, and the names of the others.
func Inherited() (pairs, private []string) {
	for name := range strings.FieldsSeq(plainVariables + " " + proxyVariables) {
		switch value := os.Getenv(name); {
		case strings.Contains(value, "@") && slices.Contains(strings.Fields(proxyVariables), name):
			private = append(private, name)
		case value != "":
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs, private
}

// EnvFile holds the variables that a home's service needs and that only its owner may read.
func EnvFile(home string) string { return filepath.Join(home, "service.env") }

// Unsaved gives those of the variables that the [EnvFile] lacks.
func Unsaved(home string, names []string) []string {
	text, _ := os.ReadFile(EnvFile(home)) // Without it, all are.
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.Contains("\n"+string(text), "\n"+name+"=") })
}

// Save copies variables to the [EnvFile], quoted so that systemd and sh read them alike. Its other lines stay.
func Save(home string, names []string) error {
	text, err := os.ReadFile(EnvFile(home))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var lines []string
	for line := range strings.Lines(string(text)) {
		if name, _, _ := strings.Cut(line, "="); !slices.Contains(names, name) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	for _, name := range names {
		value := strings.TrimRight(os.Getenv(name), "\r\n")
		if strings.Contains(value, "\n") {
			return fmt.Errorf("%s has several lines; put its value in the config, as with `host secrets set`", name)
		}
		lines = append(lines, name+`="`+backslash(value, "\\\"$`")+`"`)
	}
	// The new file takes the old one's mode.
	if err := os.Chmod(EnvFile(home), 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return system.WriteFile(EnvFile(home), []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}
