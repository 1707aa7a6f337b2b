package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
)

// validate gives the host's errors. The daemon logs the lesser findings itself.
func validate(path string) error {
	out, err := host("config", "validate", "--json")
	var findings []struct{ Severity, Message string }
	if err == nil || json.Unmarshal(out, &findings) != nil {
		return err
	}
	var problems []error
	for _, finding := range findings {
		if finding.Severity == "error" {
			// The place is in a file that is about to be put back.
			if rest, placed := strings.CutPrefix(finding.Message, path); placed {
				finding.Message = strings.TrimLeft(rest, ":0123456789 ")
			}
			problems = append(problems, errors.New(finding.Message))
		}
	}
	return fmt.Errorf("the config is refused: %w", errors.Join(problems...))
}

func writeStarter(home string) error {
	_, err := hostIn(home, "config", "unset", "gateway.port") // Any edit has the host write it.
	return err
}

func readStarter() (table, error) {
	home, err := os.MkdirTemp("", "starter")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	if err := writeStarter(home); err != nil {
		return nil, err
	}
	return readFile(configFile(home))
}

func host(args ...string) ([]byte, error) { return hostIn(os.Getenv("REEF_HOME"), args...) }

func hostIn(home string, args ...string) ([]byte, error) {
	var said strings.Builder
	cmd := exec.Command("host", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "REEF_HOME="+home), &said
	out, err := cmd.Output()
	message := strings.TrimSpace(said.String())
	if err != nil {
		return out, fmt.Errorf("host %s %s: %w: %s", args[0], args[1], err, message)
	}
	if message != "" {
		log.Print(message)
	}
	return out, nil
}
