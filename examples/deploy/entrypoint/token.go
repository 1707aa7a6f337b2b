package main

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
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
	if token, err = keep(token, path); err != nil {
		return fmt.Errorf("saving the token: %w", err)
	}
	_ = os.Chmod(path, 0o600) // Kubernetes opens a volume's files to the pod's group.
	log.Printf("The gateway's token is in %s", path)
	return errors.Join(os.Setenv("REEF_GATEWAY_TOKEN", token), os.Setenv("OPENCLAW_GATEWAY_TOKEN", token))
}

// keep saves the given token. With none it takes the file's, unless that was given too, and so has now been taken back.
func keep(given, path string) (token string, _ error) {
	markPath := path + ".given"
	kept, err := os.ReadFile(path)
	mark, markErr := os.ReadFile(markPath)
	if err := errors.Join(ignoreMissing(err), ignoreMissing(markErr)); err != nil {
		return "", err
	}
	earlier := strings.TrimSpace(string(kept))
	if earlier != "" && (given == earlier || given == "" && !bytes.Equal(mark, markOf(earlier))) {
		return earlier, nil // The file may be a mounted secret, which is read-only.
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	if given != "" {
		if err := writePrivate(markPath, markOf(given)); err != nil {
			return "", err
		}
	}
	token = cmp.Or(given, newToken())
	return token, writePrivate(path, []byte(token+"\n"))
}

func markOf(token string) []byte { return fmt.Appendf(nil, "%x\n", sha256.Sum256([]byte(token))) }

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
