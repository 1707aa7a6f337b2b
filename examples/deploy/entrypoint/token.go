package main

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// exportToken settles the gateway's token, saves it in its file, and passes it on in the environment.
func exportToken(deployed string, config table, home string) error {
	_, path := variable("GATEWAY_TOKEN_FILE")
	path = cmp.Or(path, filepath.Join(home, "gateway.token"))
	owners, _ := dotted("gateway.auth.token").in(config).(string)
	if deployed == "" && strings.HasPrefix(owners, "enc2:") {
		log.Printf("The token is the one that the owner has set, which is encrypted and so isn't in %s", path)
		return ignoreMissing(os.Remove(path))
	}
	token, err := expand(cmp.Or(deployed, owners))
	if err != nil {
		return err
	}
	kept, err := os.ReadFile(path)
	if err := ignoreMissing(err); err != nil {
		return err
	}
	earlier := strings.TrimSpace(string(kept))
	token = cmp.Or(token, earlier, newToken())
	if token != earlier { // Otherwise the file may be a mounted secret, which is read-only.
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), writePrivate(path, []byte(token+"\n"))); err != nil {
			return fmt.Errorf("saving the token: %w", err)
		}
	}
	_ = os.Chmod(path, 0o600) // Kubernetes opens a volume's files to the pod's group.
	log.Printf("The gateway's token is in %s", path)
	return errors.Join(os.Setenv("REEF_GATEWAY_TOKEN", token), os.Setenv("OPENCLAW_GATEWAY_TOKEN", token))
}

// expand reads ${NAME} as the host would have, had the token stayed in the config.
func expand(token string) (expanded string, err error) {
	expanded = regexp.MustCompile(`\$?\$\{[A-Za-z_]\w*\}`).ReplaceAllStringFunc(token, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		name := strings.Trim(match, "${}")
		value, set := os.LookupEnv(name)
		if !set {
			err = fmt.Errorf("gateway.auth.token reads the variable %s, which is not set", name)
		}
		return value
	})
	return strings.TrimSpace(expanded), err
}

func newToken() string {
	random := make([]byte, 24)
	_, _ = rand.Read(random) // It never fails.
	return hex.EncodeToString(random)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
