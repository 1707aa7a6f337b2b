// Command entrypoint starts Reef in a container, as Spritz expects of an image. docs/deploy.md has the contract.
package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("entrypoint: ")
	status, err := run(os.Args[1:])
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}

func run(command []string) (status int, err error) {
	home, err := findHome()
	if err != nil {
		return 0, err
	}
	d, err := readDeployment(home)
	if err != nil {
		return 0, err
	}
	config, err := d.applyOrReplace(home)
	if err != nil {
		return 0, err
	}
	if err := exportToken(d.token, config, home); err != nil {
		return 0, err
	}
	autoStart, err := switchedOn("AUTO_START", true)
	if err != nil {
		return 0, err
	}
	return start(command, autoStart, d.acp)
}

// findHome also tells the host, whose own choice could otherwise differ.
func findHome() (string, error) {
	_, dir := variable("CONFIG_DIR")
	if dir = cmp.Or(os.Getenv("REEF_HOME"), dir); dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; set it, or REEF_HOME", err)
		}
		dir = filepath.Join(user, ".reef")
	}
	home, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return "", fmt.Errorf("%w; mount a volume there that user %d can write to", err, os.Getuid())
	}
	return home, os.Setenv("REEF_HOME", home)
}

// variable reads REEF_NAME, or else OPENCLAW_NAME. One that is blank is unset.
func variable(name string) (source, value string) {
	for _, prefix := range []string{"REEF_", "OPENCLAW_"} {
		if value := strings.TrimSpace(os.Getenv(prefix + name)); value != "" {
			return prefix + name, value
		}
	}
	return "", ""
}

func switchedOn(name string, fallback bool) (bool, error) {
	switch source, value := variable(name); strings.ToLower(value) {
	case "":
		return fallback, nil
	case "true", "1", "yes", "on":
		return true, nil
	case "false", "0", "no", "off":
		return false, nil
	default:
		return false, fmt.Errorf("%s must be true or false, not %s", source, strconv.Quote(value))
	}
}
